#pragma once

// Running loops on tensor cores, and feeding them. docs/tensor-cores.md shows whole schedules.

#include <utility>
#include <vector>

#include "loopwright/frontend/text.hpp"
#include "loopwright/ir/kernel.hpp"

namespace loopwright {

struct UseInstructionOptions {
  std::pair<int, int> warps{0, 1};  ///< along the rows and the columns; 0 is as many as one instruction takes
};

/// Splits the loops over the rows, columns and depth of a tile of a product as `instruction` deals them out, and asks
/// for it. The group becomes 4 x 8 x warps work-items. Whether the statement is that product is checked when the
/// kernel is compiled. With only two loops, the rows are those that an earlier instruction has split.
Kernel use_instruction(const Kernel& kernel, const Text& instruction, const Names& inames,
                       const UseInstructionOptions& options = {}, const CallSite& call = CallSite());

struct DistributeOptions {
  int vector = 1;  ///< iterations of the last loop that a work-item takes at once
};

/// Joins the loops, and splits the result over the group's axes from `l.0` on. What is left is unrolled.
Kernel distribute_inames(const Kernel& kernel, const Names& inames, const std::vector<int>& group_size,
                         const DistributeOptions& options = {}, const CallSite& call = CallSite());

}  // namespace loopwright
