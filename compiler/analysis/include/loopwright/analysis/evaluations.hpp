#pragma once

// At which iterations each part of a statement is computed: what accesses.hpp tells of loads, for the other nodes.

#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/support/function_ref.hpp"

namespace loopwright::analysis {

struct Evaluation {
  const ir::Expr& node;
  const ir::Loops& loops;  ///< around it; a reduction is inside its own
  const poly::Set& where;
  bool is_conditional;  ///< the data may leave out some of those points
  bool is_in_subscript;
};

/// Visits each node but loads, and those that choose what else is computed: conditionals, `and` and `or`.
void for_each_evaluation(const ir::KernelData& kernel, const ir::Statement& statement,
                         FunctionRef<void(const Evaluation&)> visitor);

}  // namespace loopwright::analysis
