#pragma once

// Which writes a read may see, where the data decide whether a write happens.

#include <optional>
#include <vector>

#include "loopwright/analysis/flow.hpp"

namespace loopwright::analysis {

/// Each statement tests its conditions anew. This gives the fewest outer loops in one iteration of which the written
/// statement `second` finds the memory that `condition` reads as `first` found it; none if it may always differ.
std::optional<std::size_t> steady_depth(const Events& all, const ir::Expr& condition, std::size_t first,
                                        std::size_t second);

/// As `last_writes`, but the sources are all that the read may see, and `unwritten` is where it may see none.
/// A conditional write hides earlier ones if the read is under its conditions too, or other branches fill its gaps.
Flow possible_writes(const Events& all, const Event& read, const std::vector<Event>& writes, std::size_t rank);

/// The points of such a flow that have no source at all.
poly::Set unreached(const Flow& flow);

}  // namespace loopwright::analysis
