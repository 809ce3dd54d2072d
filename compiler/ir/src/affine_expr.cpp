#include "loopwright/ir/affine_expr.hpp"

#include <algorithm>

#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/ranges.hpp"
#include "loopwright/support/stack.hpp"

namespace loopwright::ir {
namespace {

using poly::Affine;
using poly::Set;

// Subscripts and conditions are never this deep, and the limit keeps the recursions here shallow.
constexpr std::uint32_t tallest = 200;

bool needs_new_stack(const Expr& expr) { return expr->height > tallest / 10 && is_stack_low(); }

bool is_name(const Expr& expr) { return expr.is(Kind::name); }

std::optional<Affine> combine(Op op, const Affine& left, const Affine& right) {
  if (op == Op::add) return left + right;
  if (op == Op::subtract) return left - right;
  if (op == Op::multiply && left.is_constant()) return right * left.constant();
  if (!right.is_constant()) return std::nullopt;
  const std::int64_t number = right.constant();
  if (op == Op::multiply) return left * number;
  // A long chain of divisions, as in a hash function, is left to run time like any value that is not affine.
  constexpr std::size_t most_divided_terms = 128;
  if (op != Op::shift_left && poly::count_terms(left) > most_divided_terms) return std::nullopt;
  if (op == Op::floor_divide && number != 0) return floor_divide(left, number);
  if (op == Op::modulo && number != 0) return modulo(left, number);
  const bool is_low_bits = number > 0 && number < (1 << 16) && (number & (number + 1)) == 0;
  if (op == Op::bit_and && is_low_bits) return modulo(left, number + 1);
  if (number < 0 || number > 30) return std::nullopt;
  if (op == Op::shift_left) return left * (std::int64_t{1} << number);
  if (op == Op::shift_right) return floor_divide(left, std::int64_t{1} << number);
  return std::nullopt;
}

/// Such as `LONG_MIN`, which leaves sets no room for their arithmetic.
bool is_extreme(std::int64_t number) { return number <= INT64_MIN / 2 || number > INT64_MAX / 2; }

std::optional<Set> compare(Op op, const Affine& left, const Affine& right) {
  if (is_extreme(left.constant()) || is_extreme(right.constant())) return std::nullopt;
  switch (op) {
    case Op::less:
      return poly::less(left, right);
    case Op::less_equal:
      return poly::at_most(left, right);
    case Op::greater:
      return poly::less(right, left);
    case Op::greater_equal:
      return poly::at_most(right, left);
    case Op::equal:
      return poly::equal(left, right);
    case Op::not_equal:
      return poly::unequal(left, right);
    default:
      return std::nullopt;
  }
}

/// Finds `k*(x - d*floor(x/d))` in `value`, so that it can be written `k*(x % d)`.
const poly::Term* remainder_in(const Affine& value) {
  for (const poly::Term& term : value.terms()) {
    if (!term.quotient || term.coefficient % term.quotient->denominator != 0) continue;
    const Affine& numerator = term.quotient->numerator;
    const Affine rest = value - Affine(term) + numerator * (term.coefficient / term.quotient->denominator);
    if (rest.terms().size() < value.terms().size() - 1 || rest.is_constant()) return &term;
  }
  return nullptr;
}

Expr comparison(const poly::Constraint& constraint) {
  Affine left;
  for (const poly::Term& term : constraint.value.terms()) {
    if (term.coefficient < 0) left = left - Affine(term);
  }
  const Affine right = constraint.value + left;
  if (left.is_constant() || (constraint.is_equality && remainder_in(constraint.value) != nullptr)) {
    const std::int64_t constant = constraint.value.constant();
    return operation(constraint.is_equality ? Op::equal : Op::greater_equal,
                     {to_expr(constraint.value - constant), integer(-constant)});
  }
  if (constraint.is_equality) return operation(Op::equal, {to_expr(left), to_expr(right)});
  if (right.constant() >= 0 && !right.is_constant()) return operation(Op::less_equal, {to_expr(left), to_expr(right)});
  return operation(Op::less, {to_expr(left), to_expr(right + 1)});
}

std::optional<std::int64_t> evaluate_binary(Op op, std::int64_t left, std::int64_t right) {
  if (const std::optional<Affine> value = combine(op, left, right)) return value->constant();
  const bool divides = right != 0 && (left != INT64_MIN || right != -1);
  switch (op) {
    case Op::less:
      return left < right;
    case Op::less_equal:
      return left <= right;
    case Op::greater:
      return left > right;
    case Op::greater_equal:
      return left >= right;
    case Op::equal:
      return left == right;
    case Op::not_equal:
      return left != right;
    case Op::minimum:
      return std::min(left, right);
    case Op::maximum:
      return std::max(left, right);
    case Op::truncating_divide:
      return divides ? std::optional(left / right) : std::nullopt;
    case Op::truncating_modulo:
      return divides ? std::optional(left % right) : std::nullopt;
    case Op::bit_and:
      return left & right;
    case Op::bit_or:
      return left | right;
    case Op::bit_xor:
      return left ^ right;
    case Op::power: {
      if (right < 0 || right > 63) return std::nullopt;
      Affine power = 1;
      for (std::int64_t count = 0; count < right; ++count) power = power * left;
      return power.constant();
    }
    default:
      return std::nullopt;
  }
}

/// Whether a cast or a literal gives a part of `expr` a type that its plain form would lack.
bool spells_a_type(const Expr& expr) {
  bool spells = expr.holds(Kind::cast);
  visit(expr, Kind::literal, [&](const Expr& number) {
    spells = spells || (!number->is_plain && number->dtype && number->dtype != DType::int32());
  });
  return spells;
}

/// What is not affine computes in the types of its operands, so those must stay.
Expr simplify_operand(const Expr& expr) {
  if (!expr.is(Kind::apply)) return expr;
  const std::optional<Affine> affine = to_affine(expr);
  return affine && !spells_a_type(expr) ? to_expr(*affine).at(expr->span) : map_operands(expr, simplify_operand);
}

}  // namespace

std::optional<Affine> to_affine(const Expr& expr) { return to_affine(expr, is_name); }

std::optional<Affine> to_affine(const Expr& expr, IsDimension is_dimension) {
  if (!expr || expr->height > tallest) return std::nullopt;
  if (needs_new_stack(expr)) return with_ample_stack([&] { return to_affine(expr, is_dimension); });
  if (const auto number = expr.as_integer()) return Affine(*number);
  if (expr.is(Kind::name) || (expr.is(Kind::load) && expr->operands.empty())) {
    return is_dimension(expr) ? std::optional(Affine(expr->symbol)) : std::nullopt;
  }
  const bool widens = expr.is(Kind::cast) && (expr->dtype == DType::int32() || expr->dtype == DType::int64());
  if (!widens && !expr.is(Kind::apply)) return std::nullopt;
  std::optional<Affine> left = to_affine(expr[0], is_dimension);
  if (!left || widens) return left;
  if (expr.is(Op::negate)) return -*left;
  if (expr->operands.size() != 2) return std::nullopt;
  const std::optional<Affine> right = to_affine(expr[1], is_dimension);
  return right ? combine(expr->op, *left, *right) : std::nullopt;
}

std::optional<Set> to_set(const Expr& condition) { return to_set(condition, is_name); }

std::optional<Set> to_set(const Expr& condition, IsDimension is_dimension) {
  if (condition->height > tallest) return std::nullopt;
  if (needs_new_stack(condition)) return with_ample_stack([&] { return to_set(condition, is_dimension); });
  if (condition.is(Kind::literal)) return as_complex(condition->value) != 0.0 ? Set() : Set::nothing();
  if (condition.is(Op::logical_not) || condition.is(Op::logical_and) || condition.is(Op::logical_or)) {
    const std::optional<Set> left = to_set(condition[0], is_dimension);
    if (!left) return std::nullopt;
    if (condition.is(Op::logical_not)) return ~*left;
    const std::optional<Set> right = to_set(condition[1], is_dimension);
    if (!right) return std::nullopt;
    return condition.is(Op::logical_and) ? *left & *right : *left | *right;
  }
  if (const std::optional<Affine> number = to_affine(condition, is_dimension)) return poly::unequal(*number, 0);
  if (!condition.is(Kind::apply) || condition->operands.size() != 2) return std::nullopt;
  const std::optional<Affine> left = to_affine(condition[0], is_dimension);
  const std::optional<Affine> right = left ? to_affine(condition[1], is_dimension) : std::nullopt;
  return right ? compare(condition->op, *left, *right) : std::nullopt;
}

Expr to_expr(const Affine& value) {
  std::vector<std::pair<std::int64_t, Expr>> parts;
  Affine rest = value;
  while (const poly::Term* term = remainder_in(rest)) {
    const poly::Quotient quotient = *term->quotient;
    const std::int64_t factor = -term->coefficient / quotient.denominator;
    parts.emplace_back(factor, operation(Op::modulo, {to_expr(quotient.numerator), integer(quotient.denominator)}));
    rest = rest - modulo(quotient.numerator, quotient.denominator) * factor;
  }
  for (const auto& [symbol, quotient, factor] : rest.terms()) {
    parts.emplace_back(
        factor, quotient ? operation(Op::floor_divide, {to_expr(quotient->numerator), integer(quotient->denominator)})
                         : name(symbol));
  }
  // The largest stride first reads like a position: 16*i_outer + i_inner.
  std::ranges::stable_sort(parts, std::greater(), [](const auto& part) { return part.first; });
  const bool leads_with_constant = !parts.empty() && parts[0].first < 0;
  Expr sum = integer(leads_with_constant ? std::max<std::int64_t>(rest.constant(), 0) : 0);
  const std::int64_t trailing = rest.constant() - *sum.as_integer();
  for (const auto& [factor, atom] : parts)
    sum = factor > 0 ? sum + integer(factor) * atom : sum - integer(-factor) * atom;
  return sum + integer(trailing);
}

Expr to_condition(const Set& set) {
  Expr any;
  for (const poly::Conjunction& piece : set.pieces()) {
    const Expr all = conjunction(map_to_vector(piece, comparison));
    any = any ? operation(Op::logical_or, {any, all}) : all;
  }
  return any ? any : truth(false);
}

Expr simplify_index(const Expr& expr) {
  if (!expr || expr->operands.empty()) return expr;
  const std::optional<Affine> affine = to_affine(expr);
  // What a cast converts may be a float.
  if (affine && (affine->is_constant() || !expr.holds(Kind::cast))) return to_expr(*affine).at(expr->span);
  return expr.is(Kind::apply) ? map_operands(expr, simplify_operand) : expr;
}

std::optional<std::int64_t> evaluate(const Expr& expr, const poly::Point& values) {
  if (!expr || expr->height > tallest) return std::nullopt;
  if (needs_new_stack(expr)) return with_ample_stack([&] { return evaluate(expr, values); });
  if (expr.is(Kind::literal)) {
    const auto* whole = std::get_if<std::int64_t>(&expr->value);
    return whole != nullptr && !expr->dtype.is_real() ? std::optional(*whole) : std::nullopt;
  }
  if (expr.is(Kind::name)) {
    const auto found = values.find(expr->symbol);
    return found != values.end() ? std::optional(found->second) : std::nullopt;
  }
  if (!expr.is(Kind::apply) && !expr.is(Kind::cast)) return std::nullopt;
  const std::optional<std::int64_t> left = evaluate(expr[0], values);
  if (!left) return std::nullopt;
  const auto truth_of = [](std::optional<std::int64_t> value) {
    return value ? std::optional<std::int64_t>(*value != 0 ? 1 : 0) : std::nullopt;
  };
  if (expr.is(Kind::cast)) {
    if (expr->dtype == DType::boolean()) return truth_of(left);
    return expr->dtype.is_integer() ? left : std::nullopt;
  }
  switch (expr->op) {
    case Op::negate:
      return (-Affine(*left)).constant();
    case Op::bit_not:
      return ~*left;
    case Op::logical_not:
      return *left == 0 ? 1 : 0;
    case Op::logical_and:
      return *left == 0 ? 0 : truth_of(evaluate(expr[1], values));
    case Op::logical_or:
      return *left != 0 ? 1 : truth_of(evaluate(expr[1], values));
    case Op::select:
      return evaluate(expr[*left != 0 ? 1 : 2], values);
    default:
      const std::optional<std::int64_t> right = evaluate(expr[1], values);
      return right ? evaluate_binary(expr->op, *left, *right) : std::nullopt;
  }
}

}  // namespace loopwright::ir
