#include "edit/history.hpp"

#include <algorithm>

#include "loopwright/analysis/accesses.hpp"
#include "loopwright/frontend/syntax.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::frontend {
namespace {

using ir::Expr;
using ir::Kind;

bool are_same_names(const Symbols& one, const Symbols& other) { return std::ranges::is_permutation(one, other); }

bool has_part_in_stage(const ir::Statement& statement) {
  return statement.duty != ir::Duty::written || statement.serves || ir::holds(statement, Kind::staged);
}

bool reads_alike(const ir::Statement& one, const ir::Statement& other) {
  const auto syntax_of = [](const ir::Statement& statement) {
    ir::Exprs parts;
    ir::for_each_expression(statement, [&](const Expr& expr) { parts.push_back(as_syntax(expr)); });
    return parts;
  };
  return one.kind == other.kind && one.targets.size() == other.targets.size() && syntax_of(one) == syntax_of(other);
}

/// Makes the kernel as it stands the one that later steps are checked against.
void take_as_written(ir::KernelData& kernel) {
  const auto as_written = [](const ir::Loops& loops) {
    return ir::Loops::as_written(loops.inames, loops.domain, ir::Origin::unblocked);
  };
  ir::rewrite(kernel, [&](const Expr& node) {
    if (node.is(Kind::staged)) return node[0];
    return node->loops ? ir::with_loops(node, as_written(*node->loops)) : node;
  });
  for (const Symbol id : kernel.statements.names()) {
    kernel.statements.edit(id, [&](ir::Statement& statement) {
      statement.loops = as_written(statement.loops);
      statement.duty = ir::Duty::written;
      statement.part_of = {};
      statement.serves = {};
    });
  }
  kernel.written_priorities = map_to_vector(kernel.priorities, [](const ir::Priority& each) { return each.inames; });
}

class History {
 public:
  History(const ir::KernelData& before, const std::unordered_set<Symbol>& redeclared)
      : before_(before), redeclared_(redeclared) {
    const auto note = [&](const Expr& mark) { staged_.insert(ir::element_of(mark)->symbol); };
    for (const ir::Statement& statement : before.statements) ir::visit(statement, Kind::staged, note);
  }

  /// Returns whether the kernel's stages still hold.
  bool carry(const ir::KernelData& after, ir::Statement& statement) const {
    const ir::Statement* old = before_.statements.find(statement.name);
    if (old == nullptr || !are_same_names(old->loops.inames, statement.loops.inames)) {
      borrow_origin(statement.loops);
      return (old == nullptr || !has_part_in_stage(*old)) && !touches_stage(after, statement);
    }
    statement.loops = carried(old->loops, statement.loops);
    statement.moved_by = old->moved_by;
    statement.part_of = old->part_of;
    if (!reads_alike(*old, statement) || has_redeclared_loops(*old)) {
      carry_inner_loops(*old, statement);
      return !has_part_in_stage(*old) && !touches_stage(after, statement);
    }
    ir::Exprs marked;
    ir::for_each_expression(*old, [&](const Expr& expr) { marked.push_back(expr); });
    if (has_part_in_stage(*old) || ir::holds(*old, Kind::reduce)) {
      auto next = marked.begin();
      ir::map_expressions(statement, [&](const Expr&) { return *next++; });
    }
    statement.duty = old->duty;
    statement.serves = old->serves;
    statement.span = old->span;
    return true;
  }

 private:
  bool is_redeclared(const ir::Loops& loops) const {
    return any_of(loops.inames, [&](Symbol iname) { return redeclared_.contains(iname); });
  }

  bool has_redeclared_loops(const ir::Statement& statement) const {
    bool found = is_redeclared(statement.loops);
    ir::visit(statement, [&](const Expr& node) { found |= node->loops && is_redeclared(*node->loops); });
    return found;
  }

  bool touches_stage(const ir::KernelData& after, const ir::Statement& statement) const {
    const auto is_staged = [&](Symbol variable) { return staged_.contains(variable); };
    return !staged_.empty() && (any_of(analysis::variables_read(after, statement), is_staged) ||
                                any_of(analysis::variables_written(statement), is_staged));
  }

  ir::Loops carried(ir::Loops old, const ir::Loops& read) const {
    if (is_redeclared(old)) old.domain = read.domain;
    return old;
  }

  void carry_inner_loops(const ir::Statement& old, ir::Statement& statement) const {
    std::vector<const ir::Loops*> known;
    ir::visit(old, Kind::reduce, [&](const Expr& node) { known.push_back(node->loops.get()); });
    ir::rewrite(statement, [&](const Expr& node) {
      if (!node.is(Kind::reduce)) return node;
      for (const ir::Loops* loops : known) {
        if (loops->inames == node->loops->inames) return ir::with_loops(node, carried(*loops, *node->loops));
      }
      return node;
    });
  }

  /// A new statement in the inames that steps have made is in the written loops that they stand for.
  void borrow_origin(ir::Loops& loops) const {
    std::vector<ir::Origin> origin;
    Symbols covered;
    for (const ir::Statement& other : before_.statements) {
      if (covered.size() == loops.inames.size()) break;
      if (!contains_any(other.loops.inames, loops.inames)) continue;
      const Symbols before = covered;
      for (const ir::Origin& written : other.loops.origin) {
        const Symbols inames = common(written.value.symbols(), other.loops.inames);
        if (inames.empty() || !contains_all(loops.inames, inames) || contains_any(before, inames)) continue;
        origin.push_back(written);
        add_each_unique(covered, inames);
      }
    }
    for (ir::Origin own : loops.origin) {
      if (contains(covered, own.value.as_symbol())) continue;
      own.loop = ir::first_free_name(own.loop.str(), [&](Symbol name) {
        return any_of(origin, [&](const ir::Origin& other) { return other.loop == name; });
      });
      origin.push_back(own);
    }
    std::ranges::stable_sort(origin, {}, &ir::Origin::depth);
    loops.origin = std::move(origin);
  }

  const ir::KernelData& before_;
  const std::unordered_set<Symbol>& redeclared_;
  std::unordered_set<Symbol> staged_;  ///< the temporaries that hold moved data
};

}  // namespace

void carry_history(const ir::KernelData& before, ir::KernelData& after, const Symbols& read_anew,
                   const std::unordered_set<Symbol>& redeclared) {
  const History history(before, redeclared);
  bool stages_hold = all_of(before.statements, [&](const ir::Statement& statement) {
    return after.statements.contains(statement.name) || !has_part_in_stage(statement);
  });
  for (const Symbol id : read_anew) {
    ir::Statement statement = after.statements.at(id);
    stages_hold = history.carry(after, statement) && stages_hold;
    after.statements.put(std::move(statement));
  }
  if (!stages_hold) take_as_written(after);
}

}  // namespace loopwright::frontend
