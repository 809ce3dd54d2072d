#pragma once

#include "loopwright/support/function_ref.hpp"
#include "model.hpp"

namespace loopwright::fuzz {

/// Takes steps, statements, conditions and parts of expressions away, and lowers the sizes, while the chain `fails`.
Chain shrink(Chain chain, FunctionRef<bool(const Chain&)> fails);

}  // namespace loopwright::fuzz
