// Turning a loop of updates into a reduction, which has accumulators of its own and may run in parallel.

#include "loops/updates.hpp"

#include "loops/catalog.hpp"
#include "loopwright/analysis/types.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "match/stack_match.hpp"
#include "shared/each_kernel.hpp"
#include "shared/inames.hpp"
#include "shared/refusals.hpp"
#include "shared/written_order.hpp"

namespace loopwright {
namespace transforms {
namespace {

using ir::Expr;
using ir::Op;

bool has_part(const Expr& whole, const Expr& part) {
  bool found = false;
  ir::visit(whole, [&](const Expr& node) { found = found || node == part; });
  return found;
}

/// What `op` combines with the target in `value`; none if the target is not one of those operands, exactly once.
std::optional<ir::Exprs> terms_beside(const Expr& target, Expr value, Op op) {
  ir::Exprs terms;
  while (value != target) {
    const bool subtracts = op == Op::add && value.is(Op::subtract);
    if (!value.is(op) && !subtracts) return std::nullopt;
    const bool is_on_the_right = has_part(value[1], target);
    if (is_on_the_right && (subtracts || has_part(value[0], target))) return std::nullopt;
    const Expr term = value[is_on_the_right ? 0 : 1];
    terms.insert(terms.begin(), subtracts ? ir::operation(Op::negate, {term}) : term);
    value = Expr(value[is_on_the_right ? 1 : 0]);
  }
  return terms.empty() ? std::nullopt : std::optional(terms);
}

/// A term is widened before it is negated, as it was before it was subtracted.
Expr in_type(const ir::KernelData& typed, const Expr& term, DType type) {
  if (analysis::types_of(typed, term).at(0) == type) return term;
  return term.is(Op::negate) && !type.is_integer() ? ir::with_operands(term, {ir::cast(type, term[0])})
                                                   : ir::cast(type, term);
}

Error refusal(const ir::Step& step, const ir::Statement& statement, const std::string& reason) {
  return impossible(step, "{}", reason).note(statement.span, "the statement is here");
}

ir::Statement as_reduction(const ir::KernelData& typed, ir::Statement statement, const Symbols& inames,
                           const ir::Step& step) {
  const std::optional<Update> update = as_update(typed, statement);
  if (!update) {
    throw refusal(step, statement, fmt::format("'{}' is no update of numbers of a known type", statement.name))
        .help("it must have the form x = x + term, or the same with -, *, minimum or maximum");
  }
  ir::Exprs invariants = statement.predicates;
  invariants.push_back(statement.targets[0]);
  for (const Expr& expr : invariants) {
    if (const Symbols used = common(inames, ir::free_names(ir::expand_rules(expr, typed.rules))); !used.empty())
      throw refusal(step, statement, fmt::format("'{}' depends on {}", expr, quote_each(used)));
  }
  ir::Loops inner{common(statement.loops.inames, inames)};
  ir::Loops outer{without(statement.loops.inames, inames), statement.loops.domain.project_out(inames)};
  inner.domain = statement.loops.domain.gist(outer.domain);
  for (const ir::Origin& origin : statement.loops.origin) {
    const bool is_reduced = contains_any(origin.value.symbols(), inames);
    if (is_reduced && contains_any(origin.value.symbols(), outer.inames))
      throw refusal(step, statement, fmt::format("that is only a part of the loop '{}'", origin.spelling()));
    (is_reduced ? inner : outer).origin.push_back(origin);
  }
  const Expr total = ir::reduce(update->reduction, std::move(inner), {update->term}).at(statement.value->span);
  statement.value = ir::operation(update->op, {statement.targets[0], total}).at(statement.value->span);
  statement.loops = std::move(outer);
  return statement;
}

}  // namespace

std::optional<Update> as_update(const ir::KernelData& typed, const ir::Statement& statement) {
  if (statement.kind != ir::StatementKind::assignment || statement.duty != ir::Duty::written ||
      statement.targets.size() != 1 || !statement.targets[0].is(ir::Kind::load))
    return std::nullopt;
  const Expr& target = statement.targets[0];
  const auto tests_target = [&](const Expr& test) { return has_part(ir::expand_rules(test, typed.rules), target); };
  if (any_of(statement.predicates, tests_target)) return std::nullopt;
  const Expr value = ir::expand_rules(statement.value, typed.rules);
  for (const auto& [op, name] :
       {std::pair(Op::add, "sum"), {Op::multiply, "product"}, {Op::minimum, "min"}, {Op::maximum, "max"}}) {
    const std::optional<ir::Exprs> terms = terms_beside(target, value, op);
    if (!terms) continue;
    const DType stored = typed.variables.at(target->symbol).dtype, computed = analysis::types_of(typed, value).at(0);
    // An integer is cut to its type after each update, so it must meet no other type.
    const auto has_type = [&](const Expr& term) {
      return analysis::types_of(typed, term).at(0) == stored ||
             (term.is(Op::negate) && analysis::types_of(typed, term[0]).at(0) == stored);
    };
    const bool is_rounded = (stored.is_real() || stored.is_complex()) && computed;
    if (!is_rounded && !(stored.is_integer() && computed == stored && all_of(*terms, has_type))) return std::nullopt;
    Update update{op, Symbol(name)};
    for (const Expr& term : *terms) {
      const Expr wide = in_type(typed, term, computed);
      update.term = update.term ? ir::operation(op, {update.term, wide}) : wide;
    }
    return update;
  }
  return std::nullopt;
}

script::Functions describe_updates() {
  using namespace script;
  return {describe<&updates_to_reduction>(
      "updates_to_reduction", "Turns `x = x + f(k)` in some loops into `x = x + sum(k, f(k))`; likewise a product.",
      Positional{"inames", "the loops to reduce over"},
      Positional{"within", "the statements; by default all in those loops", Value()},
      Example{"{[i, k]: 0<=i, k<n}", "y[i] = y[i] + a[i, k]*x[k]", R"(updates_to_reduction("k"))",
              R"(add_dtypes({"a, x, y": "float32"}))"})};
}

}  // namespace transforms

Kernel updates_to_reduction(const Kernel& kernel, const Names& inames, const Text& within, const CallSite& call) {
  using namespace transforms;
  const Match match = Match::parse(within);
  return edit_loops(kernel, call, inames, match, [&](ir::KernelData& data) {
    const Symbols reduced = require_inames(data, inames, call);
    const ir::Step step{fmt::format("reducing the updates along {}", quote_each(reduced)), call};
    require_no_break(data, reduced, step);
    const Symbols ids = filtered(match.require(data, call),
                                 [&](Symbol id) { return contains_all(data.statements.at(id).loops.inames, reduced); });
    if (ids.empty()) throw error(call, "no statement that matches '{}' is in {}", within, quote_each(reduced));
    ir::KernelData typed = data;
    analysis::infer_types(typed, false);
    for (const Symbol id : ids) {
      const ir::KernelData before = data;
      data.statements.put(as_reduction(typed, before.statements.at(id), reduced, step));
      require_same_order(before, data, step, "keep these updates as they are written", id);
    }
  });
}

}  // namespace loopwright
