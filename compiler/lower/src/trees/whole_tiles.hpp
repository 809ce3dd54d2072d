#pragma once

// A tile that lies wholly inside the domain needs no guards. Such tiles get a copy of the code to themselves.

#include <span>

#include "trees/outlines.hpp"

namespace loopwright::lower {

class WholeTiles {
 public:
  /// With `lanes_are_loops`, a guard on a local iname is worth removing even where no loop is inside it.
  WholeTiles(const ir::KernelData& kernel, const analysis::LoopNest& nest, const Outlines& outlines, Symbols lanes,
             bool lanes_are_loops)
      : kernel_(kernel),
        nest_(nest),
        outlines_(outlines),
        lanes_(std::move(lanes)),
        lanes_are_loops_(lanes_are_loops) {}

  /// Whether constants bound each loop in the node.
  bool is_tile(std::size_t node) const;
  /// Whether the node is a statement, or only unrolled loops around statements.
  bool is_straight(std::size_t node) const;

  /// The condition on outer loops and sizes under which the tiles are whole; everything if nothing is to be gained.
  poly::Set condition(std::span<const std::size_t> tiles, const poly::Set& known) const;

 private:
  Symbols loops_inside(std::size_t node, std::size_t statement) const;
  std::optional<poly::Constraint> worst_case(const poly::Constraint& constraint, const poly::Conjunction& box,
                                             const Symbols& inner) const;

  const ir::KernelData& kernel_;
  const analysis::LoopNest& nest_;
  const Outlines& outlines_;
  Symbols lanes_;
  bool lanes_are_loops_;
};

}  // namespace loopwright::lower
