#pragma once

// Which uses set a stage's footprint, and which loops its fill stands in.

#include <vector>

#include "data/staging/request.hpp"

namespace loopwright::transforms {

struct Placement {
  /// The uses, or the request's patterns in the form of uses, whose coordinates the fill covers. They all have the
  /// same offsets.
  std::vector<Use> sources;
  std::vector<bool> is_whole;  ///< for each coordinate: a pattern asks for all of its axis
  Symbols key;                 ///< the loops around the fill, outermost first
  Symbols bounds;              ///< temporaries that bound loops, and keep their values while the fill is in use
};

Placement place_fill(const ir::KernelData& kernel, const StageRequest& request, const std::vector<Use>& uses);

}  // namespace loopwright::transforms
