#include "data/arithmetic/terms.hpp"

#include "loopwright/analysis/context_types.hpp"
#include "loopwright/analysis/types.hpp"
#include "loopwright/analysis/wrapping.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/ranges.hpp"
#include "shared/known_types.hpp"

namespace loopwright::transforms {

using ir::Expr;
using ir::Op;

Expr map_terms(const Expr& sum, FunctionRef<Expr(const Expr& term, bool is_added)> change, bool is_added) {
  if (!sum.is(Op::add) && !sum.is(Op::subtract)) return change(sum, is_added);
  int position = 0;
  return ir::map_operands(sum, [&](const Expr& operand) {
    return map_terms(operand, change, position++ == 1 && sum.is(Op::subtract) ? !is_added : is_added);
  });
}

Expr Divider::without(const Expr& term, Test leaves) const {
  const Expr rest = rest_of(term, leaves);
  return rest ? rest : ir::integer(1);
}

DType Divider::type_of(const Expr& expr) const { return analysis::types_of(typed_, expr).at(0); }

/// A product that wraps sooner than the sum does is no multiple of its factors.
bool Divider::can_split(const Expr& product) const {
  if (!product.is(Op::multiply) && !product.is(Op::negate) && !product.is(Op::divide)) return false;
  const DType dtype = type_of(product);
  return !analysis::wraps(dtype) || (sum_.is_integer() && sum_.size() <= dtype.size());
}

/// Null if nothing stays.
Expr Divider::rest_of(const Expr& product, Test leaves) const {
  if (!can_split(product)) return leaves(product) ? Expr() : product;
  ir::Exprs parts;
  ir::for_each_operand(product, [&](const Expr& operand) {
    parts.push_back(product.is(Op::divide) && !parts.empty() ? operand : rest_of(operand, leaves));
  });
  if (all_of(parts, [](const Expr& part) { return static_cast<bool>(part); })) return ir::with_operands(product, parts);
  if (product.is(Op::multiply)) {
    const Expr& rest = parts[0] ? parts[0] : parts[1];
    return rest ? in_type_of(product, rest) : rest;
  }
  parts[0] = in_type_of(product, ir::integer(1));
  return ir::with_operands(product, parts);
}

Expr Divider::in_type_of(const Expr& product, const Expr& part) const {
  DType dtype = type_of(product);
  if (!dtype || dtype.lanes() > 1) return part;
  if (dtype.is_real() && sum_.is_real() && analysis::depends_on_context(typed_, product))
    dtype = analysis::promote(sum_, DType::float32());
  return converted(typed_, part, dtype);
}

}  // namespace loopwright::transforms
