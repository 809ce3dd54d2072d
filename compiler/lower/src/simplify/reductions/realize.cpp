// Finds the reductions in each statement, and the scope in which each must be computed.

#include <algorithm>

#include "loopwright/analysis/accesses.hpp"
#include "loopwright/analysis/context_types.hpp"
#include "loopwright/analysis/meaning.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/lower/rewrites.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "simplify/reductions/emitter.hpp"

namespace loopwright::lower {
namespace {

using ir::Expr;
using ir::Exprs;
using ir::Kind;
using ir::Op;

Symbols reduction_inames(const Expr& expr) {
  Symbols inames;
  ir::visit(expr, Kind::reduce, [&](const Expr& node) { add_each_unique(inames, node->loops->inames); });
  return inames;
}

class Realizer {
 public:
  Realizer(Realization& realization, const ir::Statement& owner, const ReductionOptions& options)
      : kernel_(realization.kernel), emitter_(realization, owner), owner_(owner), options_(options) {}

  /// The statements that take the owner's place. The last keeps its id.
  std::vector<ir::Statement> run() {
    Scope scope{owner_.loops};
    for (const Expr& predicate : owner_.predicates) {
      const Expr realized = realize(predicate, scope);
      scope.predicates.push_back(realized);
    }
    ir::Statement last = owner_;
    last.predicates = scope.predicates;
    Exprs values;
    if (last.value.is(Kind::reduce)) {
      values = results_of(last.value, scope);
      last.value = values.at(last.targets.size() - 1);
    }
    ir::map_expressions(last, [&](const Expr& expr) { return realize(expr, scope); });
    if (values.size() > 1) {
      const Expr last_target = last.targets.back();
      last.targets.pop_back();
      emitter_.assign("result", scope, last.targets, values, {});
      last.targets = {last_target};
    }
    append(last.dependencies, emitter_.last());
    std::vector<ir::Statement> statements = emitter_.take();
    statements.push_back(std::move(last));
    return statements;
  }

  int count() const { return count_; }

 private:
  Expr realize(const Expr& expr, const Scope& scope) {
    if (!expr.holds(Kind::reduce)) return expr;
    if (expr.is(Kind::reduce)) return results_of(expr, scope)[0].at(expr->span);
    if (!ir::is_lazy(expr)) {
      return ir::map_operands(expr, [&](const Expr& operand) { return realize(operand, scope); });
    }
    // A reduction in an arm that is not chosen must not run.
    Expr condition;
    bool is_first_arm = true;
    return ir::map_operands(expr, [&](const Expr& operand) {
      if (!condition) return condition = realize(operand, scope);
      Scope arm = scope;
      arm.predicates.push_back(is_first_arm && !expr.is(Op::logical_or) ? condition : ir::negation(condition));
      is_first_arm = false;
      return realize(operand, arm);
    });
  }

  /// Whether the statement is in that loop of the owner, or was written in it and has been given an iname of its own.
  bool shares_loop(const ir::Statement& statement, Symbol iname) const {
    return contains(statement.loops.inames, iname) || any_of(owner_.loops.origin, [&](const ir::Origin& own) {
             return own.value.mentions(iname) &&
                    any_of(statement.loops.origin, [&](const ir::Origin& other) { return other.loop == own.loop; });
           });
  }

  /// Whether a statement in the loop writes something that the reduction reads.
  bool is_rewritten_in(Symbol iname, const Expr& reduction) const {
    const Symbols read = analysis::variables_read(kernel_, {.value = reduction});
    return any_of(kernel_.statements, [&](const ir::Statement& statement) {
      return shares_loop(statement, iname) && contains_any(read, analysis::variables_written(statement));
    });
  }

  /// Whether the loop fills a stage that the reduction reads, or writes something that such a stage was filled from.
  bool is_staged_data_rewritten_in(Symbol iname, const Expr& reduction) const {
    Symbols read = analysis::variables_read(kernel_, {.value = reduction});
    for (std::size_t at = 0; at < read.size(); ++at) {
      for (const ir::Statement& fill : kernel_.statements) {
        if (fill.duty != ir::Duty::fill || !contains(analysis::variables_written(fill), read[at])) continue;
        if (contains(fill.loops.inames, iname) || is_rewritten_in(iname, fill.value)) return true;
        add_each_unique(read, analysis::variables_read(kernel_, fill));
      }
    }
    return false;
  }

