// Gives statements, reductions and sub-arrays their `Loops`: inames in the written order, a domain and an origin.

#include <unordered_map>
#include <utility>

#include "creation/membership.hpp"
#include "loopwright/analysis/accesses.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::frontend {
namespace {

using ir::Expr;
using ir::Kind;

/// The loops around an expression. The body of a rule may have several places.
struct Place {
  Symbols always, sometimes;  ///< the second includes the first
  int depth = 0;
};

int depth_of(const ir::Loops& loops) { return loops.origin.empty() ? 0 : loops.origin.back().depth; }

bool bounds_a_reduction(const Expr& expr, Symbol name) {
  bool found = false;
  ir::visit(expr, [&](const Expr& node) { found |= node->loops && node->loops->domain.mentions(name); });
  return found;
}

class Nester {
 public:
  explicit Nester(Draft& draft) : draft_(draft), domains_(draft.domains), finder_(draft) {}

  void run() {
    const std::vector<Membership> memberships = find_memberships(draft_, finder_);
    draft_.kernel.inames = domains_.inames();
    nest_domains(memberships);
    std::vector<Symbols> nests;
    for (std::size_t at = 0; at < memberships.size(); ++at) {
      nest_statement(draft_.statements[at], memberships[at]);
      append(nests.emplace_back(memberships[at].inames), memberships[at].swept);
    }
    std::for_each(draft_.rule_order.rbegin(), draft_.rule_order.rend(), [&](Symbol rule) { nest_rule(rule); });
    draft_.kernel.idle_loops = domains_.idle(nests);
  }

 private:
  void nest_domains(const std::vector<Membership>& memberships) {
    std::unordered_map<Symbol, Symbols> loops_writing;
    for (std::size_t at = 0; at < memberships.size(); ++at) {
      for (const Symbol written : analysis::variables_written(draft_.statements[at].statement)) {
        Symbols& shared = loops_writing.try_emplace(written, memberships[at].inames).first->second;
        shared = common(shared, memberships[at].inames);
      }
    }
    domains_.nest_by_bounds(
        [&](Symbol bound) { return loops_writing.contains(bound) ? loops_writing.at(bound) : Symbols(); });
  }

  /// Appends loops that no block tells apart.
  void add_level(ir::Loops& loops, const Symbols& inames, int depth) const {
    for (const Symbol iname : domains_.sorted(inames)) {
      loops.inames.push_back(iname);
      loops.origin.push_back({iname, iname, draft_.options.domain_order_is_nesting ? depth++ : depth});
    }
  }

  int unblocked_depth(int outer) const {
    return std::max(ir::Origin::unblocked, draft_.options.domain_order_is_nesting ? outer + 1 : 0);
  }

  /// Those of `unblocked` that must be outside `block`: they bound it, or the condition of a `while` is in them.
  Symbols loops_around(const Symbols& block, const Symbols& unblocked) {
    if (domains_.is_endless(block[0])) return around_while_.try_emplace(block[0], unblocked).first->second;
    return filtered(unblocked, [&](Symbol outer) {
      return any_of(block, [&](Symbol inner) { return domains_.is_nested_in(inner, outer); });
    });
  }

  /// The loops of a statement's blocks, and then its others.
  ir::Loops written_loops(const DraftStatement& drafted, const Symbols& inames) {
    const ir::Statement& statement = drafted.statement;
    Symbols unblocked = inames;
    for (const Symbols& block : drafted.blocks) unblocked = without(std::move(unblocked), block);
    ir::Loops loops;
    for (const Symbols& block : drafted.blocks) {
      add_level(loops, loops_around(block, without(unblocked, loops.inames)), depth_of(loops) + 1);
      if (const Symbols again = common(block, loops.inames); !again.empty()) {
        throw error(statement.span, "the loop '{}' is both around a 'while' and inside it", again[0]);
      }
      add_level(loops, block, depth_of(loops) + 1);
    }
    const Symbols rest = without(unblocked, loops.inames);
    if (statement.exits && !rest.empty()) {
      throw error(statement.span, "this 'break' leaves '{}', but is also in the loop '{}'", statement.exits, rest[0])
          .help(fmt::format("put a 'for {}' block around the loop that it leaves", rest[0]));
    }
    add_level(loops, rest, unblocked_depth(depth_of(loops)));
    loops.domain = domains_.of_statement(inames);
    return loops;
  }

