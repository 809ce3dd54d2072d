// A temporary has copies, and is reused, so what counts is that each read still sees the same write.
//
// A plain write starts an epoch of its element. Reads and updates (`t = t + x`) are members of each epoch that they may
// find. So is a write in a loop whose end comes from data, unless some read needs it as a start. The schedule must run
// each member after its epoch's start and in the same copy, start no further epoch in between, and keep the order of
// members that do not commute.

#include "checks/flow.hpp"

#include <algorithm>
#include <map>

#include "loopwright/analysis/possible_writes.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/function_ref.hpp"

namespace loopwright::lower {
namespace {

using analysis::Axes;
using analysis::Source;
using poly::Set;
using Site = analysis::Events::Site;

constexpr std::string_view start_mark = "'";
constexpr std::string_view other_mark = "\"";

/// From the symbols that stand for any written cell to the event's.
poly::Substitution at_cell_of(const Event& event, std::size_t rank) {
  poly::Substitution values;
  for (const poly::Affine& value : analysis::written_cell(event, rank))
    values.emplace(Symbol(fmt::format("#cell{}", values.size())), value);
  return values;
}

/// Over those symbols. With a reader's loops in it too, the projection would take isl far longer.
Set cells_written_by(const Event& write, std::size_t rank) {
  Set points = write.where;
  for (const auto& [coordinate, value] : at_cell_of(write, rank)) points = points & poly::equal(coordinate, value);
  return points.project_out(write.dimensions);
}

/// What a fill stores, in terms of the cell that it stores to. Null unless that is the same at all times.
ir::Expr timeless_value(const Schedule& schedule, const Event& write) {
  const ir::Statement& fill = schedule.statement_of(write);
  const ir::Exprs& cell = write.access->element->operands;
  const ir::Expr value = ir::rewrite(fill.value, [&](const ir::Expr& node) {
    const auto found = std::ranges::find(cell, node);
    return found == cell.end() ? node : ir::name(Symbol(fmt::format("#cell{}", found - cell.begin())));
  });
  bool changes = false;
  ir::visit(value, [&](const ir::Expr& node) {
    changes = changes || schedule.kernel.inames.contains(node->symbol) ||
              any_of(schedule.events.sites(node->symbol), [](const Site& site) { return site.second->is_write; });
  });
  return changes ? ir::Expr() : value;
}

/// Whether two fills of one temporary put the same values in the same cells, so that either serves.
bool fill_alike(const Schedule& schedule, const Event& one, const Event& other) {
  if (one.access == other.access || one.variable() != other.variable()) return false;
  const auto is_update = [&](const Site& site) {
    return site.second->is_write && schedule.kernel.statements[site.first].duty != ir::Duty::fill;
  };
  const ir::Variable& temporary = schedule.kernel.variables.at(one.variable());
  if (temporary.stages > 1 || any_of(schedule.events.sites(temporary.name), is_update)) return false;
  const ir::Expr value = timeless_value(schedule, one);
  return value && value == timeless_value(schedule, other);
}

class FlowCheck {
 public:
  FlowCheck(const Schedule& schedule, const ir::Variable& temporary)
      : schedule_(schedule),
        temporary_(temporary),
        rank_(temporary.axes.size() - schedule.expansion_of(temporary.name).size()),
        events_(schedule.events.of(temporary.name)) {}

  /// Returns whether the temporary has only a parallel meaning.
  bool run() {
    if (any_of(events_, [](const Event& event) { return event.stage(); })) return check_stages(), false;
    if (temporary_.initializer) return check_initialized(), false;
    analysis::separate_reentered_loops(schedule_.events, events_, rank_);
    const bool is_joined =
        temporary_.space != ir::AddressSpace::private_memory &&
        any_of(events_, [&](const Event& event) { return schedule_.events.is_in_lockstep(event.served); });
    const auto is_plain_write = [](const Event& event) { return event.is_write && !event.is_update; };
    const auto has_known_range = [&](const Event& event) { return is_plain_write(event) && event.bounds.empty(); };
    const bool has_open_ranges =
        any_of(events_, [&](const Event& event) { return is_plain_write(event) && !has_known_range(event); });
    if (!is_joined &&
        (find_epochs(has_known_range, !has_open_ranges) || (has_open_ranges && find_epochs(is_plain_write, true)))) {
      check_epochs();
      // Through subscripts that we cannot follow, work-items may exchange values all the same.
      return temporary_.space == ir::AddressSpace::local &&
             any_of(events_, [](const Event& event) { return !event.access->is_affine(); });
    }
    // The written order gives these reads no value, so the schedule alone says what they see.
    choose_starts(is_plain_write);
    for (const Member& member : members_) {
      if (!member.event->is_write) require_written(*member.event, unwritten_points(schedule_, *member.event, starts_));
    }
    return any_of(events_, [&](const Event& event) { return schedule_.launch_of(event).axes.any(); });
  }

