#pragma once

// From statements with sets of loops and dependencies to one tree of loops. No integer sets are involved.

#include <cstddef>
#include <vector>

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::analysis {

struct LoopNest {
  /// The root, a loop or a statement.
  struct Node {
    Symbol loop;
    std::size_t statement = 0;  ///< its position in the kernel, for a node with no `loop` that is not the root
    std::size_t parent = 0;
    std::vector<std::size_t> children;
  };

  /// Where a statement stands.
  struct Position {
    std::vector<std::size_t> path;  ///< the loops around it, outermost first
    std::size_t node = 0;           ///< nodes are numbered in the order of the text, so this orders statements too
  };

  std::vector<Node> nodes;          ///< the root is node 0
  std::vector<Position> positions;  ///< by the statements' positions in the kernel

  /// How many loops two statements share. A loop that is left and entered again is not shared.
  std::size_t shared_depth(std::size_t one, std::size_t other) const;
};

/// The kernel's meaning: a nest of written loops (`Origin::loop`). Only statements of Duty::written are in it.
LoopNest written_nest(const ir::KernelData& kernel);

/// The schedule: a nest of inames. Hardware inames are not in it, and each statement has `ilp` and `vec` loops of its
/// own, innermost.
LoopNest scheduled_nest(const ir::KernelData& kernel);

}  // namespace loopwright::analysis
