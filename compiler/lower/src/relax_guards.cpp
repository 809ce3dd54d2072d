#include "relax_guards.hpp"

#include <unordered_map>

#include "loopwright/analysis/accesses.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/poly/bounds.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::lower {
namespace {

using analysis::Access;
using ir::Op;
using poly::Set;

/// Whether it can be evaluated on any bits without a trap or a side effect.
bool is_total(const ir::Expr& value) {
  bool total = true;
  ir::visit(value, [&](const ir::Expr& node) {
    const bool divides = node.is(Op::floor_divide) || node.is(Op::modulo) || node.is(Op::truncating_divide) ||
                         node.is(Op::truncating_modulo);
    total =
        total && !node.is(ir::Kind::call) && !node.is(Op::power) && (!divides || node[1].as_integer().value_or(0) > 0);
  });
  return total;
}

bool stays_in_bounds(const ir::KernelData& kernel, const Access& access, const Set& points) {
  const ir::Variable& variable = kernel.variables.at(access.variable());
  if (variable.space == ir::AddressSpace::global || variable.base_storage || !access.is_affine()) return false;
  for (std::size_t axis = 0; axis < variable.axes.size(); ++axis) {
    const std::optional<std::int64_t> extent = ir::evaluate(variable.axes[axis].extent, {});
    if (!extent || variable.axes[axis].base || !poly::below(*access.subscripts[axis], *extent).includes(points))
      return false;
  }
  return true;
}

class Relaxer {
 public:
  explicit Relaxer(ir::KernelData& kernel) : kernel_(kernel), before_(kernel) {
    for (const ir::Statement& statement : before_.statements) {
      for (const Symbol variable : analysis::variables_written(statement)) writers_[variable].push_back(&statement);
      for (const Symbol variable : analysis::variables_read(before_, statement))
        readers_[variable].push_back(&statement);
    }
  }

  bool run() {
    bool changed = false;
    for (const ir::Statement& statement : before_.statements) {
      if (!is_candidate(statement)) continue;
      const Set wider = widened(statement);
      if (wider == statement.loops.domain) continue;
      const auto is_safe = [&](const Access& access) {
        return stays_in_bounds(before_, access, wider) && is_unshared(access);
      };
      if (!all_of(analysis::accesses_of(before_, statement), is_safe)) continue;
      kernel_.statements.edit(statement.name, [&](ir::Statement& relaxed) { relaxed.loops.domain = wider; });
      changed = true;
    }
    return changed;
  }

 private:
  bool is_tile_iname(Symbol iname) const {
    const ir::Tag tag = before_.tag_of(iname);
    return tag.is_interleaved() || tag.kind == ir::Tag::Kind::unroll || tag.kind == ir::Tag::Kind::local;
  }

  bool is_candidate(const ir::Statement& statement) {
    if (statement.kind != ir::StatementKind::assignment || statement.targets.size() != 1 ||
        !statement.predicates.empty())
      return false;
    const ir::Variable& target = before_.variables.at(ir::element_of(statement.targets[0])->symbol);
    const bool is_sole_fill =
        statement.duty == ir::Duty::fill && !statement.serves && writers_[target.name].size() == 1;
    return target.space == ir::AddressSpace::private_memory && (target.is_accumulator || is_sole_fill) &&
           !target.axes.empty() && statement.loops.domain.pieces().size() == 1 && is_total(statement.value);
  }

  /// Extra reads of local memory must fall between the same barriers as the others, as those of a stage do.
  bool is_unshared(const Access& access) {
    const std::vector<const ir::Statement*>& writers = writers_[access.variable()];
    return before_.variables.at(access.variable()).space == ir::AddressSpace::private_memory ||
           (writers.size() == 1 && writers[0]->duty == ir::Duty::fill);
  }

  /// An accumulator may take extra updates only where nothing reads its result.
  bool is_unread_beyond(const ir::Statement& statement, const poly::Constraint& constraint) {
    const Symbol target = ir::element_of(statement.targets[0])->symbol;
    if (!before_.variables.at(target).is_accumulator) return true;
    const Symbols inames = common(constraint.value.symbols(), statement.loops.inames);
    return all_of(writers_[target],
                  [&](const ir::Statement* writer) { return without(inames, writer->loops.inames).empty(); }) &&
           all_of(readers_[target], [&](const ir::Statement* reader) {
             return contains(writers_[target], reader) || Set(constraint).includes(reader->loops.domain);
           });
  }

  Set widened(const ir::Statement& statement) {
    const Set& domain = statement.loops.domain;
    const poly::Conjunction& constraints = domain.pieces()[0];
    const auto is_data = [&](Symbol name) { return before_.is_data(name); };
    if (any_of(domain.symbols(), is_data)) return domain;
    const Symbols tile = filtered(statement.loops.inames, [&](Symbol iname) {
      return is_tile_iname(iname) && poly::plain_range(constraints, iname).is_finite();
    });
    const poly::Conjunction kept = filtered(constraints, [&](const poly::Constraint& constraint) {
      const Symbols names = constraint.value.symbols();
      return names.size() < 2 || common(names, tile).empty() || !is_unread_beyond(statement, constraint);
    });
    return kept.size() == constraints.size() ? domain : Set(kept) & domain.shadow(tile);
  }

  ir::KernelData& kernel_;
  const ir::KernelData before_;
  std::unordered_map<Symbol, std::vector<const ir::Statement*>> writers_, readers_;
};

}  // namespace

bool relax_guards(ir::KernelData& kernel) { return Relaxer(kernel).run(); }

}  // namespace loopwright::lower
