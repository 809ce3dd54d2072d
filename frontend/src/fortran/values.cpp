#include "fortran/values.hpp"

#include <cmath>
#include <map>
#include <utility>

#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::fortran {
namespace {

using ir::Kind;

bool is_logical(DType dtype) { return dtype == DType::boolean(); }

const Expr& require(const Expr& value, bool fits, std::string_view what) {
  if (fits) return value;
  const std::string found = value->dtype ? spelling_of(value->dtype) : "of no declared type";
  throw error(value->span, "expected {}, but this is {}", what, found);
}

Expr typed_operation(Op op, DType dtype, const Exprs& operands) {
  const Span span = operands.front()->span.through(operands.back()->span);
  return Expr({.kind = Kind::apply, .op = op, .dtype = dtype, .operands = operands, .span = span});
}

Expr whole_number(std::int64_t value, DType dtype, const Span& where) {
  const unsigned bits = 8 * static_cast<unsigned>(dtype.size());
  if (bits < 64 && value >> (bits - 1) != 0 && value >> (bits - 1) != -1)
    throw error(where, "{} does not fit in an {}", value, spelling_of(dtype));
  return (dtype == DType::int32() ? ir::integer(value) : ir::literal(value, dtype)).at(where);
}

Expr real_number(double value, DType dtype, const Span& where) {
  const double rounded = dtype == DType::float32() ? static_cast<float>(value) : value;
  if (!std::isfinite(rounded)) throw error(where, "this has no value as a {}", spelling_of(dtype));
  return ir::literal(rounded, dtype).at(where);
}

bool has_literal_operands(const Expr& node) {
  return all_of(node->operands, [](const Expr& each) { return each.is(Kind::literal); });
}

/// So that a kind, a step or a bound may be any constant expression.
Expr with_integers_folded(const Expr& node) {
  if (!node->dtype.is_integer() || !has_literal_operands(node)) return node;
  const bool divides = node.is(Op::truncating_divide) || node.is(Op::truncating_modulo) || node.is(Op::modulo);
  if (divides && node[1].as_integer() == 0) throw error(node->span, "this divides by zero");
  try {
    const std::optional<std::int64_t> value = ir::evaluate(node, {});
    return value ? whole_number(*value, node->dtype, node->span) : node;
  } catch (const Error& failure) {
    throw failure.or_at(node->span);
  }
}

std::optional<double> real_operation(const Expr& node, const std::vector<double>& operands) {
  using Function = double (*)(double);
  static const std::map<std::string, Function> functions = {
      {"sqrt", std::sqrt}, {"exp", std::exp},   {"log", std::log},     {"log10", std::log10}, {"sin", std::sin},
      {"cos", std::cos},   {"tan", std::tan},   {"asin", std::asin},   {"acos", std::acos},   {"atan", std::atan},
      {"abs", std::fabs},  {"ceil", std::ceil}, {"floor", std::floor}, {"round", std::round}};
  if (const auto found = functions.find(node->symbol.str()); found != functions.end())
    return found->second(operands[0]);
  if (node.is(Kind::cast)) return operands[0];
  if (node.is(Op::negate)) return -operands[0];
  if (node.is(Op::add)) return operands[0] + operands[1];
  if (node.is(Op::subtract)) return operands[0] - operands[1];
  if (node.is(Op::multiply)) return operands[0] * operands[1];
  if (node.is(Op::divide)) return operands[0] / operands[1];
  if (node.is(Op::power)) return std::pow(operands[0], operands[1]);
  return std::nullopt;
}

Expr with_reals_folded(const Expr& node) {
  if (node->operands.empty() || !has_literal_operands(node)) return node;
  const auto value_of = [](const Expr& each) { return as_complex(each->value).real(); };
  const std::optional<double> value = real_operation(node, map_to_vector(node->operands, value_of));
  if (value && node->dtype.is_real()) return real_number(*value, node->dtype, node->span);
  if (value && node->dtype.is_integer() && std::fabs(*value) < 0x1p53)
    return whole_number(static_cast<std::int64_t>(*value), node->dtype, node->span);
  return with_integers_folded(node);
}

}  // namespace

std::string spelling_of(DType dtype) {
  if (is_logical(dtype)) return "logical";
  const char* family = dtype.is_integer() ? "integer" : dtype.is_real() ? "real" : "complex";
  return fmt::format("{}({})", family, dtype.element().size());
}

DType with_kind(DType model, const Expr& kind) {
  const std::optional<std::int64_t> bytes = as_constant(kind).value_or(kind).as_integer();
  if (!bytes) throw error(kind->span, "a kind must be an integer constant");
  const bool is_wide = *bytes == 4 || *bytes == 8, is_narrow = *bytes == 1 || *bytes == 2;
  if (is_logical(model) && (is_wide || is_narrow)) return model;
  if (model.is_integer() && (is_wide || is_narrow)) return DType::integer(static_cast<std::size_t>(*bytes), true);
  if (!is_wide) throw error(kind->span, "the kind {} is not supported", *bytes).help("reals have the kind 4 or 8");
  const DType real = *bytes == 4 ? DType::float32() : DType::float64();
  return model.is_complex() ? DType::complex_of(real) : real;
}

