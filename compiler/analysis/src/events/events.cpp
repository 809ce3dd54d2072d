#include "loopwright/analysis/events.hpp"

#include <algorithm>

#include "events/cells.hpp"
#include "events/updates.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::analysis {
namespace {

using ir::Expr;
using poly::Affine;
using poly::Set;

std::vector<Affine> key_of(const Expr& stage) {
  std::vector<Affine> key;
  for (std::size_t at = 1; stage && at < stage->operands.size(); ++at) {
    const std::optional<Affine> part = ir::to_affine(stage[at]);
    if (!part) throw internal_error(fmt::format("the key '{}' of a stage is not affine", stage[at]));
    key.push_back(*part);
  }
  return key;
}

/// The `staged` node that a fill writes or a drain reads.
Expr duty_stage_of(const ir::Statement& statement) {
  Expr stage = statement.serves;
  const auto find = [&](const Expr& node) {
    if (!stage && node.is(ir::Kind::staged)) stage = node;
  };
  if (statement.duty == ir::Duty::fill) ir::visit(statement.targets[0], find);
  if (statement.duty == ir::Duty::drain) ir::visit(statement.value, find);
  return stage;
}

/// The iterations of `loop` in which a statement runs before any `break` can have ended that loop.
Set before_any_break(const ir::KernelData& kernel, const LoopNest& written, std::size_t position, Symbol loop) {
  const ir::Statement& statement = kernel.statements[position];
  const Symbol sooner("#sooner");
  Set points = statement.duty == ir::Duty::written ? Set() : Set::nothing();
  for (std::size_t at = 0; at < kernel.statements.size(); ++at) {
    const ir::Statement& exit = kernel.statements[at];
    if (exit.exits != loop) continue;
    if (written.positions[at].node < written.positions[position].node) return Set::nothing();
    const Set chances = exit.loops.domain.project_out(without(exit.loops.inames, statement.loops.inames));
    points = points - (chances.substitute({{loop, sooner}}) & poly::less(sooner, loop)).project_out({sooner});
  }
  return points;
}

}  // namespace

std::size_t Time::shared_depth(const Time& other) const {
  return static_cast<std::size_t>(std::ranges::mismatch(position->path, other.position->path).in1 -
                                  position->path.begin());
}

bool Time::stands_before(const Time& other) const {
  return std::pair(position->node, is_write) < std::pair(other.position->node, other.is_write);
}

Set all_equal(const std::vector<Affine>& one, const std::vector<Affine>& other) {
  poly::Conjunction equalities;
  for (std::size_t at = 0; at < std::min(one.size(), other.size()); ++at)
    equalities.push_back({one[at] - other[at], true});
  return Set(std::move(equalities));
}

Set together(const Time& one, const Time& other, std::size_t depth) {
  return all_equal({one.coordinates.begin(), one.coordinates.begin() + static_cast<std::ptrdiff_t>(depth)},
                   other.coordinates);
}

Set earlier_at(const Time& one, const Time& other, std::size_t level) {
  if (level == one.shared_depth(other)) return one.stands_before(other) ? together(one, other, level) : Set::nothing();
  return together(one, other, level) & poly::less(one.coordinates[level], other.coordinates[level]);
}

Set earlier(const Time& one, const Time& other) {
  Set points = Set::nothing();
  for (std::size_t level = one.shared_depth(other) + 1; level-- > 0;) points = points | earlier_at(one, other, level);
  return points;
}

Event Event::copy(std::string_view mark, bool with_bounds) const {
  Event other = *this;
  poly::Substitution names;
  for (Symbols* list : {&other.dimensions, &other.bounds}) {
    if (list == &other.bounds && !with_bounds) continue;
    for (Symbol& name : *list) {
      const Symbol marked(name.str() + std::string(mark));
      names.emplace(name, marked);
      name = marked;
    }
  }
  other.where = where.substitute(names);
  other.as_written = as_written.substitute(names);
  for (auto* list : {&other.cell, &other.key, &other.duty_key, &other.iteration, &other.written.coordinates,
                     &other.scheduled.coordinates}) {
    for (Affine& value : *list) value = value.substitute(names);
  }
  for (Affine& index : other.place) index = index.substitute(names);
  return other;
}

