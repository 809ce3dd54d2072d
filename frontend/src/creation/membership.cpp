// A statement is in the loops of its blocks and options, and in those that it mentions. One that is in no block also
// joins the loops in which a variable that it reads is overwritten.

#include "creation/membership.hpp"

#include <deque>
#include <map>
#include <utility>

#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::frontend {
namespace {

using ir::Expr;
using ir::Kind;
using Renaming = std::map<Symbol, Symbol>;

void rename(Symbols& inames, const Renaming& copies) {
  for (Symbol& iname : inames) {
    if (const auto copy = copies.find(iname); copy != copies.end()) iname = copy->second;
  }
}

Renaming declare_copies(Draft& draft, const DraftStatement& drafted) {
  Renaming copies;
  for (const LineOptions::Duplicate& duplicate : drafted.options.duplicates) {
    const Symbol iname = draft.domains.require(duplicate.iname);
    const Symbol copy = duplicate.copy ? require_identifier(duplicate.copy, "an iname") : draft.names.fresh(iname);
    if (draft.kernel.is_taken(copy) || draft.domains.has(copy)) {
      throw error(duplicate.copy.span(), "'{}' is taken, so it cannot name a copy of '{}'", copy, iname);
    }
    if (drafted.statement.exits) throw error(duplicate.iname.span(), "'while' and 'break' cannot have 'dup'");
    if (!copies.emplace(iname, copy).second) throw error(duplicate.iname.span(), "'{}' is duplicated twice", iname);
    draft.domains.add_copy(iname, copy, duplicate.iname.span());
  }
  return copies;
}

/// A rule that may depend on a duplicated iname is expanded, since other statements may share it.
void move_to_copies(const Draft& draft, DraftStatement& drafted, const MentionFinder& finder, const Renaming& copies) {
  const auto is_copied = [&](Symbol iname) { return copies.contains(iname); };
  ir::rewrite(drafted.statement, [&](const Expr& node) {
    if (!node.is(Kind::invoke)) return node;
    const Mentions& inside = finder.of_rule(node->symbol);
    return any_of(inside.inames, is_copied) || any_of(inside.swept, is_copied)
               ? ir::expand_rules(node, draft.kernel.rules)
               : node;
  });
  ir::rewrite(drafted.statement, [&](const Expr& node) {
    if (node.is(Kind::name) && is_copied(node->symbol)) return ir::name(copies.at(node->symbol)).at(node->span);
    if (!node->loops) return node;
    ir::Loops loops = *node->loops;
    rename(loops.inames, copies);
    return ir::with_loops(node, std::move(loops));
  });
  for (Symbols& block : drafted.blocks) rename(block, copies);
}

void require_stable_conditions(const ir::Statement& statement, const Mentions& tested) {
  for (const Expr& target : statement.targets) {
    const Symbol written = ir::element_of(target)->symbol;
    if (!tested.variables.contains(written)) continue;
    throw error(target->span, "this statement writes '{}', which its own condition reads", written)
        .help("each statement tests its conditions anew; assign the test to a temporary first, and use that");
  }
}

class Inference {
 public:
  Inference(Draft& draft, const MentionFinder& finder) : draft_(draft), finder_(finder) {}

  std::vector<Membership> run() {
    std::vector<Renaming> copies;
    for (const DraftStatement& drafted : draft_.statements) copies.push_back(declare_copies(draft_, drafted));
    for (std::size_t at = 0; at < copies.size(); ++at) add_statement(draft_.statements[at], copies[at]);
    for (const WhileLoop& loop : draft_.while_loops) {
      const DraftStatement& head = draft_.statements[loop.head];
      require_way_out(loop);
      facts_[loop.head].heads = &loop;
      facts_[loop.head].is_free = head.blocks.size() == 1 && !head.options.inames_are_final;
    }
    for (std::size_t at = 0; at < facts_.size(); ++at) enqueue(at);
    while (!pending_.empty()) {
      const std::size_t at = pending_.front();
      pending_.pop_front();
      facts_[at].is_pending = false;
      settle(at);
    }
    return map_to_vector(facts_, [](const Facts& facts) { return Membership{facts.own.inames, facts.own.swept}; });
  }

 private:
  struct Facts {
    Mentions own;
    Symbols in_targets, written;
    bool is_free = false;  ///< it joins the loops of what it reads
    bool is_pending = false;
    const WhileLoop* heads = nullptr;
  };

