#pragma once

// The part of an array, or of a rule's arguments, that a stage holds.

#include <vector>

#include "data/staging/request.hpp"

namespace loopwright::transforms {

/// A coordinate is `offset + base + s`, where `0 <= s < extent`.
struct FootprintAxis {
  ir::Expr offset;      ///< may be missing
  poly::Affine base;    ///< over the key and the sizes
  poly::Affine extent;  ///< over the sizes
  bool is_whole = false;

  /// Whether the temporary has an axis for it.
  bool is_stored() const { return extent != 1; }
};

/// Its sets are over the key, the sizes, and `coordinate_name(k)` for the `s` of each axis that is stored.
struct Footprint {
  Symbols key;
  std::vector<FootprintAxis> axes;
  poly::Set outline;  ///< a simple set that holds each key at which there are points
  poly::Set points;
  poly::Set written;      ///< the points that a use writes
  std::vector<Use> uses;  ///< those that stay among the points
  /// Whether the points may hold some at which no use is evaluated, and so the value might not be computable.
  bool is_speculative = false;
};

Footprint find_footprint(const ir::KernelData& kernel, const StageRequest& request);

/// The same points, as the outline, the box `0 <= s < extent`, and as few other constraints as will do.
/// Lowering reads constant loop bounds off the box.
poly::Set in_plain_form(const ir::KernelData& kernel, const Footprint& footprint, const poly::Set& points);

}  // namespace loopwright::transforms
