#pragma once

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::transforms {

/// Gives each iname that is tagged `l.auto` a local axis that its statement lacks, or makes it a sequential loop.
/// The group keeps its size: an iname that is longer than its axis is split into `NAME_outer` and `NAME_inner`.
void assign_local_axes(ir::KernelData& kernel, const ir::Step& step);

}  // namespace loopwright::transforms
