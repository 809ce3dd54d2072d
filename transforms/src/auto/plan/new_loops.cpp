#include "auto/plan/new_loops.hpp"

#include <algorithm>
#include <cstdlib>

#include "loopwright/poly/bounds.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::automatic {
namespace {

using poly::Affine;
using poly::Row;

Affine as_sink(const Affine& value, const Task& task) {
  poly::Substitution names;
  for (const Symbol loop : task.loops) names.emplace(loop, poly::primed(loop));
  return value.substitute(names);
}

/// How many iterations of the row lie between the source and the sink.
Affine distance(const Region& region, const Row& row, const Dependence& dependence) {
  const std::size_t first = region.tasks[0].number;
  return as_sink(row[dependence.sink - first], region.task(dependence.sink)) - row[dependence.source - first];
}

std::vector<Row> band_of(const Model& model, const Region& region) {
  // isl's scheduler is far too slow at twice this, in steps that its limit on operations does not count.
  constexpr std::size_t most_dependences = 150;
  if (region.dependences.size() > most_dependences) return {};
  const auto over = [&](const poly::Set& set, const Symbols& loops) {
    return set.shadow(filtered(without(set.symbols(), loops), [&](Symbol name) { return !model.is_size(name); }));
  };
  const auto statements = map_to_vector(
      region.tasks, [&](const Task& task) { return poly::Iterations{task.loops, over(task.domain, task.loops)}; });
  const auto precedences = map_to_vector(region.dependences, [&](const Dependence& each) {
    Symbols loops = region.task(each.source).loops;
    append(loops, map_to_vector(region.task(each.sink).loops, poly::primed));
    const std::size_t first = region.tasks[0].number;
    return poly::Precedence{each.source - first, each.sink - first, over(each.pairs, loops)};
  });
  return poly::outermost_band(statements, precedences);
}

/// Statements keep their written order within an iteration, so one that needs a later statement's result must lag
/// behind it. The least lags are longest paths in the graph of dependences; there are none if it has a rising cycle.
bool shift_into_written_order(const Region& region, Row& row) {
  const std::size_t first = region.tasks[0].number;
  std::vector<std::int64_t> needs, lags(row.size());
  for (const Dependence& each : region.dependences) {
    const std::optional<std::int64_t> least = poly::constant_range(each.pairs, distance(region, row, each)).low;
    if (!least) return false;
    needs.push_back((each.source > each.sink ? 1 : 0) - *least);
  }
  for (std::size_t round = 0; round <= row.size(); ++round) {
    const std::vector<std::int64_t> before = lags;
    for (std::size_t at = 0; at < needs.size(); ++at) {
      const Dependence& each = region.dependences[at];
      lags[each.sink - first] = std::max(lags[each.sink - first], lags[each.source - first] + needs[at]);
    }
    if (lags != before) continue;
    for (std::size_t at = 0; at < row.size(); ++at) row[at] = row[at] + lags[at];
    return true;
  }
  return false;
}

/// The innermost loop that can be told from the row's value and the other loops.
Symbol loop_to_replace(const Task& task, const Affine& value) {
  const Symbols fit = filtered(task.loops, [&](Symbol loop) {
    return std::abs(value.coefficient(loop)) == 1 && !value.mentions_in_quotient(loop);
  });
  return fit.empty() ? Symbol() : fit.back();
}

/// While `value` is fixed, a step along another loop moves the replaced one too.
void replace_loop(Task& task, Symbol replaced, const Affine& value) {
  const poly::Substitution moved{{replaced, Affine(replaced) - value * value.coefficient(replaced)}};
  for (Reference& reference : task.references) reference.offset = reference.offset.substitute(moved);
  task.loops = without(std::move(task.loops), {replaced});
  task.accumulating = without(std::move(task.accumulating), value.symbols());
  add_each_unique(task.ragged, value.symbols());
}

std::optional<NewLoop> loop_along(const Model& model, const Region& region, Row row) {
  if (!shift_into_written_order(region, row)) return std::nullopt;
  NewLoop loop{.values = row, .inside = region};
  for (std::size_t at = 0; at < row.size(); ++at) {
    Task& task = loop.inside.tasks[at];
    if (!loop.replaced.emplace_back(loop_to_replace(task, row[at]))) return std::nullopt;
    loop.extent = std::max(loop.extent, model.extent_of(row[at], task.domain));
    replace_loop(task, loop.replaced.back(), row[at]);
  }
  for (Dependence& each : loop.inside.dependences)
    each.pairs = each.pairs & poly::equal(distance(region, row, each), 0);
  std::erase_if(loop.inside.dependences, [](const Dependence& each) { return each.pairs.is_empty(); });
  return loop;
}

}  // namespace

std::vector<NewLoop> new_outer_loops(const Model& model, const Region& region) {
  const auto is_loose = [&](const Task& task) {
    return !task.loops.empty() && !contains_any(task.loops, region.pinned);
  };
  if (!region.ties.empty() || !all_of(region.tasks, is_loose)) return {};
  std::vector<NewLoop> loops;
  try {
    std::vector<Row> rows = band_of(model, region);
    if (rows.size() > 1) {
      Row wavefront(region.tasks.size());
      for (const Row& row : rows) std::ranges::transform(wavefront, row, wavefront.begin(), std::plus());
      rows.push_back(std::move(wavefront));
    }
    for (const Row& row : rows) {
      if (std::optional<NewLoop> loop = loop_along(model, region, row)) loops.push_back(std::move(*loop));
    }
  } catch (const poly::TooHard&) {
    return loops;  // the written loops are always there to fall back on
  }
  return loops;
}

}  // namespace loopwright::automatic
