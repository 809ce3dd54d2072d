#include "data/staging/readable.hpp"

#include "data/staging/uses.hpp"
#include "loopwright/analysis/accesses.hpp"
#include "loopwright/analysis/wrapping.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::transforms {
namespace {

using ir::Expr;
using ir::Kind;
using ir::Op;

Expr base_of(const ir::Axis& axis) { return axis.base ? axis.base : ir::integer(0); }

poly::Set bounds_on(const analysis::Access& access, const ir::Variable& array) {
  poly::Set bounds;
  for (std::size_t at = 0; at < access.subscripts.size(); ++at) {
    const std::optional<poly::Affine>& subscript = access.subscripts[at];
    const std::optional<poly::Affine> base = ir::to_affine(base_of(array.axes[at]));
    if (!subscript || !base) continue;
    const std::optional<poly::Affine> extent = ir::to_affine(array.axes[at].extent);
    bounds = bounds & (extent ? poly::below(*subscript - *base, *extent) : poly::at_most(*base, *subscript));
  }
  return bounds;
}

/// Collects the conditions under which an expression can be evaluated, each of which can be once those before it hold.
class Guards {
 public:
  Guards(const ir::KernelData& kernel, const ir::Statement& statement, const ir::Step& step)
      : kernel_(kernel), domain_(statement.loops.domain), step_(step) {}

  void collect(const Expr& expr, bool is_under_data, ir::Exprs& guards) const {
    if (ir::is_lazy(expr)) {
      collect(expr[0], is_under_data, guards);
      const bool arms_are_under_data = is_under_data || !analysis::points_where(kernel_, domain_, expr[0]);
      for (std::size_t arm = 1; arm < expr->operands.size(); ++arm) {
        const Expr is_skipped = arm == 2 || expr.is(Op::logical_or) ? expr[0] : ir::negation(expr[0]);
        if (const Expr guard = guard_for({expr[arm]}, arms_are_under_data)) {
          add_unique(guards, ir::operation(Op::logical_or, {is_skipped, guard}));
        }
      }
    } else if (expr.is(Kind::reduce)) {
      if (const Expr guard = guard_for(expr->operands, is_under_data)) {
        add_unique(guards, ir::reduce(Symbol("all"), *expr->loops, {guard}));
      }
    } else {
      ir::for_each_operand(expr, [&](const Expr& operand) { collect(operand, is_under_data, guards); });
      if (expr.is(Kind::load)) guard_subscripts(expr, is_under_data, guards);
    }
  }

 private:
  Expr guard_for(const ir::Exprs& exprs, bool is_under_data) const {
    ir::Exprs guards;
    for (const Expr& expr : exprs) collect(expr, is_under_data, guards);
    return guards.empty() ? Expr() : ir::conjunction(guards);
  }

  void guard_subscripts(const Expr& element, bool is_under_data, ir::Exprs& guards) const {
    const ir::Variable& array = kernel_.variables.at(element->symbol);
    for (std::size_t at = 0; at < array.axes.size(); ++at) {
      const ir::Axis& axis = array.axes[at];
      const bool is_affine = !to_coordinate(kernel_, domain_, element[at]).offset;
      if (is_affine && !is_under_data && ir::to_affine(axis.extent)) continue;  // the domain keeps it in bounds
      if (!axis.extent) {
        throw error(step_.span, "{} could read '{}' out of bounds, because its shape is not known", step_.description,
                    array.name)
            .note(element->span, "the written kernel may read this at fewer iterations")
            .help(fmt::format("declare the shape of '{}'", array.name));
      }
      add_unique(guards, ir::operation(Op::greater_equal, {element[at], base_of(axis)}));
      add_unique(guards, ir::operation(Op::less, {element[at], base_of(axis) + axis.extent}));
    }
  }

  const ir::KernelData& kernel_;
  const poly::Set& domain_;
  const ir::Step& step_;
};

}  // namespace

poly::Set points_in_bounds(const ir::KernelData& kernel, const ir::Statement& statement) {
  poly::Set points = statement.loops.domain;
  for (const analysis::Access& access : analysis::accesses_of(kernel, statement)) {
    if (access.is_conditional || !access.element.is(Kind::load)) continue;
    const poly::Set bounds = bounds_on(access, kernel.variables.at(access.variable()));
    if (bounds.includes(access.where & kernel.assumptions)) continue;
    const Symbols inner = without(access.loops.inames, statement.loops.inames);
    const bool is_everywhere = inner.empty() && access.where == statement.loops.domain;
    points = is_everywhere ? points & bounds : (points - (access.where - bounds).project_out(inner)).simplify();
  }
  return points;
}

void guard_indirect_subscripts(const ir::KernelData& kernel, ir::Statement& statement, const ir::Step& step) {
  const Guards finder(kernel, statement, step);
  ir::Exprs guards;
  ir::for_each_expression(
      statement, [&](const Expr& expr) { finder.collect(ir::expand_rules(expr, kernel.rules), false, guards); });
  append(statement.predicates, guards);
}

}  // namespace loopwright::transforms
