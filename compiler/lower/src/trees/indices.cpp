#include "trees/indices.hpp"

#include <bit>
#include <functional>
#include <numeric>
#include <set>
#include <utility>

#include "common/layouts.hpp"
#include "common/typed.hpp"
#include "loopwright/analysis/wrapping.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/poly/bounds.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::lower {

using ir::Expr;
using ir::Kind;
using ir::Op;
using poly::Affine;
using poly::Set;

Affine without_low_digits(const Affine& value, const Set& known) {
  if (known.pieces().size() != 1) return value;
  Affine result = value;
  for (const poly::Term& term : value.terms()) {
    if (!term.quotient) continue;
    const std::int64_t divisor = term.quotient->denominator;
    const Affine numerator = without_low_digits(term.quotient->numerator, known);
    std::set<std::int64_t, std::greater<>> units{divisor};
    for (const poly::Term& part : numerator.terms()) units.insert(std::gcd(part.coefficient, divisor));
    Affine high = numerator;
    for (const std::int64_t unit : units) {
      Affine low = numerator.constant() - poly::floor_divide(numerator.constant(), unit) * unit;
      for (const poly::Term& part : numerator.terms()) {
        if (part.coefficient % unit != 0) low = low + Affine(part);
      }
      const poly::Interval range = poly::plain_range(known.pieces()[0], low);
      if (!range.is_finite() || *range.low < 0 || *range.high >= unit) continue;
      high = numerator - low;
      break;
    }
    result = result - Affine(term) + floor_divide(high, divisor) * term.coefficient;
  }
  return result;
}

void Indexer::set_aliases(poly::Substitution aliases) {
  aliases_ = std::move(aliases);
  offsets_.clear();
}

void Indexer::set_start(Symbol temporary, Expr start) {
  starts_[temporary] = std::move(start);
  offsets_.clear();
}

Symbol Indexer::fresh_name(std::string_view wanted) const {
  return ir::first_free_name(wanted,
                             [&](Symbol name) { return kernel_.is_taken(name) || program_.buffers.contains(name); });
}

Expr Indexer::number(std::int64_t value) const { return typed_literal(value, program_.index_type); }

Expr Indexer::combine(Op op, ir::Exprs operands) const {
  return typed_operation(op, std::move(operands), ir::gives_truth(op) ? DType::boolean() : program_.index_type);
}

std::optional<Affine> Indexer::as_affine(const Expr& value) const {
  const std::optional<Affine> affine = ir::to_affine(value, [&](const Expr& node) {
    const ir::Variable* variable = kernel_.variables.find(node->symbol);
    return node.is(Kind::name) && (variable == nullptr || variable->dtype.is_integer());
  });
  if (!affine) return std::nullopt;
  // What is meant to be exact has been widened by now.
  bool may_wrap = false;
  ir::visit(value, Kind::apply, [&](const Expr& node) { may_wrap = may_wrap || analysis::wraps(node->dtype); });
  if (may_wrap) return std::nullopt;
  return aliases_.empty() ? affine : affine->substitute(aliases_);
}

Expr Indexer::divide(const Expr& untyped, const Set& known) {
  const Affine numerator = *ir::to_affine(untyped[0]);
  const std::int64_t divisor = *untyped[1].as_integer();
  const Expr left = with_types(untyped[0], known);
  const bool is_quotient = untyped.is(Op::floor_divide);
  const auto is_natural = [&](const poly::Conjunction& piece) {
    return poly::plain_range(piece, numerator).low.value_or(-1) >= 0;
  };
  if (all_of(known.pieces(), is_natural))
    return combine(is_quotient ? Op::truncating_divide : Op::truncating_modulo, {left, number(divisor)});
  if (!std::has_single_bit(static_cast<std::uint64_t>(divisor))) return combine(untyped->op, {left, number(divisor)});
  return is_quotient ? combine(Op::shift_right, {left, number(std::countr_zero(static_cast<std::uint64_t>(divisor)))})
                     : combine(Op::bit_and, {left, number(divisor - 1)});
}

Expr Indexer::with_types(const Expr& untyped, const Set& known) {
  if (untyped.is(Kind::literal)) return untyped->dtype == DType::boolean() ? untyped : number(*untyped.as_integer());
  if (untyped.is(Kind::name)) {
    const ir::Variable* variable = kernel_.variables.find(untyped->symbol);
    if (variable == nullptr) return untyped.typed(program_.index_type);
    const Expr value = variable->role == ir::Role::value_argument ? untyped : ir::load(variable->name);
    return converted(flatten(value.typed(variable->dtype), known), program_.index_type);
  }
  if (untyped.is(Op::floor_divide) || untyped.is(Op::modulo)) return divide(untyped, known);
  return combine(untyped->op,
                 map_to_vector(untyped->operands, [&](const Expr& operand) { return with_types(operand, known); }));
}

Expr Indexer::index(const Affine& value, const Set& known) { return with_types(ir::to_expr(value), known); }

Expr Indexer::condition(const Set& points, const Set& known) { return with_types(ir::to_condition(points), known); }

