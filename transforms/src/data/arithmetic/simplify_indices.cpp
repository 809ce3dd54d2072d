#include "data/catalog.hpp"
#include "loopwright/analysis/accesses.hpp"
#include "loopwright/analysis/types.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/poly/bounds.hpp"
#include "match/within.hpp"
#include "shared/each_kernel.hpp"
#include "shared/known_types.hpp"

namespace loopwright {
namespace transforms {
namespace {

using ir::Expr;
using poly::Affine;

/// Replaces each quotient that has one value on all of `domain` by that value. Whole multiples of the denominator
/// have left the numerator already.
Affine without_fixed_quotients(const Affine& value, const poly::Set& domain) {
  Affine result = value.constant();
  for (const poly::Term& term : value.terms()) {
    if (!term.quotient) {
      result = result + Affine(term);
      continue;
    }
    const Affine quotient =
        floor_divide(without_fixed_quotients(term.quotient->numerator, domain), term.quotient->denominator);
    Affine whole;
    for (const poly::Term& part : quotient.terms()) whole = part.quotient ? whole : whole + Affine(part);
    const poly::Interval rest = poly::constant_range(domain, quotient - whole);
    result = result + (rest.is_finite() && rest.size() == 1 ? whole + *rest.low : quotient) * term.coefficient;
  }
  return result;
}

/// The subscript as a sum, in which scalar temporaries count as names, if regrouping that keeps its value.
std::optional<Affine> sum_of(const ir::KernelData& typed, const poly::Set& domain, const Expr& subscript) {
  const bool converts = subscript.holds(ir::Kind::cast), loads = subscript.holds(ir::Kind::load);
  if (subscript.holds(ir::Kind::staged) || (converts && loads)) return std::nullopt;
  int maybe_narrow = 0;  // it takes two to wrap
  return ir::to_affine(subscript, [&](const Expr& leaf) {
    if (!loads) return !converts || analysis::is_integer_name(typed, domain, leaf->symbol);
    const DType dtype = analysis::types_of(typed, leaf)[0];
    return dtype == DType::int32() || dtype == DType::int64() || ++maybe_narrow == 1;
  });
}

void simplify_subscripts(ir::KernelData& kernel) {
  const ir::KernelData typed = with_known_types(kernel);
  rewrite_within(kernel, {}, [&](const Expr& node, const Place& place) {
    if (!node.names_element()) return node;
    return ir::map_operands(node, [&](const Expr& subscript) {
      const std::optional<Affine> value = sum_of(typed, place.loops.domain, subscript);
      // A rule stays one rule: what one invocation's loops decide need not hold for the next.
      const bool is_in_rule = !place.invocations.empty();
      const Expr simpler = value && !is_in_rule
                               ? ir::to_expr(without_fixed_quotients(*value, place.loops.domain & typed.assumptions))
                               : ir::simplify_index(subscript);
      const Expr loaded = ir::rewrite(simpler, ir::Kind::name, [&](const Expr& name) {
        return !is_in_rule && kernel.is_data(name->symbol) ? ir::load(name->symbol) : name;
      });
      return loaded == subscript ? subscript : loaded.at(subscript->span);
    });
  });
}

}  // namespace

script::Functions describe_simplify_indices() {
  using namespace script;
  return {describe<&simplify_indices>(
      "simplify_indices", "Collects like terms in subscripts, and drops the divisions that the loop bounds decide.",
      Example{"{[i, j]: 0<=i<n and 0<=j<4}", "out[i, j] = a[(4*i + j)//4] + b[(4*i + j) % 4]", "simplify_indices()"})};
}

}  // namespace transforms

Kernel simplify_indices(const Kernel& kernel) {
  return transforms::edit_all(kernel, {}, transforms::simplify_subscripts);
}

}  // namespace loopwright
