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

/// The statements of a parallel scan mean nothing once its loop has left the work-items.
void require_work_items(const Schedule& schedule, const ir::Variable& lanes) {
  const auto& [statement, access] = schedule.events.sites(lanes.name).front();
  const auto is_local = [&](Symbol iname) { return schedule.kernel.tag_of(iname).kind == ir::Tag::Kind::local; };
  const std::size_t rank = lanes.axes.size() - schedule.expansion_of(lanes.name).size();
  if (rank == 0) return;  // the user has made a scalar local
  const Symbols inames = common(ir::free_names(access->element[rank - 1]), access->loops.inames);
  if (inames.empty() || any_of(inames, is_local)) return;
  throw error(schedule.kernel.statements[statement].span, "this scan was realized for work-items, but {} is on none",
              quote_each(inames))
      .help("tag the loops before realize_reduction");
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
      if (variable.space == ir::AddressSpace::local) require_work_items(schedule, variable);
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
