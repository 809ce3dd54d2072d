#include "loopwright/ir/expansion.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/stack.hpp"

namespace loopwright::ir {
namespace {

/// The nodes of an expansion: for each parameter how often its argument occurs, and last, how many others there are.
using Size = std::vector<double>;

/// An invocation and an unused argument leave no node, but take as long to expand, so they count too.
class Measurer {
 public:
  explicit Measurer(const Table<Rule>& rules) : rules_(rules) {}

  /// `others` are the nodes that share the limit with it.
  Size measure(const Expr& expr, const Symbols& parameters, double others = 0) {
    Size size(parameters.size() + 1);
    size.back() = others;
    add(expr, parameters, 1, size);
    if (std::accumulate(size.begin(), size.end(), 0.0) <= most_nodes) return size;
    throw error(expr->span, "with its rules expanded, the kernel has more than {} operations", most_nodes)
        .help("assign the values that it uses several times to temporaries");
  }

 private:
  const Size& size_of(const Rule& rule) {
    const auto [entry, is_new] = sizes_.try_emplace(rule.name);
    Size& size = entry->second;
    if (is_new) size = with_ample_stack([&] { return measure(rule.body, rule.parameters); });
    if (size.empty()) throw error(rule.span, "the rule '{}' is defined by itself", rule.name);
    return size;
  }

  void add(const Expr& expr, const Symbols& parameters, double copies, Size& size) {
    const Size* rule = expr.is(Kind::invoke) ? &size_of(rules_.at(expr->symbol)) : nullptr;
    const auto slot = expr.is(Kind::name) ? std::ranges::find(parameters, expr->symbol) : parameters.end();
    size[static_cast<std::size_t>(slot - parameters.begin())] += copies * (1 + (rule != nullptr ? rule->back() : 0));
    std::size_t at = 0;
    for_each_operand(expr, [&](const Expr& operand) {
      add(operand, parameters, rule != nullptr ? copies * std::max(rule->at(at++), 1.0) : copies, size);
    });
  }

  const Table<Rule>& rules_;
  std::unordered_map<Symbol, Size> sizes_;  ///< empty while the rule is being measured
};

}  // namespace

void require_modest_expansion(const Exprs& exprs, const Table<Rule>& rules) {
  Measurer measurer(rules);
  double nodes = 0;
  for (const Expr& expr : exprs) {
    if (expr.holds(Kind::invoke)) nodes = measurer.measure(expr, {}, nodes).back();
  }
}

void require_modest_expansion(const KernelData& kernel) {
  if (kernel.rules.empty()) return;
  Exprs exprs;
  for (const Statement& statement : kernel.statements)
    for_each_expression(statement, [&](const Expr& expr) { exprs.push_back(expr); });
  require_modest_expansion(exprs, kernel.rules);
}

}  // namespace loopwright::ir
