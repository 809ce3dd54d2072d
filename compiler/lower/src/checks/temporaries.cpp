// How much proof each temporary needs.

#include "checks/checks.hpp"
#include "checks/flow.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::lower {
namespace {

using Site = analysis::Events::Site;

void require_one_launch(const Schedule& schedule, const ir::Variable& accumulator) {
  const std::vector<Site>& sites = schedule.events.sites(accumulator.name);
  for (const auto& [statement, access] : sites) {
    if (schedule.placement.seats[statement].launch == schedule.placement.seats[sites[0].first].launch) continue;
    throw error(schedule.kernel.statements[statement].span, "a global barrier falls inside this reduction")
        .help("move the barrier, or the global precompute that adds it, out of the reduction's loops");
  }
}

/// Whether each read finds an element that its own group has written in the same iteration of the loops around both.
bool is_exchanged_at_once(const Schedule& schedule, const ir::Variable& lanes) {
  const std::vector<Event> events = schedule.events.of(lanes.name);
  return all_of(events, [&](const Event& read) {
    poly::Set unwritten = read.is_write ? poly::Set::nothing() : read.where;
    for (const Event& event : events) {
      if (!event.is_write || unwritten.is_empty()) continue;
      const Event write = event.copy("'");
      const poly::Set pairs =
          read.where & write.where & schedule.same_memory(write, read) & schedule.same_copy(write, read) &
          same_place(write, read, ~analysis::local_axes) &
          analysis::together(write.scheduled, read.scheduled, write.scheduled.shared_depth(read.scheduled));
      unwritten = unwritten - pairs.project_out(write.dimensions);
    }
    return unwritten.is_empty();
  });
}

/// The statements of a parallel scan mean nothing once a step has moved its loop or its lanes off the work-items.
void require_work_items(const Schedule& schedule, const ir::Variable& lanes) {
  const std::vector<Site>& sites = schedule.events.sites(lanes.name);
  const auto& [statement, access] = sites.front();
  const std::size_t rank = lanes.axes.size() - schedule.expansion_of(lanes.name).size();
  const auto is_other_lane = [first = access](const Site& site) { return site.second->element != first->element; };
  if (rank == 0 || !any_of(sites, is_other_lane)) return;
  const auto is_local = [&](Symbol iname) { return schedule.kernel.tag_of(iname).kind == ir::Tag::Kind::local; };
  const Symbols inames = common(ir::free_names(access->element[rank - 1]), access->loops.inames);
  if (lanes.space == ir::AddressSpace::local && all_of(inames, is_local)) return;
  if (any_of(inames, is_local) && is_exchanged_at_once(schedule, lanes)) return;
  throw error(schedule.kernel.statements[statement].span,
              "this scan was realized for work-items, which no longer share all of '{}' along {}", lanes.name,
              quote_each(inames))
      .help("split and tag the loops before realize_reduction, and leave this temporary local");
}

}  // namespace

bool check_temporaries(const Schedule& schedule) {
  bool has_parallel_meaning = false;
  for (const ir::Variable& variable : schedule.kernel.variables) {
    const std::vector<Site>& sites = schedule.events.sites(variable.name);
    if (!variable.is_temporary() || sites.empty()) continue;
    if (!any_of(sites, [](const Site& site) { return site.second->is_write; })) {
      if (variable.initializer) continue;
      throw error(sites[0].second->element->span, "the temporary '{}' is read, but no statement writes it",
                  variable.name)
          .or_at(variable.span)
          .help("assign it, give it an initializer, or declare it as an argument")
          .because(Cause::missing_definition);
    }
    if (variable.is_accumulator) {
      if (variable.space != ir::AddressSpace::global) require_one_launch(schedule, variable);
      if (variable.space == ir::AddressSpace::local || variable.placed_by) require_work_items(schedule, variable);
    } else if (!schedule.kernel.options.check_schedule) {
      continue;
    } else if (!schedule.short_lived.contains(variable.name)) {
      has_parallel_meaning |= check_flow(schedule, variable);
    } else if (sites[0].second->stage) {
      check_coverage(schedule, variable);
    }
  }
  return has_parallel_meaning;
}

}  // namespace loopwright::lower
