#pragma once

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::analysis {

/// Of the variables whose types were just `inferred`, gives each precomputed one the type that its value had in the
/// places of its uses. While that cannot be told, it has none.
void fit_stages_to_uses(ir::KernelData& kernel, const Symbols& inferred);

}  // namespace loopwright::analysis
