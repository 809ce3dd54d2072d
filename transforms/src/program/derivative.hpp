#pragma once

#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/ir/traverse.hpp"

namespace loopwright::transforms {

/// The derivative of an expression without rules, by the chain rule. `of_leaf` gives that of a load or a name. Null
/// stands for zero, in both. What has no derivative is an error that blames `step`; new reductions add their inames to
/// `kernel`.
ir::Expr derivative_of(ir::KernelData& kernel, const ir::Expr& expr, ir::Rewriter of_leaf, const ir::Step& step);

}  // namespace loopwright::transforms