DType common_type(const Expr& left, const Expr& right) {
  const DType one = require_number(left)->dtype, other = require_number(right)->dtype;
  const auto is_inexact = [](DType dtype) { return dtype.is_real() || dtype.is_complex(); };
  if (is_inexact(one) != is_inexact(other)) return is_inexact(one) ? one : other;
  if (!one || !other) return {};
  const DType wider = one.element().size() < other.element().size() ? other.element() : one.element();
  return one.is_complex() || other.is_complex() ? DType::complex_of(wider) : wider;
}

const Expr& require_number(const Expr& value) { return require(value, !is_logical(value->dtype), "a number"); }

const Expr& require_ordered(const Expr& value) {
  return require(value, !is_logical(value->dtype) && !value->dtype.is_complex(), "an integer or a real");
}

const Expr& require_integer(const Expr& value) { return require(value, value->dtype.is_integer(), "an integer"); }
const Expr& require_logical(const Expr& value) { return require(value, is_logical(value->dtype), "a logical value"); }

const Expr& require_modest(const Expr& value) {
  constexpr int most_nodes = 10'000;
  int nodes = 0;
  ir::visit(value, [&](const Expr&) {
    if (++nodes > most_nodes)
      throw error(value->span, "this expression is too large").help("assign its parts to variables");
  });
  return value;
}

const Expr& require_assignable(const Expr& value, DType dtype) {
  return is_logical(dtype) ? require_logical(value) : require_number(value);
}

Expr converted(const Expr& value, DType dtype) {
  if (!dtype || value->dtype == dtype) return value;
  const Span& where = value->span;
  if (value->dtype.is_complex() && !dtype.is_complex())
    return converted(ir::call(Symbol("real"), {value}).typed(value->dtype.element()).at(where), dtype);
  const Expr cast = ir::cast(dtype, value).at(where);
  return dtype.is_integer() && value->dtype.is_integer() ? with_integers_folded(cast) : with_reals_folded(cast);
}

Expr arithmetic(Op op, const Expr& left, const Expr& right) {
  const DType dtype = common_type(left, right);
  if (op == Op::divide && !dtype) {
    throw error(left->span.through(right->span), "cannot tell whether this divides integers")
        .help("declare the names in it");
  }
  const bool truncates = op == Op::divide && dtype.is_integer();
  return with_integers_folded(typed_operation(truncates ? Op::truncating_divide : op, dtype, {left, right}));
}

Expr negated(const Expr& value) {
  const Expr result = typed_operation(Op::negate, require_number(value)->dtype, {value});
  return value->dtype.is_real() ? with_reals_folded(result) : with_integers_folded(result);
}

Expr comparison(Op op, const Expr& left, const Expr& right) {
  const bool is_ordering = op != Op::equal && op != Op::not_equal;
  const DType dtype =
      is_ordering ? common_type(require_ordered(left), require_ordered(right)) : common_type(left, right);
  return typed_operation(op, DType::boolean(), {converted(left, dtype), converted(right, dtype)});
}

Expr logical(Op op, const Exprs& operands) {
  for (const Expr& operand : operands) require_logical(operand);
  return typed_operation(op, DType::boolean(), operands);
}

Expr index_sum(const Expr& left, std::int64_t factor, const Expr& right) {
  const DType dtype = common_type(left, right);
  std::map<Symbol, DType> types;
  for (const Expr& side : {left, right})
    ir::visit(side, Kind::name, [&](const Expr& name) { types[name->symbol] = name->dtype; });
  const Expr sum = factor < 0 ? left - ir::integer(-factor) * right : left + ir::integer(factor) * right;
  const Expr typed = ir::rewrite(ir::simplify_index(sum), [&](const Expr& node) {
    return node->dtype ? node : node.typed(node.is(Kind::name) ? types.at(node->symbol) : dtype);
  });
  return typed.at(left->span ? left->span : right->span);
}

std::optional<Expr> as_constant(const Expr& value) {
  if (value.holds(Kind::name) || value.holds(Kind::load)) return std::nullopt;
  return require_modest(ir::rewrite(value, with_reals_folded).at(value->span));
}

Expr as_literal(const Expr& constant) {
  if (constant.is(Kind::literal)) return constant;
  const bool is_pair = constant.is(Kind::construct);
  if (!constant->dtype.is_complex() || !(is_pair || constant.is(Kind::cast)))
    throw error(constant->span, "cannot work out this element of a constant array").help("write it as a number");
  const auto part = [&](std::size_t at) { return as_complex(as_literal(constant[at])->value); };
  const std::complex<double> value = is_pair ? std::complex(part(0).real(), part(1).real()) : part(0);
  return ir::literal(value, constant->dtype).at(constant->span);
}

}  // namespace loopwright::fortran
