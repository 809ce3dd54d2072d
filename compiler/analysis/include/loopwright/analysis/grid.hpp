#pragma once

// How tagged inames map onto the hardware, and what follows for temporaries.

#include <array>

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::analysis {

/// The work-items along each local axis: the longest iname on it, or 0 if there is none.
std::array<std::int64_t, 3> group_size(const ir::KernelData& kernel);

/// Decides each automatic address space: global if a writer's subscripts use one of its `g.*` inames, else local if
/// they use one of its `l.*` inames, else private.
void infer_address_spaces(ir::KernelData& kernel);

}  // namespace loopwright::analysis
