#include "loopwright/analysis/placement.hpp"

#include <algorithm>
#include <unordered_map>

#include "loopwright/analysis/grid.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/integers.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::analysis {
namespace {

/// Far more than any device runs, so that later passes can multiply a group's sizes freely.
void limit_work_items(const Placement::Launch& launch, const ir::Iname& added) {
  constexpr std::int64_t most = std::int64_t{1} << 30;
  std::int64_t count = 1;
  for (std::size_t axis = first_local_axis; axis < axis_count; ++axis)
    count = saturating_product(count, std::max<std::int64_t>(launch.sizes[axis].value_or(1), 1));
  if (count <= most) return;
  throw error(added.tagged_by.span, "with '{}' on {}, a group has more than {} work-items", added.name, added.tag, most)
      .or_at(added.span)
      .help("split the loop, and put its outer part on a group axis");
}

Axes own_axes(const Placement::Seat& seat) {
  Axes axes;
  for (std::size_t axis = 0; axis < axis_count; ++axis) axes[axis] = static_cast<bool>(seat.inames[axis]);
  return axes;
}

/// A launch is a run of statements with the same host loops and no global barrier among them.
void cut_into_launches(Placement& placement) {
  const LoopNest& nest = placement.nest;
  const auto& statements = placement.kernel.statements;
  for (std::size_t at = 0; at < statements.size(); ++at) {
    if (statements[at].kind != ir::StatementKind::global_barrier) continue;
    for (const std::size_t loop : nest.positions[at].path) placement.host_loops[loop] = true;
  }
  std::optional<std::size_t> open;  // the innermost host loop of the launch that can still grow
  for (std::size_t node = 1; node < nest.nodes.size(); ++node) {
    if (nest.nodes[node].loop) continue;
    const std::size_t statement = nest.nodes[node].statement;
    const std::vector<std::size_t>& path = nest.positions[statement].path;
    const auto depth = static_cast<std::size_t>(
        std::ranges::count_if(path, [&](std::size_t loop) { return placement.is_host_loop(loop); }));
    const std::size_t around = depth == 0 ? 0 : path[depth - 1];
    if (open != around) placement.launches.push_back({depth});
    placement.seats[statement].launch = placement.launches.size() - 1;
    open = statements[statement].kind == ir::StatementKind::global_barrier ? std::nullopt : std::optional(around);
  }
}

void seat_inames(Placement& placement) {
  const ir::KernelData& kernel = placement.kernel;
  const std::map<Symbol, HardwareRange> ranges = hardware_ranges(kernel);
  for (std::size_t at = 0; at < kernel.statements.size(); ++at) {
    const ir::Statement& statement = kernel.statements[at];
    Placement::Seat& seat = placement.seats[at];
    Placement::Launch& launch = placement.launches[seat.launch];
    for (const Symbol name : statement.loops.inames) {
      if (!kernel.tag_of(name).is_hardware() || statement.is_barrier()) continue;
      const ir::Iname& iname = kernel.inames.at(name);
      const std::size_t axis = axis_of(iname.tag);
      if (seat.inames[axis]) {
        throw error(iname.tagged_by.span, "'{}' and '{}' are both tagged {}, and one statement is in both",
                    seat.inames[axis], name, iname.tag)
            .or_at(statement.span)
            .note(statement.span, "this statement")
            .help("give one of them another axis, or join them into one loop");
      }
      seat.inames[axis] = name;
      const HardwareRange& range = ranges.at(name);
      std::optional<std::int64_t> size = range.size;
      if (local_axes[axis]) size = work_items_of(iname, range);
      if (size) size = (range.base + *size).constant();
      std::optional<std::int64_t>& longest = launch.sizes[axis];
      longest = !launch.axes[axis] ? size : (size && longest ? std::max(size, longest) : std::nullopt);
      launch.axes.set(axis);
      if (local_axes[axis]) limit_work_items(launch, iname);
    }
  }
}

/// A statement is repeated along an axis that it lacks only if someone needs its result in the copies there.
void repeat_where_needed(Placement& placement) {
  const ir::KernelData& kernel = placement.kernel;
  std::unordered_map<Symbol, std::vector<std::size_t>> writers;
  std::vector<std::size_t> pending;
  for (std::size_t at = 0; at < kernel.statements.size(); ++at) {
    for (const Symbol variable : variables_written(kernel.statements[at])) writers[variable].push_back(at);
    Placement::Seat& seat = placement.seats[at];
    if (kernel.statements[at].exits) seat.repeated = placement.launches[seat.launch].axes & ~own_axes(seat);
    pending.push_back(at);
  }
  std::unordered_map<Symbol, Axes> needed;
  while (!pending.empty()) {
    const std::size_t reader = pending.back();
    pending.pop_back();
    const Placement::Seat& seat = placement.seats[reader];
    for (const Access& access : placement.accesses[reader]) {
      // Every work-item may have to evaluate a loop's bounds, to reach the barriers in it.
      const Axes present = access.loops.domain.mentions(access.variable()) ? ~Axes() : own_axes(seat) | seat.repeated;
      Axes& axes = needed[access.variable()];
      if ((present & ~axes).none()) continue;
      axes |= present;
      for (const std::size_t writer : writers[access.variable()]) {
        Placement::Seat& written = placement.seats[writer];
        Axes more = axes & placement.launches[written.launch].axes & ~own_axes(written) & ~written.repeated;
        for (const Symbol target : variables_written(kernel.statements[writer])) {
          more &= copy_axes(kernel.variables.at(target).space);
        }
        written.repeated |= more;
        if (more.any()) pending.push_back(writer);
      }
    }
  }
}

/// The local axes on which the statement runs at some indices only, or computes with the index.
Axes directly_varying(const Placement& placement, std::size_t at) {
  const ir::Statement& statement = placement.kernel.statements[at];
  const Placement::Seat& seat = placement.seats[at];
  const Placement::Launch& launch = placement.launches[seat.launch];
  Symbols mentioned;
  ir::for_each_expression(statement, [&](const ir::Expr& expr) { add_each_unique(mentioned, ir::free_names(expr)); });
  Axes axes = launch.axes & local_axes & ~seat.repeated;
  for (std::size_t axis = 0; axis < axis_count; ++axis) {
    const Symbol iname = seat.inames[axis];
    if (!axes[axis] || !iname || contains(mentioned, iname)) continue;
    const poly::Set& domain = statement.loops.domain;
    axes[axis] = !domain.includes(domain.shadow({iname}) & poly::below(iname, *launch.sizes[axis]));
  }
  return axes;
}

}  // namespace

