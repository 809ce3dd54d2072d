// Most temporaries are right by their place in the loop nest alone, which takes no integer sets to see.

#include <algorithm>

#include "checks/schedule.hpp"
#include "common/same_iteration.hpp"
#include "loopwright/analysis/possible_writes.hpp"
#include "loopwright/ir/traverse.hpp"

namespace loopwright::lower {
namespace {

using analysis::Axes;
using Site = analysis::Events::Site;

/// Whether the two share one launch, the first stands before the second, and each of `inames` is on the hardware, a
/// loop that they share, or an axis of the temporary.
bool runs_in_step(const Schedule& schedule, std::size_t first, std::size_t second, const Symbols& inames,
                  Symbol temporary) {
  const analysis::LoopNest& nest = schedule.placement.nest;
  Symbols settled = schedule.expansion_of(temporary);
  for (std::size_t level = 0; level < nest.shared_depth(first, second); ++level) {
    settled.push_back(nest.nodes[nest.positions[first].path[level]].loop);
  }
  const auto is_settled = [&](Symbol iname) {
    return schedule.kernel.tag_of(iname).is_hardware() || contains(settled, iname);
  };
  return nest.positions[first].node < nest.positions[second].node && all_of(inames, is_settled) &&
         contains_all(inames, settled) &&
         schedule.placement.seats[first].launch == schedule.placement.seats[second].launch;
}

/// `<> t = ...`, read later in the same iteration.
bool is_read_where_defined(const Schedule& schedule, const Site& write, const Site& read) {
  const ir::Statement& writer = schedule.kernel.statements[write.first];
  const ir::Statement& reader = schedule.kernel.statements[read.first];
  const analysis::LoopNest& written = schedule.events.written();
  const auto still_holds = [&](const ir::Expr& condition) {
    return contains(reader.predicates, condition) &&
           analysis::steady_depth(schedule.events, condition, write.first, read.first);
  };
  return reader.duty == ir::Duty::written && shares_iterations(reader.loops, writer.loops) &&
         all_of(writer.predicates, still_holds) &&
         written.shared_depth(write.first, read.first) == writer.loops.origin.size() &&
         written.positions[write.first].node < written.positions[read.first].node &&
         runs_in_step(schedule, write.first, read.first, writer.loops.inames, write.second->variable()) &&
         write.second->where.includes(read.second->where);
}

/// A use inside the key loops of its fill, which shares no other loop with it and leaves no part in another copy.
bool is_read_where_filled(const Schedule& schedule, const Site& write, const Site& read) {
  const ir::Expr& fill = write.second->stage;
  const ir::Expr& use = read.second->stage;
  if (!use || use->symbol != fill->symbol ||
      !std::equal(fill->operands.begin() + 1, fill->operands.end(), use->operands.begin() + 1)) {
    return false;
  }
  Symbols key;
  for (std::size_t at = 1; at < fill->operands.size(); ++at) add_each_unique(key, ir::free_names(fill[at]));
  key = common(std::move(key), write.second->loops.inames);
  // A loop that counts through both the key and the elements fills only part of a tile in each iteration.
  const ir::Exprs& subscripts = write.second->element->operands;
  const std::size_t rank = subscripts.size() - schedule.expansion_of(write.second->variable()).size();
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (!common(ir::free_names(subscripts[axis]), key).empty()) return false;
  }
  const Axes copies = analysis::copy_axes(schedule.kernel.variables.at(write.second->variable()).space);
  const auto stays_in_copy = [&](Symbol iname) {
    const ir::Tag tag = schedule.kernel.tag_of(iname);
    return !tag.is_hardware() || copies[analysis::axis_of(tag)] == contains(key, iname);
  };
  return all_of(write.second->loops.inames, stays_in_copy) &&
         runs_in_step(schedule, write.first, read.first, key, write.second->variable());
}

bool is_short_lived(const Schedule& schedule, const ir::Variable& temporary) {
  if (temporary.base_storage || temporary.initializer) return false;
  if (temporary.is_accumulator) return true;
  const std::vector<Site>& sites = schedule.events.sites(temporary.name);
  const std::vector<Site> writes = filtered(sites, [](const Site& site) { return site.second->is_write; });
  if (writes.size() != 1 || writes[0].second->field) return false;
  const ir::Duty duty = schedule.kernel.statements[writes[0].first].duty;
  const bool is_filled = duty == ir::Duty::fill && writes[0].second->stage;
  const bool is_scalar = duty == ir::Duty::written && temporary.space == ir::AddressSpace::private_memory &&
                         temporary.axes.size() == schedule.expansion_of(temporary.name).size();
  return (is_filled || is_scalar) && all_of(sites, [&](const Site& site) {
           return site.second->is_write ||
                  (is_filled ? is_read_where_filled : is_read_where_defined)(schedule, writes[0], site);
         });
}

}  // namespace

std::unordered_set<Symbol> find_short_lived(const Schedule& schedule) {
  std::unordered_set<Symbol> found;
  for (const ir::Variable& variable : schedule.kernel.variables) {
    if (variable.is_temporary() && is_short_lived(schedule, variable)) found.insert(variable.name);
  }
  return found;
}

}  // namespace loopwright::lower
