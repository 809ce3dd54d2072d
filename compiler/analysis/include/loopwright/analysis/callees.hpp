#pragma once

// How the operands and assignees of a call meet the arguments of its callee.

#include <vector>

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::analysis {

/// The arguments of a callee that a call's operands and its assignees stand for, in the callee's order.
struct Interface {
  Symbols inputs, outputs;
};

/// Unless declared otherwise, what is written is an output, and what is read or never written is an input.
Interface interface_of(const ir::KernelData& callee);

/// The callee whose call is the whole right-hand side of `statement`, if there is one.
const ir::KernelData* callee_of(const ir::KernelData& kernel, const ir::Statement& statement);

/// What a call passes for one argument of its callee.
struct Passed {
  const ir::Variable* parameter = nullptr;
  ir::Expr operand, assignee;  ///< one may be missing; if neither is, they are the same elements

  const ir::Expr& given() const { return operand ? operand : assignee; }
};

/// In the callee's order. Refuses a wrong number of operands or assignees.
std::vector<Passed> passed_by(const ir::Statement& call, const ir::KernelData& callee);

/// A sub-array as its callee sees it: one axis for each swept iname, counted from 0.
struct View {
  ir::Expr element;
  Symbols inames;
  std::vector<poly::Affine> first, lengths;  ///< over the loops around the call, and sizes

  /// The caller's element at the callee's subscripts.
  ir::Expr at(const ir::Exprs& subscripts) const;
};

/// Refuses a sub-array whose inames do not fill a box. Anything but a sub-array is a view with no axes.
View view_of(const ir::Statement& call, const ir::Expr& given);

}  // namespace loopwright::analysis