std::size_t axis_of(ir::Tag tag) {
  return static_cast<std::size_t>(tag.number) + (tag.kind == ir::Tag::Kind::local ? first_local_axis : 0);
}

Axes copy_axes(ir::AddressSpace space) {
  if (space == ir::AddressSpace::private_memory) return group_axes | local_axes;
  return space == ir::AddressSpace::local ? group_axes : Axes();
}

Placement::Placement(const ir::KernelData& kernel, LoopNest scheduled)
    : kernel(kernel), nest(std::move(scheduled)), host_loops(nest.nodes.size()), seats(kernel.statements.size()) {
  for (const ir::Statement& statement : kernel.statements) accesses.push_back(accesses_of(kernel, statement));
  cut_into_launches(*this);
  seat_inames(*this);
  repeat_where_needed(*this);
}

std::unordered_map<Symbol, Axes> varying_axes(const Placement& placement) {
  const ir::KernelData& kernel = placement.kernel;
  std::unordered_map<Symbol, Axes> varying, folded;
  std::vector<Axes> direct(kernel.statements.size());
  for (bool is_first = true, changed = true; changed; is_first = false) {
    changed = false;
    for (std::size_t node = 1; node < placement.nest.nodes.size(); ++node) {
      if (placement.nest.nodes[node].loop) continue;
      const std::size_t at = placement.nest.nodes[node].statement;
      if (is_first) direct[at] = directly_varying(placement, at);
      Axes axes = direct[at];
      for (const Access& access : placement.accesses[at]) {
        // An accumulator is read outside an axis that it was computed along only once it is the same all along it.
        const Axes left = folded[access.variable()] & ~own_axes(placement.seats[at]);
        axes |= varying[access.variable()] & ~left;
      }
      // What a loop computes depends on when it is left.
      for (const Symbol iname : kernel.statements[at].loops.inames) axes |= varying[iname];
      Symbols results = filtered(variables_written(kernel.statements[at]), [&](Symbol variable) {
        return kernel.variables.at(variable).space == ir::AddressSpace::private_memory;
      });
      if (kernel.statements[at].exits) results.push_back(kernel.statements[at].exits);
      for (const Symbol result : results) {
        changed = changed || (axes & ~varying[result]).any();
        varying[result] |= axes;
        const ir::Variable* variable = kernel.variables.find(result);
        if (variable != nullptr && variable->is_accumulator) folded[result] = own_axes(placement.seats[at]);
      }
    }
  }
  return varying;
}

}  // namespace loopwright::analysis
