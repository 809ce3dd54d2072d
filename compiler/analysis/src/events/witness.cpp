#include "loopwright/analysis/witness.hpp"

#include <algorithm>

#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::analysis {
namespace {

std::string_view verb(const Event& event) { return event.is_write ? "writes" : "reads"; }

poly::Set preferring(poly::Set points, std::initializer_list<poly::Set> wishes) {
  for (const poly::Set& wish : wishes) {
    if (!(points & wish).is_empty()) points = points & wish;
  }
  return points;
}

}  // namespace

Example::Example(const Events& events, const poly::Set& points, const Event& one, const Event& other,
                 std::size_t added_axes)
    : Example(events, preferring(points, {one.as_written, other.as_written})) {
  added_axes_ = added_axes;
}

Example::Example(const Events& events, const poly::Set& points)
    : events_(events), point_(points.small_point().value_or(poly::Point())) {}

std::int64_t Example::value(const poly::Affine& coordinate) const {
  poly::Point point = point_;
  for (const Symbol name : coordinate.symbols()) point.try_emplace(name, 0);
  return coordinate.evaluate(point);
}

std::string Example::with_sizes() const {
  std::vector<std::string> sizes;
  for (const auto& [name, number] : point_) {
    if (events_.kernel().is_size(name)) sizes.push_back(fmt::format("{}={}", name, number));
  }
  return sizes.empty() ? "" : fmt::format("with {}, ", join(sizes));
}

bool Example::is_as_written(const Event& event) const {
  poly::Point point = point_;
  for (const Symbol name : event.as_written.symbols()) point.try_emplace(name, 0);
  return event.as_written.holds_at(point);
}

std::vector<std::int64_t> Example::subscripts_of(const Event& event) const {
  auto subscripts = map_to_vector(event.cell, [&](const poly::Affine& subscript) { return value(subscript); });
  const std::size_t rank = event.access->subscripts.size();
  subscripts.resize(rank - std::min(added_axes_, rank));
  return subscripts;
}

Witness::Iteration Example::iteration_of(const Event& event) const {
  if (!is_as_written(event)) return {events_.kernel().statements[event.statement].name, {}, event.is_write};
  const ir::Statement& statement = events_.kernel().statements[event.served];
  Witness::Iteration iteration{statement.written_id(), {}, event.is_write};
  for (std::size_t at = 0; at < event.iteration.size(); ++at) {
    iteration.loops[statement.loops.origin[at].spelling()] = value(event.iteration[at]);
  }
  return iteration;
}

std::string Example::iteration(const Event& event) const {
  const ir::Statement& statement = events_.kernel().statements[event.served];
  const Witness::Iteration shown = iteration_of(event);
  if (shown.loops.empty()) return fmt::format("statement '{}'", shown.statement);
  return "iteration " + join(statement.loops.origin, ", ", [&](const ir::Origin& origin) {
           return fmt::format("{}={}", origin.spelling(), shown.loops.at(origin.spelling()));
         });
}

std::string Example::element(const Event& event) const {
  const std::vector<std::int64_t> subscripts = subscripts_of(event);
  if (subscripts.empty()) return event.variable().str();
  if (!event.access->is_affine()) return event.access->element.str();
  return fmt::format("{}[{}]", event.variable(), join(subscripts));
}

bool Example::is_in_written_order(const Event& one, const Event& other) const {
  if (one.written.position == nullptr || other.written.position == nullptr) return one.is_write;
  for (std::size_t level = 0; level < one.written.shared_depth(other.written); ++level) {
    const std::int64_t lead = value(other.written.coordinates[level] - one.written.coordinates[level]);
    if (lead != 0) return lead > 0;
  }
  return !other.written.stands_before(one.written);
}

std::vector<Diagnostic::Note> Example::notes(const Event& one, const Event& other) const {
  const bool is_sorted = is_in_written_order(one, other);
  const Event& first = is_sorted ? one : other;
  const Event& second = is_sorted ? other : one;
  const auto place = [&](const Event& event) {
    return event.served == event.statement && event.access->element->span
               ? event.access->element->span
               : events_.kernel().statements[event.served].span;
  };
  const bool is_certain = first.is_exact && second.is_exact;
  std::vector<Diagnostic::Note> notes{
      {place(first), fmt::format("{}{} {} {} and {} {} {}", with_sizes(), iteration(first), verb(first), element(first),
                                 iteration(second), verb(second),
                                 is_certain && first.variable() == second.variable() ? "it" : element(second))}};
  if (first.served != second.served)
    notes.push_back({place(second), fmt::format("the latter {} it here", verb(second))});
  return notes;
}

Witness Example::witness(const Event& one, const Event& other) const {
  Witness witness{.first = iteration_of(one), .second = iteration_of(other), .variable = one.variable()};
  // An update may have been joined from two statements, and then only its write is that of the one named.
  if (witness.first.statement != witness.second.statement || witness.first.loops != witness.second.loops) {
    witness.first.writes = one.is_write || one.is_update;
    witness.second.writes = other.is_write || other.is_update;
  }
  if (!is_in_written_order(one, other)) std::swap(witness.first, witness.second);
  for (const auto& [name, number] : point_) {
    if (events_.kernel().is_size(name)) witness.sizes[name] = number;
  }
  witness.element = subscripts_of(one);
  return witness;
}

}  // namespace loopwright::analysis