Events::Events(const ir::KernelData& kernel, const Placement* placement)
    : kernel_(kernel), placement_(placement), written_(written_nest(kernel)) {
  if (placement == nullptr) {
    own_accesses_ =
        map_to_vector(kernel.statements, [&](const ir::Statement& one) { return accesses_of(kernel, one); });
  }
  for (std::size_t at = 0; at < kernel.statements.size(); ++at) {
    const ir::Statement& statement = kernel.statements[at];
    const Expr duty = duty_stage_of(statement);
    if (statement.duty == ir::Duty::drain && duty) is_drained_[duty->symbol] = true;
    if (statement.exits) add_unique(exited_loops_, statement.exits);
    for (const Access& access : (placement != nullptr ? placement->accesses : own_accesses_)[at]) {
      sites_[access.variable()].emplace_back(at, &access);
      if (access.stage && (!duty || duty->symbol != access.stage->symbol))
        uses_[access.stage->symbol].emplace_back(at, &access);
    }
  }
  find_lockstep_loops();
}

void Events::find_lockstep_loops() {
  for (std::size_t at = 0; at < kernel_.statements.size(); ++at) {
    const ir::Statement& barrier = kernel_.statements[at];
    if (!barrier.is_barrier() || barrier.duty != ir::Duty::written) continue;
    const Axes joined = barrier.kind == ir::StatementKind::global_barrier ? ~Axes() : local_axes;
    for (const std::size_t node : written_.positions[at].path) {
      const auto origin = std::ranges::find(barrier.loops.origin, written_.nodes[node].loop, &ir::Origin::loop);
      for (const Symbol iname : origin->value.symbols()) {
        const ir::Tag tag = kernel_.tag_of(iname);
        if (tag.is_hardware() && joined[axis_of(tag)]) lockstep_[node].set(axis_of(tag));
      }
    }
  }
}

const std::vector<Events::Site>& Events::sites(Symbol variable) const {
  static const std::vector<Site> none;
  const auto found = sites_.find(variable);
  return found != sites_.end() ? found->second : none;
}

bool Events::is_breakable(std::size_t statement) const {
  return any_of(exited_loops_, [&](Symbol loop) { return contains(kernel_.statements[statement].loops.inames, loop); });
}

bool Events::is_in_lockstep(std::size_t statement) const {
  return any_of(written_.positions[statement].path, [&](std::size_t node) { return lockstep_.contains(node); });
}

Time Events::written_time(const Site& site) const {
  const auto [statement, access] = site;
  Time time{&written_.positions[statement], {}, access->is_write};
  // A barrier hands no private value from one iteration to another.
  const bool is_private =
      placement_ != nullptr && kernel_.variables.at(access->variable()).space == ir::AddressSpace::private_memory;
  const std::vector<ir::Origin>& origins = kernel_.statements[statement].loops.origin;
  for (const std::size_t node : time.position->path) {
    const Affine& value = std::ranges::find(origins, written_.nodes[node].loop, &ir::Origin::loop)->value;
    // The iterations that a barrier joins have no order among themselves.
    poly::Substitution joined;
    if (const auto found = lockstep_.find(node); found != lockstep_.end() && !is_private) {
      for (const Symbol iname : value.symbols()) {
        const ir::Tag tag = kernel_.tag_of(iname);
        if (tag.is_hardware() && found->second[axis_of(tag)]) joined.emplace(iname, 0);
      }
    }
    time.coordinates.push_back(value.substitute(joined));
  }
  return time;
}

void Events::add_place(Event& event) const {
  const LoopNest& nest = placement_->nest;
  event.scheduled = {&nest.positions[event.statement], {}, event.is_write};
  for (const std::size_t node : event.scheduled.position->path)
    event.scheduled.coordinates.emplace_back(nest.nodes[node].loop);
  const Placement::Seat& seat = placement_->seats[event.statement];
  for (std::size_t axis = 0; axis < axis_count; ++axis) {
    if (seat.inames[axis]) event.place[axis] = seat.inames[axis];
    if (!seat.repeated[axis]) continue;
    const Affine index = event.place[axis] = add_dimension(event, "index", axis);
    const std::optional<std::int64_t>& size = placement_->launches[seat.launch].sizes[axis];
    event.where = event.where & (size ? poly::below(index, *size) : poly::at_most(0, index));
  }
}

