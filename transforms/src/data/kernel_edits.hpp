#pragma once

// Small questions and edits that several data transformations share.

#include <unordered_set>

#include "loopwright/frontend/text.hpp"
#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/support/function_ref.hpp"

namespace loopwright::transforms {

/// These refuse an unknown name, and a variable of another kind.
const ir::Variable& require_array(const ir::KernelData& kernel, const Text& name, const Span& call);
const ir::Variable& require_temporary(const ir::KernelData& kernel, const Text& name, const Span& call);
std::size_t require_axis(const ir::Variable& array, int axis, const Span& call);
/// As `require_inames`, but the list may be empty.
Symbols optional_inames(const ir::KernelData& kernel, const Names& names, const Span& call);

/// Applies `edit` to each of these arrays in turn, in the kernel or else in the callees that have it.
Kernel edit_arrays(const Kernel& kernel, const Names& names, const Span& call,
                   FunctionRef<void(ir::KernelData&, const ir::Variable&)> edit);

/// Gives each load and `indexof` of `array` the variable and subscripts that `change` leaves in its node.
void rewrite_elements(ir::KernelData& kernel, Symbol array, FunctionRef<void(ir::Node&)> change);

/// As `ir::to_expr`, but a temporary that bounds a loop is loaded.
ir::Expr index_expression(const ir::KernelData& kernel, const poly::Affine& value);

/// The names that one or more steps along `neighbours` lead to from `pending`.
std::unordered_set<Symbol> reachable(Symbols pending, FunctionRef<Symbols(Symbol)> neighbours);
/// The statements that `ids` wait for, and those that wait for them, directly or through others.
std::unordered_set<Symbol> ancestors_of(const ir::KernelData& kernel, const Symbols& ids);
std::unordered_set<Symbol> descendants_of(const ir::KernelData& kernel, const Symbols& ids);
void add_dependency_to_each(ir::KernelData& kernel, const Symbols& ids, Symbol dependency);

/// Removes those of `rules` that no statement and no other rule invokes.
void remove_unused_rules(ir::KernelData& kernel, const Symbols& rules);
/// Removes those of `inames` that nothing runs in.
void remove_idle_inames(ir::KernelData& kernel, const Symbols& inames);

}  // namespace loopwright::transforms
