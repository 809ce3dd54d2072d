#pragma once

#include "trees/indices.hpp"
#include "trees/outlines.hpp"

namespace loopwright::lower {

/// A loop's header, which may cover more than its statements need.
struct LoopBounds {
  poly::Set guard;  ///< on the outer loops: where the loop is worth entering
  ir::Expr lower, upper;
  std::int64_t step = 1;
  std::int64_t count = 0;  ///< the number of iterations, if that is constant
  poly::Set known;         ///< what holds inside
};

/// Bounds for `iname` that cover the pieces. A side that nothing bounds is missing.
LoopBounds bounds_covering(const Pieces& pieces, Symbol iname, const poly::Set& known, Indexer& indexer);

/// The same with a constant number of iterations, if there is one.
std::optional<LoopBounds> constant_bounds_covering(const Pieces& pieces, Symbol iname, const poly::Set& known,
                                                   Indexer& indexer);

/// Sets that cut the range of a loop into its head, its bulk and its tail, in order.
std::vector<poly::Set> slabs_of(const Pieces& pieces, const ir::Iname& iname, const poly::Set& known);

}  // namespace loopwright::lower