  void nest_statement(DraftStatement& drafted, const Membership& membership) {
    ir::Statement& statement = drafted.statement;
    statement.loops = written_loops(drafted, membership.inames);
    require_fixed_bounds(statement);
    if (!membership.swept.empty()) {
      const Place place{statement.loops.inames, statement.loops.inames, depth_of(statement.loops)};
      ir::map_expressions(statement, [&](const Expr& expr) { return with_loops(expr, place); });
    }
    drafted.id = statement.name;
    const LineOptions& options = drafted.options;
    statement.dependencies_are_final = options.dependencies_are_final;
    statement.groups = options.groups;
    statement.conflicts = options.conflicts;
    statement.priority = options.priority.value_or(0);
    statement.tags = options.tags;
    statement.atomicity = options.atomicity;
    draft_.kernel.statements.put(std::move(statement));
  }

  void require_fixed_bounds(const ir::Statement& statement) const {
    for (const Expr& target : statement.targets) {
      const Symbol written = ir::element_of(target)->symbol;
      for (const Symbol iname : statement.loops.inames) {
        if (!contains(domains_.domain_of(iname).parameters, written)) continue;
        throw error(target->span, "'{}' bounds the loop '{}', so it cannot be written inside that loop", written, iname)
            .help("give the inner loop a domain of its own, and write its bounds before it");
      }
    }
  }

  void nest_rule(Symbol name) {
    const Mentions& mentions = finder_.of_rule(name);
    if (mentions.swept.empty()) return;
    ir::Rule rule = draft_.kernel.rules.at(name);
    Place place = places_[name];
    for (Symbols* inames : {&place.always, &place.sometimes}) {
      add_each_unique(*inames, mentions.inames);
      domains_.add_parents(*inames);
    }
    const Expr body = with_loops(rule.body, place);
    // A parameter must not capture the name in a domain that it happens to share.
    ir::Substitution apart;
    for (Symbol& parameter : rule.parameters) {
      if (!bounds_a_reduction(body, parameter)) continue;
      const Symbol written = std::exchange(parameter, draft_.names.fresh(parameter));
      apart.emplace(written, ir::name(parameter));
    }
    rule.body = apart.empty() ? body : with_loops(ir::substitute(rule.body, apart), place);
    draft_.kernel.rules.put(std::move(rule));
  }

  void note_use(Symbol rule, const Place& place) {
    const auto [entry, is_first] = places_.try_emplace(rule, place);
    if (is_first) return;
    Place& known = entry->second;
    known.always = common(known.always, place.always);
    add_each_unique(known.sometimes, place.sometimes);
    known.depth = std::max(known.depth, place.depth);
  }

  Expr with_loops(const Expr& expr, const Place& place) {
    if (expr.is(Kind::invoke)) note_use(expr->symbol, place);
    if (!expr->loops) return ir::map_operands(expr, [&](const Expr& operand) { return with_loops(operand, place); });

    const Symbols& inames = expr->loops->inames;
    ir::Loops loops{.domain = inner_domain(expr, place)};
    add_level(loops, inames, unblocked_depth(place.depth));
    // A sub-array's axes are in the order listed.
    if (expr.is(Kind::sub_array)) loops.inames = inames;
    Place inside{place.always, place.sometimes, std::max(place.depth, depth_of(loops))};
    append(inside.always, inames);
    append(inside.sometimes, inames);
    return ir::with_loops(ir::map_operands(expr, [&](const Expr& operand) { return with_loops(operand, inside); }),
                          std::move(loops));
  }

  poly::Set inner_domain(const Expr& expr, const Place& place) {
    const Symbols& inames = expr->loops->inames;
    if (const Symbols again = common(inames, place.sometimes); !again.empty()) {
      const bool may_compare = expr->symbol == "min" || expr->symbol == "max";
      throw error(expr->span, "this {} runs over '{}', but is inside that loop already",
                  expr.is(Kind::reduce) ? "reduction" : "sub-array", again[0])
          .help(may_compare ? fmt::format("{}imum(a, b) compares two values", expr->symbol)
                            : "give it an iname of its own");
    }
    if (place.sometimes.size() > place.always.size()) {
      const Symbols bounding =
          common(domains_.of_inner(inames, place.sometimes).symbols(), without(place.sometimes, place.always));
      if (!bounding.empty()) {
        throw error(expr->span, "'{}' bounds this reduction, but only some uses of its rule are in that loop",
                    bounding[0])
            .help("define a rule for each kind of use");
      }
    }
    return domains_.of_inner(inames, place.always);
  }

  Draft& draft_;
  Domains& domains_;
  MentionFinder finder_;
  std::unordered_map<Symbol, Place> places_;          ///< of the rules
  std::unordered_map<Symbol, Symbols> around_while_;  ///< the loops that a `while`'s head is in and no block names
};

}  // namespace

void nest_statements(Draft& draft) { Nester(draft).run(); }

}  // namespace loopwright::frontend