  /// Each use of a stage must find its element filled.
  void check_coverage() {
    choose_starts(
        [](const Event& event) { return event.is_write && event.stage() && event.stage() == event.duty_stage; });
    std::map<const Event*, Set> filled;
    for (const Event& fill : starts_) filled[&fill] = cells_written_by(fill, rank_);
    for (Member& member : members_) {
      const Event& use = *member.event;
      Set unfilled = use.where;
      for (const Event& fill : starts_) {
        if (fill.stage() != use.stage()) continue;
        const Set pairs = use.where & fill.where &
                          analysis::all_equal(analysis::written_cell(use, rank_), analysis::written_cell(fill, rank_));
        member.sources.push_back({&fill, pairs});
        unfilled = unfilled - filled.at(&fill).substitute(at_cell_of(use, rank_));
      }
      if (!use.is_write && !member.sources.empty()) require_written(use, unfilled);
    }
  }

 private:
  struct Member {
    const Event* event;
    std::vector<Source> sources;
  };

  void choose_starts(FunctionRef<bool(const Event&)> is_start) {
    starts_.clear();
    members_.clear();
    for (const Event& event : events_) {
      if (is_start(event)) {
        starts_.push_back(event.copy(start_mark));
      } else {
        members_.push_back({&event, {}});
      }
    }
  }

  /// Returns whether each read has an epoch. One through an unknown subscript needs only to have one somewhere.
  bool find_epochs(FunctionRef<bool(const Event&)> is_start, bool is_last_try) {
    choose_starts(is_start);
    for (Member& member : members_) {
      analysis::Flow flow = analysis::possible_writes(schedule_.events, *member.event, starts_, rank_);
      const bool is_excused =
          member.event->is_write || (is_last_try && !member.event->is_exact && !flow.sources.empty());
      if (const Set lacking = is_excused ? Set::nothing() : analysis::unreached(flow); !lacking.is_empty()) {
        if (!is_last_try || !is_up_to_bounds(flow, lacking)) return false;
        report_unwritten(*member.event, lacking, /*is_certain=*/false);
      }
      member.sources = std::move(flow.sources);
    }
    return true;
  }

  /// Whether each of the points would have a source, if the loops that end by data went on for long enough.
  static bool is_up_to_bounds(const analysis::Flow& flow, Set points) {
    for (const Source& source : flow.sources)
      points = points - source.pairs.project_out(source.write->dimensions).project_out(source.write->bounds);
    return points.is_empty();
  }

  void check_stages() {
    check_coverage();
    check_epochs();
  }

  /// The initial value is the only epoch, and every copy starts with it.
  void check_initialized() {
    for (const Event& update : events_) {
      for (const Event& member : events_) {
        const Event other = member.copy(other_mark, /*with_bounds=*/true);
        if (update.is_write)
          check_members(update, other, update.where & other.where & analysis::all_equal(update.cell, other.cell));
      }
    }
  }

  void check_epochs() const {
    std::vector<Event> rivals =
        map_to_vector(starts_, [](const Event& start) { return start.copy("+", /*with_bounds=*/!start.stage()); });
    for (const Symbol alias : without(schedule_.aliases_of(temporary_.name), {temporary_.name})) {
      for (const Event& event : schedule_.events.of(alias)) {
        if (event.is_write) rivals.push_back(event.copy("+", /*with_bounds=*/true));
      }
    }
    for (const Member& member : members_) {
      for (const Source& source : member.sources) {
        check_reaches(source, *member.event);
        check_survives(*source.write, *member.event, source.pairs, rivals);
      }
      if (member.event->is_write) check_order_in_epoch(member);
    }
  }

