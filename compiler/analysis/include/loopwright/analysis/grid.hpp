#pragma once

// How tagged inames map onto the hardware, and what follows for temporaries.

#include <array>
#include <map>

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::analysis {

/// The iname is `base` plus the index along its axis.
struct HardwareRange {
  poly::Affine base;
  std::optional<std::int64_t> size;  ///< missing if no constant bounds it
};

/// The range of each `g.N` and `l.N` iname that something runs in. One with no lower bound is refused.
std::map<Symbol, HardwareRange> hardware_ranges(const ir::KernelData& kernel);

/// The size of a local iname's range, which must be constant.
std::int64_t work_items_of(const ir::Iname& iname, const HardwareRange& range);

/// The work-items along each local axis: the longest iname on it, or 0 if there is none.
std::array<std::int64_t, 3> group_size(const ir::KernelData& kernel);

/// Decides each automatic address space: global if a writer's subscripts use one of its `g.*` inames, else local if
/// they use one of its `l.*` inames, else private.
void infer_address_spaces(ir::KernelData& kernel);

}  // namespace loopwright::analysis
