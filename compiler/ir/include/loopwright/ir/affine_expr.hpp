#pragma once

// Between expressions and the polyhedral layer.

#include <optional>

#include "loopwright/ir/expr.hpp"
#include "loopwright/poly/set.hpp"
#include "loopwright/support/function_ref.hpp"

namespace loopwright::ir {

/// Says which names and scalar loads may be dimensions. It gets nodes of Kind::name, and loads with no subscripts.
using IsDimension = FunctionRef<bool(const Expr&)>;

/// `expr` as a quasi-affine sum, if it is one. By default every name is a dimension and no load is.
std::optional<poly::Affine> to_affine(const Expr& expr);
std::optional<poly::Affine> to_affine(const Expr& expr, IsDimension is_dimension);

/// The points at which a condition holds, if it is made of affine comparisons.
std::optional<poly::Set> to_set(const Expr& condition);
std::optional<poly::Set> to_set(const Expr& condition, IsDimension is_dimension);

/// Every symbol becomes a Kind::name.
Expr to_expr(const poly::Affine& value);
Expr to_condition(const poly::Set& set);

/// Collects like terms in each affine part of an integer expression.
Expr simplify_index(const Expr& expr);

/// The value of an integer or boolean expression over names; none if a name is missing or it holds anything else.
std::optional<std::int64_t> evaluate(const Expr& expr, const poly::Point& values);

}  // namespace loopwright::ir