Expr Indexer::index(const Expr& value, const Set& known) {
  if (const std::optional<Affine> affine = as_affine(value)) return index(without_low_digits(*affine, known), known);
  const bool is_wide_enough = !value->dtype || (value->dtype.is_signed() && value->dtype.size() >= 4);
  const bool is_ring = value.is(Op::add) || value.is(Op::subtract) || value.is(Op::multiply) || value.is(Op::negate);
  if (value.is(Kind::apply) && is_wide_enough && (is_ring || !value->dtype)) {
    const Expr widened = ir::map_operands(value, [&](const Expr& operand) { return index(operand, known); });
    return combine(value->op, widened->operands);
  }
  return converted(flatten(value, known), program_.index_type);
}

Expr Indexer::checked(const Expr& element, std::size_t axis, Expr subscript, const Expr& extent) {
  if (!checked_.contains(element->symbol) || element.is(Kind::index_of)) return subscript;
  std::vector<CheckedSubscript>& listed = program_.checked_subscripts;
  const auto [site, is_new] = sites_[element].try_emplace(axis, std::ssize(listed));
  if (is_new) listed.push_back({element->symbol, static_cast<int>(axis), element->span});
  return ir::call(Symbol("checked_subscript"),
                  {std::move(subscript), index(extent), typed_literal(site->second, DType::int32())})
      .typed(program_.index_type);
}

Expr Indexer::offset_of(const Expr& element, const Set& known) {
  const ir::Variable& variable = kernel_.variables.at(element->symbol);
  ir::Exprs parts;
  Affine plain;
  const auto add = [&](const Expr& part) {
    if (const std::optional<Affine> affine = as_affine(part)) {
      plain = plain + *affine;
    } else {
      parts.push_back(index(part, known));
    }
  };
  if (const auto start = starts_.find(variable.name); start != starts_.end()) add(start->second);
  if (variable.offset && !element.is(Kind::index_of)) add(variable.offset);
  const bool is_linear = element.is(Kind::linear_load);
  const ir::Exprs strides = is_linear ? ir::Exprs{ir::integer(1)} : ir::strides_of(variable);
  for (std::size_t axis = 0; axis < element->operands.size(); ++axis) {
    const Expr base = is_linear ? Expr() : variable.axes[axis].base;
    const Expr subscript = base ? element[axis] - base : element[axis];
    if (!checked_.contains(variable.name)) {
      if (subscript.as_integer() != 0) add(subscript * strides[axis]);
      continue;
    }
    const Expr tested =
        checked(element, axis, index(subscript, known), is_linear ? length_of(variable) : variable.axes[axis].extent);
    parts.push_back(strides[axis].as_integer() == 1 ? tested : combine(Op::multiply, {tested, index(strides[axis])}));
  }
  if (plain != 0 || parts.empty()) parts.push_back(index(without_low_digits(plain, known), known));
  Expr offset;
  for (const Expr& part : parts) offset = offset ? combine(Op::add, {offset, part}) : part;
  return offset;
}

Expr Indexer::shared_offset_of(const Expr& element, const Set& known) {
  if (std::exchange(offsets_known_, known).identity() != known.identity()) offsets_.clear();
  if (const auto found = offsets_.find(element); found != offsets_.end()) return found->second;
  Expr offset = offset_of(element, known);
  if (offsets_known_.identity() == known.identity()) offsets_.emplace(element, offset);
  return offset;
}

Expr Indexer::flatten(const Expr& expr, const Set& known) {
  if (expr.is(Kind::name) && !kernel_.variables.contains(expr->symbol))
    return converted(index(expr, known), expr->dtype);
  if (expr.is(Kind::index_of)) return converted(offset_of(expr, known), expr->dtype);
  if (expr.is_element()) {
    const Buffer& buffer = program_.buffers.at(expr->symbol);
    const bool is_plain_scalar = !buffer.is_argument && !buffer.length;
    return Expr({.kind = Kind::load,
                 .symbol = expr->symbol,
                 .dtype = expr->dtype,
                 .operands = is_plain_scalar ? ir::Exprs() : ir::Exprs{shared_offset_of(expr, known)},
                 .span = expr->span});
  }
  // An iname's type is int32, but past that range a wider use of it still gets its true value.
  const bool widens = expr.is(Kind::cast) && expr->dtype.size() == 8 && expr[0]->dtype == DType::int32();
  if (widens && program_.index_type == DType::int64() && !expr[0].holds(Kind::cast) && as_affine(expr[0]))
    return converted(index(expr[0], known), expr->dtype);
  if ((expr.is(Op::floor_divide) || expr.is(Op::modulo)) && expr->dtype == DType::int32() && as_affine(expr)) {
    return converted(index(expr, known), expr->dtype);
  }
  return ir::map_operands(expr, [&](const Expr& operand) { return flatten(operand, known); });
}

Expr Indexer::element(const ir::Variable& variable, const Affine& offset, const Set& known) {
  const Expr load(ir::Node{
      .kind = Kind::linear_load, .symbol = variable.name, .dtype = variable.dtype, .operands = {ir::to_expr(offset)}});
  return flatten(load, known);
}

}  // namespace loopwright::lower
