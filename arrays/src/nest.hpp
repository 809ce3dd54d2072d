#pragma once

// The kernel behind nearly every operation: some statements at each point of a shape. Axes that step like one become
// one loop, and lengths, offsets and most strides are arguments, so that one kernel serves many calls.
//
// The statements are text. They name what a `Formula` has collected, and the element of the result as `$out`.

#include <string>
#include <vector>

#include "axes.hpp"
#include "chains.hpp"

namespace loopwright::arrays {

/// At each element of `out`. If that is packed and has one axis, the statements may read its index `i`.
void run_map(const Array& out, const Formula& formula, const std::string& statements);

/// At each element of `out`, which has `shape` but for a length of 1 along `axes`. The statement reduces over `k`,
/// which walks those; `walkable_together` has allowed them. Besides the usual operators it has `lowest` and `highest`.
void run_reduction(const Array& out, const Formula& formula, const std::string& statement, const Shape& shape,
                   const Axes& axes);
/// Of `axes`, those that make up the longest single walk through all of the formula's arrays.
Axes walkable_together(const Formula& formula, const Shape& shape, const Axes& axes);

/// Along `axis` of `out`, in order. `first` runs before each walk, and `step` at each element.
void run_scan(const Array& out, const Formula& formula, const std::string& first, const std::string& step, int axis);

}  // namespace loopwright::arrays
