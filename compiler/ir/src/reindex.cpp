#include "loopwright/ir/reindex.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "loopwright/support/stack.hpp"

namespace loopwright::ir {
namespace {

/// Puts `fresh` where the first of `old` stands in `names`, and drops `old`.
Symbols replace_names(const Symbols& names, const Symbols& old, const Symbols& fresh) {
  Symbols result;
  for (const Symbol name : names) {
    if (contains(old, name)) {
      add_each_unique(result, fresh);
    } else {
      add_unique(result, name);
    }
  }
  return result;
}

/// The rules that a statement invokes, to any depth.
void collect_rules(const Expr& expr, const Table<Rule>& rules, std::unordered_set<Symbol>& found) {
  visit(expr, Kind::invoke, [&](const Expr& node) {
    if (found.insert(node->symbol).second)
      with_ample_stack([&] { collect_rules(rules.at(node->symbol).body, rules, found); });
  });
}

void visit_nests(const Expr& expr, const Loops& around, FunctionRef<void(const Loops&)> visitor) {
  if (!expr.holds_loops()) return;
  const Loops nest = expr->loops ? around.around(*expr->loops) : Loops();
  if (expr->loops) visitor(nest);
  for_each_operand(expr, [&](const Expr& operand) { visit_nests(operand, expr->loops ? nest : around, visitor); });
}

/// An iname is signed and never wraps, and so must be the formula that takes its place.
Expr with_signed_sizes(const KernelData& kernel, const Expr& formula) {
  return rewrite(formula, Kind::name, [&](const Expr& name) {
    const Variable* size = kernel.variables.find(name->symbol);
    if (size == nullptr || !size->dtype) return name;
    if (size->dtype.size() < 4) return cast(DType::int32(), name);
    return size->dtype.is_unsigned() ? cast(DType::int64(), name) : name;
  });
}

class Reindexer {
 public:
  Reindexer(KernelData& kernel, const Reindexing& change) : kernel_(kernel), change_(change) {
    for (const auto& [iname, value] : change.values) {
      old_.push_back(iname);
      values_.emplace(iname, with_signed_sizes(kernel, to_expr(value)));
    }
    fresh_ = map_to_vector(change.inames, [](const Iname& iname) { return iname.name; });
  }

  int run(FunctionRef<bool(const Statement&)> is_chosen) {
    std::vector<const Statement*> chosen;
    const Table<Statement> statements = kernel_.statements;
    for (const Statement& statement : statements) {
      if (!uses_old(statement)) continue;
      if (is_chosen(statement)) {
        chosen.push_back(&statement);
        continue;
      }
      is_partial_ = true;
      for_each_expression(statement, [&](const Expr& expr) { collect_rules(expr, kernel_.rules, kept_rules_); });
    }
    for (const Iname& iname : change_.inames) {
      if (!kernel_.inames.contains(iname.name)) kernel_.inames.put(iname);
    }
    for (const Statement* statement : chosen) reindex(*statement);
    if (!is_partial_) retire_old_inames();
    update_priorities();
    return static_cast<int>(chosen.size());
  }

 private:
  bool has_old(const Symbols& inames) const { return contains_any(inames, old_); }

  bool uses_old(const Expr& expr) {
    if (!expr.holds_loops() && !expr.holds(Kind::invoke)) return false;
    bool found = false;
    visit(expr, [&](const Expr& node) {
      if (node->loops && has_old(node->loops->inames)) found = true;
      if (!node.is(Kind::invoke)) return;
      if (!rule_uses_old_.contains(node->symbol)) {
        const bool uses = with_ample_stack([&] { return uses_old(kernel_.rules.at(node->symbol).body); });
        rule_uses_old_.emplace(node->symbol, uses);
      }
      found = found || rule_uses_old_.at(node->symbol);
    });
    return found;
  }

  bool uses_old(const Statement& statement) {
    bool found = has_old(statement.loops.inames);
    for_each_expression(statement, [&](const Expr& expr) { found = found || uses_old(expr); });
    return found;
  }

  void reindex(Statement statement) {
    if (contains(old_, statement.exits)) {
      if (fresh_.size() != 1 || change_.values.at(statement.exits) != fresh_[0]) {
        throw error(change_.step.span, "{} is not possible, because a 'break' or 'while' ends the loop '{}'",
                    change_.step.description, statement.exits)
            .note(statement.span, "the loop ends here");
      }
      statement.exits = fresh_[0];
    }
    statement.loops = reindex(statement.loops, statement.span);
    map_expressions(statement, [&](const Expr& expr) { return reindex(expr, {}); });
    // A split of a whole loop reorders nothing by itself, so it takes no blame.
    const bool is_plain_split = !is_partial_ && old_.size() == 1 && fresh_.size() == 2;
    if (!is_plain_split) statement.moved_by = change_.step;
    kernel_.statements.put(std::move(statement));
  }

  Loops reindex(const Loops& loops, const Span& where) {
    if (!has_old(loops.inames)) return loops.substitute(change_.values);
    if (const Symbols missing = without(old_, loops.inames); !missing.empty()) {
      throw error(change_.step.span, "{} needs each statement and reduction to be in all of {} or in none",
                  change_.step.description, quote_each(old_))
          .note(where, fmt::format("this one is in {} but not in {}", quote_each(without(old_, missing)),
                                   quote_each(missing)));
    }
    // Statements of one domain share their set, and go on sharing it.
    const auto [entry, is_new] = domains_.try_emplace(loops.domain.identity(), loops.domain, loops.domain);
    if (is_new) entry->second.second = loops.domain.substitute(change_.values) & change_.constraints;
    Loops changed{replace_names(loops.inames, old_, fresh_), entry->second.second, loops.origin};
    for (Origin& origin : changed.origin) origin.value = origin.value.substitute(change_.values);
    return changed;
  }

