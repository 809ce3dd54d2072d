#pragma once

// Which write a read sees in the written order.

#include <vector>

#include "loopwright/analysis/events.hpp"

namespace loopwright::analysis {

struct Source {
  const Event* write = nullptr;
  poly::Set pairs;  ///< over the dimensions of the read and of the write
};

struct Flow {
  std::vector<Source> sources;
  poly::Set unwritten;  ///< the points of the read that no write comes before
};

/// What tells one value of a temporary from another in the kernel as written: its first `rank` subscripts (lowering
/// may have added more) and its key.
std::vector<poly::Affine> written_cell(const Event& event, std::size_t rank);

/// From the dimensions and bounds of an event to those of its copy.
poly::Substitution renaming(const Event& event, const Event& copy);
/// The pairs of the source in terms of `copy`, another instance of its write.
poly::Set pairs_with(const Source& source, const Event& copy);

/// Finds for each point of `read` the last of `writes` to its written cell. The writes are copies, with dimensions
/// other than the read's, and must outlive the result.
Flow last_writes(const Event& read, const std::vector<Event>& writes, std::size_t rank);

/// Adds to each event's key the written loops that all the events are in but that are left and entered
/// again among them. A temporary that lives across such a cut has a value for each iteration.
void separate_reentered_loops(const Events& all, std::vector<Event>& events, std::size_t rank);

}  // namespace loopwright::analysis