  Axes repeated_axes(const Event& event) const { return schedule_.placement.seats[event.statement].repeated; }

  /// Reports the points at which `read` does not find what `write` stored: it is too early, or in another copy.
  void report_missed(const Event& write, const Event& read, const Set& pairs,
                     FunctionRef<Set(const Set&)> unexcused) const {
    const Axes copies = analysis::copy_axes(temporary_.space);
    if (copies.any()) {
      if (const Set lost = unexcused(pairs - schedule_.same_launch(write, read)); !lost.is_empty())
        return refuse_across_launches(write, read, lost);
    }
    const Axes axes = copies & schedule_.launch_of(read).axes & ~repeated_axes(write);
    if (const Set lost = unexcused(pairs & different_place(write, read, axes)); !lost.is_empty()) {
      const bool is_private = temporary_.space == ir::AddressSpace::private_memory;
      return schedule_.report(
          {write, read, lost}, axes,
          fmt::format("one {0} read from its {1} copy of '{2}' what another {0} wrote",
                      is_private ? "work-item" : "work-group", name_of(temporary_.space), temporary_.name),
          fmt::format("keep this loop sequential, or share '{}' with set_temporary_address_space", temporary_.name));
    }
    Set lost = unexcused(pairs & any_unequal(write.cell, read.cell));
    if (lost.is_empty())
      lost = unexcused(find_earlier(pairs, read.scheduled, write.scheduled).value_or(Set::nothing()));
    if (!lost.is_empty()) report_order({write, read, lost});
  }

  void check_reaches(const Source& source, const Event& member) const {
    // A write that is repeated needs to reach the member just once.
    report_missed(*source.write, member, source.pairs, [&](const Set& lost) {
      if (lost.is_empty()) return Set::nothing();
      const Event repeat = source.write->copy("+");
      const Set reached = analysis::pairs_with(source, repeat) &
                          analysis::all_equal(repeat.iteration, source.write->iteration) &
                          schedule_.same_copy(repeat, member) & analysis::all_equal(repeat.cell, member.cell) &
                          analysis::earlier(repeat.scheduled, member.scheduled);
      return lost - reached.project_out(repeat.dimensions);
    });
  }

  void check_survives(const Event& start, const Event& member, const Set& pairs,
                      const std::vector<Event>& rivals) const {
    const Set live = pairs & schedule_.same_copy(start, member);
    for (const Event& rival : rivals) {
      Set points = live & rival.where & schedule_.same_memory(rival, member) & schedule_.same_copy(rival, member);
      if (rival.access == start.access) {
        points = points & (any_unequal(rival.iteration, start.iteration) | any_unequal(rival.key, start.key));
      }
      if (!rival.is_exact && !rival.stage() && rival.variable() == start.variable() && !points.is_empty()) {
        points = points - (analysis::earlier(start.written, rival.written) &  // it comes between as written too
                           analysis::earlier(rival.written, member.written));
      }
      if (points.is_empty() || fill_alike(schedule_, start, rival)) continue;
      for (std::size_t level = start.scheduled.shared_depth(rival.scheduled) + 1; level-- > 0;) {
        const Set after_start = points & analysis::earlier_at(start.scheduled, rival.scheduled, level);
        const std::optional<Set> between =
            after_start.is_empty() ? std::nullopt : find_earlier(after_start, rival.scheduled, member.scheduled);
        if (between)
          return report_overwritten({member, rival, *between, member.is_exact && rival.is_exact && start.is_exact});
      }
    }
  }

  void check_order_in_epoch(const Member& update) const {
    for (const Member& member : members_) {
      if (update.event->commutes && update.event->commutes == member.event->commutes) continue;
      const Event other = member.event->copy(other_mark, /*with_bounds=*/!member.event->stage());
      const poly::Substitution names = analysis::renaming(*member.event, other);
      for (const Source& own : update.sources) {
        for (const Source& theirs : member.sources) {
          if (own.write == theirs.write)
            check_members(*update.event, other, own.pairs & theirs.pairs.substitute(names));
        }
      }
    }
  }

