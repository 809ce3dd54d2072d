// Rules that each use another twice stand for an expression that doubles with each rule. Nothing could compile that,
// so it is refused before any step expands it.

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "creation/draft.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::frontend {
namespace {

constexpr double most_nodes = 1 << 22;

/// The nodes of an expansion: for each parameter how often its argument occurs, and last, how many others there are.
using Size = std::vector<double>;

class Measurer {
 public:
  void add_rule(const ir::Rule& rule) { sizes_[rule.name] = require_small(rule.body, rule.parameters); }

  Size require_small(const ir::Expr& expr, const Symbols& parameters) const {
    Size size(parameters.size() + 1);
    add(expr, parameters, 1, size);
    if (std::accumulate(size.begin(), size.end(), 0.0) <= most_nodes) return size;
    throw error(expr->span, "with its rules expanded, this expression has more than {} operations", most_nodes)
        .help("assign the values that it uses several times to temporaries");
  }

 private:
  void add(const ir::Expr& expr, const Symbols& parameters, double copies, Size& size) const {
    const Size* rule = expr.is(ir::Kind::invoke) ? &sizes_.at(expr->symbol) : nullptr;
    const auto slot = expr.is(ir::Kind::name) ? std::ranges::find(parameters, expr->symbol) : parameters.end();
    size[static_cast<std::size_t>(slot - parameters.begin())] += copies * (rule != nullptr ? rule->back() : 1);
    std::size_t at = 0;
    ir::for_each_operand(expr, [&](const ir::Expr& operand) {
      add(operand, parameters, rule != nullptr ? copies * (*rule)[at++] : copies, size);
    });
  }

  std::unordered_map<Symbol, Size> sizes_;
};

}  // namespace

void limit_rule_sizes(const Draft& draft) {
  if (draft.rule_order.empty()) return;
  Measurer measurer;
  for (const Symbol rule : draft.rule_order) measurer.add_rule(draft.kernel.rules.at(rule));
  for (const DraftStatement& drafted : draft.statements) {
    ir::for_each_expression(drafted.statement, [&](const ir::Expr& expr) { measurer.require_small(expr, {}); });
  }
}

}  // namespace loopwright::frontend