  void add_statement(DraftStatement& drafted, const Renaming& copies) {
    const ir::Statement& statement = drafted.statement;
    Facts facts{.is_free = drafted.blocks.empty() && !drafted.options.inames_are_final};
    for (const Expr& predicate : statement.predicates) finder_.add(predicate, facts.own);
    require_stable_conditions(statement, facts.own);

    Mentions targets;
    for (const Expr& target : statement.targets) {
      finder_.add(target, targets);
      facts.written.push_back(ir::element_of(target)->symbol);
      writers_[facts.written.back()].push_back(facts_.size());
    }
    facts.in_targets = targets.inames;
    add_reads(statement, facts.own);
    add_each_unique(facts.own.inames, targets.inames);
    add_each_unique(facts.own.swept, targets.swept);
    for (const Symbols& block : drafted.blocks) add_each_unique(facts.own.inames, block);
    for (const Text& iname : drafted.options.inames) add_unique(facts.own.inames, draft_.domains.require(iname));
    draft_.domains.add_parents(facts.own.inames);

    if (!copies.empty()) move_to_copies(draft_, drafted, finder_, copies);
    for (Symbols* inames : {&facts.own.inames, &facts.own.swept, &facts.in_targets}) rename(*inames, copies);
    facts_.push_back(std::move(facts));
  }

  void add_reads(const ir::Statement& statement, Mentions& found) const {
    const auto add = [&](const Expr& expr) { finder_.add(expr, found); };
    if (statement.value) add(statement.value);
    for (const ir::Binding& binding : statement.bindings) add(binding.value);
    for (const Expr& read : statement.reads) add(read);
    for (const Expr& target : statement.targets) {
      Mentions inside;
      ir::for_each_operand(ir::element_of(target), [&](const Expr& subscript) { finder_.add(subscript, inside); });
      found.variables.merge(inside.variables);
    }
  }

  void require_way_out(const WhileLoop& loop) const {
    const ir::Statement& head = draft_.statements[loop.head].statement;
    const auto is_tested = [&](Symbol variable) { return facts_[loop.head].own.variables.contains(variable); };
    for (std::size_t at = loop.head + 1; at <= loop.last; ++at) {
      if (draft_.statements[at].statement.exits == head.exits || any_of(facts_[at].written, is_tested)) return;
    }
    throw error(head.span, "'{}' could never end: it has no 'break', and writes nothing that its condition reads",
                head.span.text());
  }

  /// The loops in which all writers of `variable`, other than those inside `ignored`, overwrite it.
  Symbols overwriting_loops(Symbol variable, const WhileLoop* ignored) const {
    const auto writers = writers_.find(variable);
    if (writers == writers_.end()) return {};
    std::optional<Symbols> shared;
    for (const std::size_t at : writers->second) {
      if (ignored != nullptr && ignored->holds(at)) continue;
      const Symbols own = without(facts_[at].own.inames, facts_[at].in_targets);
      shared = shared ? common(*shared, own) : own;
      if (shared->empty()) break;
    }
    return filtered(shared.value_or(Symbols()), [&](Symbol iname) { return !draft_.domains.is_endless(iname); });
  }

  void enqueue(std::size_t at) {
    if (!std::exchange(facts_[at].is_pending, true)) pending_.push_back(at);
  }

  /// The result is a least fixed point, so it does not depend on the order of the hash tables.
  void settle(std::size_t at) {
    Facts& facts = facts_[at];
    if (facts.is_free) {
      for (const Symbol iname : facts.own.inames) finder_.add_bounds(iname, facts.own);
      for (const Symbol variable : facts.own.variables) {
        readers_[variable].insert(at);
        join_loops(at, without(overwriting_loops(variable, facts.heads), facts.own.swept));
      }
    }
    if (facts.heads == nullptr) return;
    for (std::size_t inner = at + 1; inner <= facts.heads->last; ++inner) join_loops(inner, facts.own.inames);
  }

  void join_loops(std::size_t at, const Symbols& inames) {
    Facts& facts = facts_[at];
    const std::size_t before = facts.own.inames.size();
    add_each_unique(facts.own.inames, inames);
    if (facts.own.inames.size() == before) return;
    draft_.domains.add_parents(facts.own.inames);
    enqueue(at);
    for (const Symbol variable : facts.written) {
      for (const std::size_t reader : readers_[variable]) enqueue(reader);
    }
  }

  Draft& draft_;
  const MentionFinder& finder_;
  std::vector<Facts> facts_;
  std::unordered_map<Symbol, std::vector<std::size_t>> writers_;
  std::unordered_map<Symbol, std::unordered_set<std::size_t>> readers_;
  std::deque<std::size_t> pending_;
};

}  // namespace

std::vector<Membership> find_memberships(Draft& draft, const MentionFinder& finder) {
  return Inference(draft, finder).run();
}

}  // namespace loopwright::frontend
