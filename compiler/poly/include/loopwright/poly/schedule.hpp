#pragma once

// isl's scheduler: new loops for statements, from the dependences among their iterations.

#include <cstddef>
#include <vector>

#include "loopwright/poly/set.hpp"

namespace loopwright::poly {

/// The iterations of one statement. The set's other symbols are parameters.
struct Iterations {
  Symbols loops;
  Set points;
};

/// Iterations of the statement `source` that must run before iterations of `sink`, whose loops are `primed`.
struct Precedence {
  std::size_t source = 0, sink = 0;
  Set pairs;
};

Symbol primed(Symbol loop);

/// A loop around several statements: for each of them its value, in that statement's loops and the parameters.
using Row = std::vector<Affine>;

/// Loops that can stand around all the statements, in any order, with dependences as short as isl can make them. They
/// may fuse, shift and skew the statements' own. There are none if isl would first run some statements to their end.
std::vector<Row> outermost_band(const std::vector<Iterations>& statements, const std::vector<Precedence>& precedences);

}  // namespace loopwright::poly