Event Events::event_of(const Site& site) const {
  const auto [position, access] = site;
  const ir::Statement& statement = kernel_.statements[position];
  Event event{.access = access, .statement = position, .served = position, .is_write = access->is_write};
  event.where = access->where & kernel_.assumptions;
  event.dimensions = access->loops.inames;
  event.bounds = filtered(access->loops.domain.symbols(), [&](Symbol name) { return kernel_.is_data(name); });
  event.is_exact = !access->is_conditional && event.bounds.empty() && !is_breakable(position);
  for (const Symbol loop : common(exited_loops_, statement.loops.inames)) {
    // A `while` loop ends some time.
    const Set is_running = poly::at_most(loop, event.bounds.emplace_back("#last " + loop.str()));
    const bool may_start_value = access->is_write && kernel_.variables.at(access->variable()).is_temporary();
    event.where =
        event.where & (may_start_value ? is_running | before_any_break(kernel_, written_, position, loop) : is_running);
  }
  add_cell(event, kernel_.variables.at(access->variable()));
  event.key = key_of(access->stage);
  if (const Expr duty = duty_stage_of(statement)) {
    event.duty_stage = duty->symbol;
    event.duty_key = key_of(duty);
  }
  event.is_update = is_update_of_itself(statement, *access);
  if (event.is_update) event.commutes = commuting_operator(kernel_, statement);
  event.iteration = map_to_vector(statement.loops.origin, [](const ir::Origin& origin) { return origin.value; });
  if (statement.duty == ir::Duty::written) event.written = written_time(site);
  if (placement_ != nullptr) add_place(event);
  return event;
}

/// A fill reads, and a drain writes, at the written times of the uses that it serves.
std::vector<Event> Events::on_behalf(const Event& event, int depth) const {
  const ir::Statement& statement = kernel_.statements[event.statement];
  if (statement.duty == ir::Duty::written) return {event};
  const auto uses = uses_.find(event.duty_stage);
  if (uses == uses_.end()) return {};
  std::vector<Affine> slot;
  const Expr stage = duty_stage_of(statement);
  for (const Expr& subscript : ir::element_of(stage)->operands) {
    const std::optional<Affine> value = ir::to_affine(subscript);
    if (!value) break;
    slot.push_back(*value);
  }
  // A drain stores every element, whoever touched it.
  const bool is_drained = is_drained_.contains(event.duty_stage);
  std::vector<Event> results;
  for (const Site& site : uses->second) {
    for (const Event& served : on_behalf(event_of(site), depth + 1)) {
      const Event use = served.copy(fmt::format("^{}", depth));
      Event& result = results.emplace_back(event);
      const Set same_slot = all_equal(slot, use.cell);
      result.where = event.where & use.where & all_equal(event.duty_key, use.key) & (is_drained ? Set() : same_slot);
      result.as_written = use.is_write == event.is_write ? use.as_written & same_slot : Set::nothing();
      result.served = use.served;
      result.iteration = use.iteration;
      result.written = use.written;
      result.is_exact = event.is_exact && use.is_exact;
      append(result.dimensions, use.dimensions);
      add_each_unique(result.bounds, use.bounds);
    }
  }
  return results;
}

std::vector<Event> Events::of(Symbol variable) const {
  const std::vector<Site>& all = sites(variable);
  std::vector<Event> own;
  for (std::size_t at = 0; at < all.size(); ++at) {
    const Access& access = *all[at].second;
    bool is_repeat = false;
    for (std::size_t other = at; other-- > 0 && all[other].first == all[at].first && !is_repeat;) {
      const Access& seen = *all[other].second;
      is_repeat = seen.element == access.element && seen.stage == access.stage && seen.field == access.field &&
                  seen.is_write == access.is_write && seen.is_conditional == access.is_conditional &&
                  seen.where == access.where;
    }
    if (!is_repeat) own.push_back(event_of(all[at]));
  }
  unflatten(own, kernel_);
  const bool has_fields = any_of(own, [](const Event& event) { return event.is_write && event.access->field; });
  const bool is_rewritten = any_of(
      own, [&](const Event& event) { return event.is_write && (!event.stage() || event.stage() != event.duty_stage); });
  std::vector<Event> events;
  for (Event& event : own) {
    if (has_fields) add_field(event, kernel_.variables.at(variable).dtype);
    // A stage's own fill and drain come first and last by definition, and data that is only filled has no history.
    const bool needs_no_time = event.stage() && (event.stage() == event.duty_stage || !is_rewritten);
    append(events, needs_no_time ? std::vector{event} : on_behalf(event, 0));
  }
  return events;
}

}  // namespace loopwright::analysis
