#include "loopwright/analysis/wrapping.hpp"

#include "loopwright/analysis/accesses.hpp"
#include "loopwright/analysis/types.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/ir/traverse.hpp"

namespace loopwright::analysis {
namespace {

using ir::Expr;
using ir::Kind;
using poly::Set;

DType declared_type(const ir::KernelData& kernel, const Expr& leaf) {
  if (leaf.is(Kind::literal)) return leaf->dtype;
  const bool is_variable = leaf.is(Kind::name) || leaf.is_element();
  const ir::Variable* variable = is_variable ? kernel.variables.find(leaf->symbol) : nullptr;
  return variable != nullptr ? variable->dtype : DType();
}

/// Where the integer type holds `value`. No size comes near the limits of 64 bits.
Set fits(const poly::Affine& value, DType dtype) {
  if (dtype.size() == 8) return dtype.is_signed() ? Set() : poly::at_most(0, value);
  const std::int64_t count = std::int64_t{1} << (8 * dtype.size());
  return poly::below(dtype.is_signed() ? value + count / 2 : value, count);
}

/// `condition` is affine.
bool may_wrap(const ir::KernelData& kernel, const Set& domain, const Expr& condition) {
  bool has_wrapping_leaf = false, has_long_variable = false;
  ir::visit(condition, [&](const Expr& node) {
    const DType dtype = declared_type(kernel, node);
    has_wrapping_leaf = has_wrapping_leaf || wraps(dtype);
    has_long_variable = has_long_variable || (dtype == DType::int64() && !node.is(Kind::literal));
  });
  if (!has_wrapping_leaf && !(has_long_variable && condition.holds(Kind::cast))) return false;

  Set possible = domain & kernel.assumptions, exact;
  ir::visit(condition, [&](const Expr& node) {
    const std::optional<poly::Affine> value = ir::to_affine(node, [](const Expr&) { return true; });
    const DType dtype = value && !node.is(Kind::literal) ? types_of(kernel, node)[0] : DType();
    if (!dtype || !dtype.is_integer()) return;
    if (node->operands.empty()) {
      possible = possible & fits(*value, dtype);
    } else if (wraps(dtype) || node.is(Kind::cast)) {
      exact = exact & fits(*value, dtype);
    }
  });
  return !exact.includes(possible);
}

}  // namespace

bool wraps(DType dtype) { return dtype && dtype.is_integer() && (dtype.is_unsigned() || dtype.size() < 4); }

bool has_wrapping_type(const ir::KernelData& kernel, const Expr& leaf) { return wraps(declared_type(kernel, leaf)); }

Expr exact_subscript(const ir::KernelData& kernel, const Expr& subscript) {
  const Expr widened = ir::rewrite(subscript, [&](const Expr& node) {
    return has_wrapping_type(kernel, node) ? ir::cast(DType::int64(), node) : node;
  });
  const auto is_integer = [&](const Expr& leaf) {
    return leaf.is(Kind::name) && is_integer_name(kernel, {}, leaf->symbol);
  };
  return widened != subscript && ir::to_affine(subscript, is_integer) ? widened : subscript;
}

std::optional<Set> points_where(const ir::KernelData& kernel, const Set& domain, const Expr& condition) {
  std::optional<Set> points = ir::to_set(condition, [&](const Expr& leaf) {
    return leaf.is(Kind::name) ? is_integer_name(kernel, domain, leaf->symbol) : domain.mentions(leaf->symbol);
  });
  return points && !may_wrap(kernel, domain, condition) ? points : std::nullopt;
}

}  // namespace loopwright::analysis
