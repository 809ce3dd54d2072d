#pragma once

#include "loopwright/fortran/reader.hpp"
#include "script/evaluator.hpp"

namespace loopwright::fortran {

/// For `script::load`: the options' `transform` runs first, and their `kernel` picks a variable or a subroutine.
Kernel run_blocks(const Parts& parts, script::Evaluator& evaluator, const script::LoadOptions& options);

}  // namespace loopwright::fortran
