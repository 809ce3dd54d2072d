#include <cmath>
#include <utility>

#include "data/catalog.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/ranges.hpp"
#include "shared/each_kernel.hpp"

namespace loopwright {
namespace transforms {
namespace {

using ir::Expr;
using ir::Op;

bool is_plain_literal(const Expr& expr) { return expr.is(ir::Kind::literal) && expr->is_plain; }

bool fits_int32(const Expr& expr) { return expr.as_integer() && std::in_range<std::int32_t>(*expr.as_integer()); }

bool fits_float32(double value) { return std::abs(value) < 1e30 && static_cast<float>(value) == value; }

Expr fold_integers(const Expr& expr) {
  const bool is_plain = expr->op < Op::less;
  const bool is_arithmetic = is_plain || expr.is(Op::minimum) || expr.is(Op::maximum);
  const bool is_large_power =
      expr.is(Op::power) && std::pow(std::abs(*expr[0].as_integer()), *expr[1].as_integer()) > 1e18;
  const std::optional<std::int64_t> value = is_arithmetic && !is_large_power ? ir::evaluate(expr, {}) : std::nullopt;
  if (!value || !std::in_range<std::int32_t>(*value)) return expr;
  return is_plain ? ir::integer(*value) : ir::literal(*value, DType::int32());
}

/// A plain decimal takes the precision of its context, so only results that are exact in any precision are folded.
Expr fold_decimals(const Expr& expr) {
  const auto is_small_real = [](const Expr& literal) {
    return !std::holds_alternative<std::complex<double>>(literal->value) &&
           fits_float32(as_complex(literal->value).real());
  };
  if (expr->operands.size() != 2 || !all_of(expr->operands, is_small_real)) return expr;
  const double left = as_complex(expr[0]->value).real();
  const double right = as_complex(expr[1]->value).real();
  const bool sums = expr.is(Op::add) || expr.is(Op::subtract);
  const double addend = expr.is(Op::add) ? right : -right;
  const double value = sums ? left + addend : left * right;
  const bool is_exact = sums ? value - left == addend && value - addend == left : expr.is(Op::multiply);
  return is_exact && fits_float32(value) ? ir::decimal(value) : expr;
}

Expr fold(const Expr& expr) {
  if (expr.is(ir::Kind::load)) return ir::map_operands(expr, ir::simplify_index);
  if (!expr.is(ir::Kind::apply) || !all_of(expr->operands, is_plain_literal)) return expr;
  if (all_of(expr->operands, fits_int32)) return fold_integers(expr).at(expr->span);
  const bool has_long_integer =
      any_of(expr->operands, [](const Expr& part) { return part.as_integer() && !fits_int32(part); });
  return has_long_integer ? expr : fold_decimals(expr).at(expr->span);
}

}  // namespace

script::Functions describe_fold_constants() {
  using namespace script;
  return {describe<&fold_constants>(
      "fold_constants", "Does the arithmetic on literals, wherever that changes neither a value nor a type.",
      Example{"{[i]: 0<=i<n}", "out[i] = (2*3 - 1)*a[1 + i + 2]", "fold_constants()"})};
}

}  // namespace transforms

Kernel fold_constants(const Kernel& kernel) {
  return transforms::edit_all(kernel, {}, [](ir::KernelData& part) { ir::rewrite(part, transforms::fold); });
}

}  // namespace loopwright