  /// Work-items that each need the result compute it once, together.
  Scope sharing_axes(Scope scope, const Expr& reduction) const {
    for (const Symbol iname : Symbols(scope.loops.inames)) {
      const ir::Tag tag = kernel_.tag_of(iname);
      const auto is_on_axis = [&](Symbol other) { return kernel_.tag_of(other) == tag; };
      if (!tag.is_hardware() || !any_of(reduction_inames(reduction), is_on_axis)) continue;
      const Expr all = ir::conjunction(scope.predicates);
      if (ir::mentions(reduction, iname) || ir::mentions(all, iname)) continue;
      if (!is_rewritten_in(iname, reduction) && !is_rewritten_in(iname, all)) scope = leaving(scope, iname);
    }
    return scope;
  }

  Exprs try_scan(const Scope& scope, const Expr& expr, const Fold& reduction) {
    std::string why_not = "its range depends on no loop around it";
    Symbols sweeps = common(scope.loops.inames, reduction.loops.domain.gist(scope.loops.domain).symbols());
    if (options_.scan_iname) sweeps = common(scope.loops.inames, {options_.scan_iname});
    std::ranges::reverse(sweeps);
    for (const Symbol sweep : sweeps) {
      if (any_of(expr->operands, [&](const Expr& operand) { return ir::mentions(operand, sweep); })) {
        why_not = fmt::format("its operand depends on '{}'", sweep);
      } else if (analysis::changes_between_iterations(kernel_, owner_.name, expr, sweep) ||
                 is_staged_data_rewritten_in(sweep, expr)) {
        why_not = fmt::format("the loop '{}' writes what it reads", sweep);
      } else if (Exprs results = scan(emitter_, scope, reduction, sweep, why_not); !results.empty()) {
        return results;
      }
    }
    if (options_.scan != ReductionOptions::Scan::force) return {};
    throw error(expr->span, "the reduction over {} cannot be made a scan: {}", quote_each(expr->loops->inames),
                why_not);
  }

  Exprs results_of(const Expr& expr, const Scope& scope) {
    if (const Symbols entered = common(expr->loops->inames, scope.loops.inames); !entered.empty()) {
      throw error(expr->span, "this reduces over {}, but stands inside that loop already", quote_each(entered))
          .help("give the reduction an iname of its own");
    }
    ++count_;
    const Monoid monoid = monoid_of(kernel_, expr);
    const auto operands = [&](const Scope& inside) {
      Exprs values = expr->operands.size() < monoid.results ? results_of(expr[0], inside) : Exprs();
      while (values.size() < monoid.operands.size()) values.push_back(realize(monoid.operands[values.size()], inside));
      return values;
    };
    ir::Loops loops = *expr->loops;
    // The outer half of a split reduction has no written loop, yet what is computed inside it differs each time.
    if (loops.origin.empty()) loops = ir::Loops::as_written(loops.inames, loops.domain);
    // Its place among the blocks of the text says nothing here: a reduction is inside its statement's loops.
    for (ir::Origin& origin : loops.origin) origin.depth = std::max(origin.depth, ir::Origin::unblocked);
    const Fold reduction{monoid,    loops, operands, reduction_inames(expr), options_.by_hand || !monoid.is_commutative,
                         expr->span};
    Exprs results = options_.scan == ReductionOptions::Scan::never ? Exprs() : try_scan(scope, expr, reduction);
    if (results.empty()) results = fold(emitter_, sharing_axes(scope, expr), reduction);
    results.resize(monoid.results);
    return results;
  }

  ir::KernelData& kernel_;
  Emitter emitter_;
  const ir::Statement& owner_;
  const ReductionOptions& options_;
  int count_ = 0;
};

}  // namespace

int realize_reductions(ir::KernelData& kernel, const ReductionOptions& options,
                       FunctionRef<bool(const ir::Statement&)> is_chosen) {
  std::optional<Realization> realization;
  ir::Table<ir::Statement> statements;
  int count = 0;
  for (const ir::Statement& given : kernel.statements) {
    ir::Statement statement = ir::expand_rules(given, kernel.rules);
    if (!ir::holds(statement, Kind::reduce) || !is_chosen(given)) {
      statements.put(given);
      continue;
    }
    analysis::pin_counts(kernel, statement);
    if (!realization) realization.emplace(kernel, options.has_warps);
    Realizer realizer(*realization, statement, options);
    for (ir::Statement& realized : realizer.run()) statements.put(std::move(realized));
    count += realizer.count();
  }
  if (count > 0) kernel.statements = std::move(statements);
  return count;
}

}  // namespace loopwright::lower