  /// The inames of a sub-array are its axes, and no loops: only a new name or a shift leaves it what it was.
  void require_same_elements(const Expr& sub_array) const {
    const Symbols& swept = sub_array->loops->inames;
    if (!has_old(swept)) return;
    if (old_.size() == 1 && fresh_.size() == 1) {
      const poly::Affine shift = change_.values.at(old_[0]) - poly::Affine(fresh_[0]);
      if (!shift.mentions(fresh_[0]) && !contains_any(shift.symbols(), swept)) return;
    }
    throw error(change_.step.span, "{} is not possible, because {} is an axis of a sub-array", change_.step.description,
                quote_each(common(old_, swept)))
        .note(sub_array->span, "it is passed here")
        .help("transform the function's own loop, or inline the function first");
  }

  /// `hidden` are the parameters of the rule that `expr` is part of.
  Expr reindex(const Expr& expr, const Symbols& hidden) {
    return rewrite(expr, [&](const Expr& node) {
      if (node.is(Kind::name) && !contains(hidden, node->symbol)) {
        if (const auto found = values_.find(node->symbol); found != values_.end()) return found->second.at(node->span);
      }
      if (node.is(Kind::sub_array)) require_same_elements(node);
      if (node->loops) return with_loops(node, reindex(*node->loops, node->span));
      if (!node.is(Kind::invoke)) return node;
      Node invocation = *node;
      invocation.symbol = reindex_rule(node->symbol);
      return invocation.symbol == node->symbol ? node : Expr(std::move(invocation));
    });
  }

  Symbol reindex_rule(Symbol rule_name) {
    if (const auto found = rules_.find(rule_name); found != rules_.end()) return found->second;
    Rule rule = kernel_.rules.at(rule_name);
    const bool mentions_old = has_old(without(free_names(rule.body), rule.parameters));
    for (Symbol& parameter : rule.parameters) {
      const auto captures = [&](const auto& entry) { return entry.second.mentions(parameter); };
      if (!mentions_old || !any_of(change_.values, captures)) continue;
      const Symbol apart = kernel_.fresh_name(parameter.str());
      rule.body = substitute(rule.body, {{parameter, name(apart)}});
      parameter = apart;
    }
    const Expr body = with_ample_stack([&] { return reindex(rule.body, rule.parameters); });
    if (!body.is_same_node(rule.body)) {
      rule.body = body;
      if (kept_rules_.contains(rule_name)) rule.name = kernel_.fresh_name(rule_name.str());
      rules_.emplace(rule.name, rule.name);
      kernel_.rules.put(rule);
    }
    return rules_[rule_name] = rule.name;
  }

  void retire_old_inames() {
    for (const Symbol rule : kernel_.rules.names()) reindex_rule(rule);
    for (Loops& loops : kernel_.idle_loops) {
      const bool has_all = contains_all(loops.inames, old_);
      loops = has_all || !has_old(loops.inames)
                  ? reindex(loops, {})
                  : Loops::as_written(without(loops.inames, old_), loops.domain.project_out(old_));
    }
    for (const Symbol iname : without(old_, fresh_)) kernel_.inames.erase(iname);
  }

  void update_priorities() {
    std::vector<Priority> copies;
    for (Priority& priority : kernel_.priorities) {
      if (!has_old(priority.inames)) continue;
      if (is_partial_) copies.push_back(priority);
      priority.inames = replace_names(priority.inames, old_, fresh_);
    }
    append(kernel_.priorities, copies);
  }

  KernelData& kernel_;
  const Reindexing& change_;
  Symbols old_, fresh_;
  Substitution values_;
  bool is_partial_ = false;
  std::unordered_set<Symbol> kept_rules_;  ///< statements that are not chosen use these
  std::unordered_map<Symbol, bool> rule_uses_old_;
  std::unordered_map<Symbol, Symbol> rules_;
  std::unordered_map<const void*, std::pair<poly::Set, poly::Set>> domains_;  ///< before and after
};

}  // namespace

int reindex(KernelData& kernel, const Reindexing& change, FunctionRef<bool(const Statement&)> is_chosen) {
  return Reindexer(kernel, change).run(is_chosen);
}

int reindex(KernelData& kernel, const Reindexing& change) {
  return reindex(kernel, change, [](const Statement&) { return true; });
}

void for_each_nest(const KernelData& kernel, const Statement& statement, FunctionRef<void(const Loops&)> visitor) {
  visitor(statement.loops);
  for_each_expression(
      statement, [&](const Expr& expr) { visit_nests(expand_rules(expr, kernel.rules), statement.loops, visitor); });
}

poly::Set domain_of(const KernelData& kernel, const Symbols& inames, const Symbols& given) {
  std::vector<poly::Set> seen;
  poly::Set whole = poly::Set::nothing();
  const auto add = [&](const Loops& loops) {
    if (!contains_all(loops.inames, inames) || contains(seen, loops.domain)) return;
    seen.push_back(loops.domain);
    const auto is_other = [&](Symbol name) {
      return !contains(inames, name) && !contains(given, name) && !kernel.variables.contains(name);
    };
    const poly::Set part = loops.domain.project_out(filtered(loops.domain.symbols(), is_other));
    if (!whole.includes(part)) whole = part.includes(whole) ? part : whole | part;
  };
  for (const Statement& statement : kernel.statements) for_each_nest(kernel, statement, add);
  if (seen.empty()) std::ranges::for_each(kernel.idle_loops, add);
  if (!seen.empty() || inames.size() < 2) return whole;
  poly::Set product;
  for (const Symbol iname : inames) product = product & domain_of(kernel, {iname}, given);
  return product;
}

}  // namespace loopwright::ir