  void check_members(const Event& update, const Event& other, const Set& points) const {
    const bool are_atomic = other.is_update && schedule_.statement_of(update).atomicity == ir::Atomicity::update &&
                            schedule_.statement_of(other).atomicity == ir::Atomicity::update;
    if ((update.commutes && update.commutes == other.commutes) || are_atomic || points.is_empty()) return;
    const auto as_is = [](const Set& lost) { return lost; };
    // A drain comes after all the uses of its stage.
    if (other.written.position == nullptr) return report_missed(update, other, points, as_is);
    const Set before = points & analysis::earlier(update.written, other.written);
    if (!other.is_write) report_missed(update, other, before, as_is);
    const Set after = points & schedule_.same_copy(update, other) & analysis::all_equal(update.cell, other.cell) &
                      analysis::earlier(other.written, update.written);
    if (const std::optional<Set> reversed = find_earlier(after, update.scheduled, other.scheduled))
      report_order({other, update, *reversed});
  }

  void report_order(const Finding& finding) const {
    if (schedule_.is_overruled(finding.one, finding.other)) return;
    schedule_.report(finding, {}, fmt::format("a read of '{}' see another value than it should", temporary_.name),
                     "keep these loops as they are written, or give the temporary an axis for each of them");
  }

  void report_overwritten(const Finding& finding) const {
    if (finding.other.variable() == temporary_.name) return report_order(finding);
    schedule_.report(
        finding, {},
        fmt::format("'{}' overwrite '{}' while that is still needed", finding.other.variable(), temporary_.name),
        "give the two their own storage, or finish with one before the other is written");
  }

  void refuse_across_launches(const Event& write, const Event& read, const Set& points) const {
    const analysis::Example example(schedule_.events, points);
    throw Error(Diagnostic{read.access->element->span,
                           fmt::format("the {} temporary '{}' does not survive a global barrier",
                                       name_of(temporary_.space), temporary_.name),
                           example.notes(write, read),
                           "call save_and_reload_temporaries, or make it a global temporary"})
        .or_at(schedule_.statement_of(read).span)
        .because(Cause::missing_definition);
  }

  void require_written(const Event& read, const Set& unwritten) const {
    if (unwritten.is_empty()) return;
    const bool is_certain = read.is_exact || unwritten.includes(read.where);
    if (!is_certain && (!read.access->is_affine() || !schedule_.warnings.wants("possibly_unwritten", temporary_.name)))
      return;
    for (const Event& write : starts_) {
      const Set sent = unwritten & write.where & analysis::all_equal(write.cell, read.cell) &
                       analysis::earlier(write.scheduled, read.scheduled);
      if (!sent.is_empty() && !read.stage()) report_missed(write, read, sent, [](const Set& lost) { return lost; });
    }
    report_unwritten(read, unwritten, is_certain);
  }

  void report_unwritten(const Event& read, const Set& unwritten, bool is_certain) const {
    const analysis::Example example(schedule_.events, unwritten);
    const Span& place = read.access->element->span ? read.access->element->span : schedule_.statement_of(read).span;
    Diagnostic diagnostic{
        place,
        fmt::format("the temporary '{}' {} read before it is written", temporary_.name, is_certain ? "is" : "may be"),
        {{{}, fmt::format("{}{} reads {}", example.with_sizes(), example.iteration(read), example.element(read))}},
        "assign it first; a dependency holds only within one iteration of the loops that two statements share"};
    if (is_certain) throw Error(std::move(diagnostic)).because(Cause::missing_definition);
    schedule_.warnings.add("possibly_unwritten", std::move(diagnostic));
  }

  const Schedule& schedule_;
  const ir::Variable& temporary_;
  std::size_t rank_;  ///< as written
  std::vector<Event> events_;
  std::vector<Event> starts_;  ///< copies
  std::vector<Member> members_;
};

}  // namespace

bool check_flow(const Schedule& schedule, const ir::Variable& temporary) {
  return FlowCheck(schedule, temporary).run();
}

void check_coverage(const Schedule& schedule, const ir::Variable& temporary) {
  FlowCheck(schedule, temporary).check_coverage();
}

}  // namespace loopwright::lower
