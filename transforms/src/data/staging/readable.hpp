#pragma once

// Keeping a statement that the user did not write from touching what the written kernel never would.

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::transforms {

/// The points of the statement's domain at which its affine subscripts are in bounds.
poly::Set points_in_bounds(const ir::KernelData& kernel, const ir::Statement& statement);

/// Adds predicates that keep the other subscripts in bounds. An array of unknown shape is an error that blames `step`.
void guard_indirect_subscripts(const ir::KernelData& kernel, ir::Statement& statement, const ir::Step& step);

}  // namespace loopwright::transforms
