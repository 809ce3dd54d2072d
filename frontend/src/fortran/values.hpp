#pragma once

// Builds expressions with Fortran's types, in the form that `imported::Routine` holds. A value has no type if it rests
// on a name that nothing declares.

#include <optional>
#include <string>

#include "loopwright/ir/expr.hpp"

namespace loopwright::fortran {

using ir::Expr;
using ir::Exprs;
using ir::Op;

/// "real(8)"
std::string spelling_of(DType dtype);
/// The type of the family of `model` that has this kind.
DType with_kind(DType model, const Expr& kind);
DType common_type(const Expr& left, const Expr& right);

/// These give the value back, or refuse it.
const Expr& require_number(const Expr& value);
const Expr& require_ordered(const Expr& value);
const Expr& require_integer(const Expr& value);
const Expr& require_logical(const Expr& value);
/// For a tree that repeats its operands, and so could grow without bound.
const Expr& require_modest(const Expr& value);

Expr converted(const Expr& value, DType dtype);
/// As in an assignment, which converts numbers alone.
const Expr& require_assignable(const Expr& value, DType dtype);
Expr arithmetic(Op op, const Expr& left, const Expr& right);
Expr negated(const Expr& value);
Expr comparison(Op op, const Expr& left, const Expr& right);
Expr logical(Op op, const Exprs& operands);
/// `left + factor*right` of integers, with like terms collected.
Expr index_sum(const Expr& left, std::int64_t factor, const Expr& right);

/// The value of a constant expression, worked out as far as we can; nothing if it depends on a variable.
std::optional<Expr> as_constant(const Expr& value);
/// Such a value as one number, for a table.
Expr as_literal(const Expr& constant);

}  // namespace loopwright::fortran
