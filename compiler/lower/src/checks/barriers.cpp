// Local barriers go where conflicts need them, and as few as serve all the needs.

#include <algorithm>

#include "checks/checks.hpp"
#include "loopwright/poly/bounds.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::lower {
namespace {

class BarrierPlacer {
 public:
  explicit BarrierPlacer(const Schedule& schedule) : schedule_(schedule), nest_(schedule.placement.nest) {}

  Barriers run(std::vector<BarrierNeed> needs) {
    for (std::size_t at = 0; at < schedule_.kernel.statements.size(); ++at) {
      if (schedule_.kernel.statements[at].kind != ir::StatementKind::local_barrier) continue;
      if (const Symbol loop = divergent_loop(at, nest_.positions[at].path.size())) {
        throw refusal(loop, schedule_.kernel.statements[at].span, "this barrier");
      }
      barriers_[nest_.positions[at].node] = true;
    }
    // A barrier in an inner loop may serve an outer need too, and the latest place serves the most later needs.
    std::ranges::stable_sort(needs, {}, [&](const BarrierNeed& need) {
      const std::size_t body_depth = is_carried(need) ? need.level + 1 : need.level;
      return std::tuple(!need.is_pinned, ~body_depth, is_carried(need), need.skips_an_iteration,
                        nest_.positions[need.second].node);
    });
    for (const BarrierNeed& need : needs) serve(need);
    return std::move(barriers_);
  }

 private:
  bool is_carried(const BarrierNeed& need) const { return need.level < nest_.shared_depth(need.first, need.second); }

  /// The statement's node, or that of its loop, in the body that lies `depth` loops deep.
  std::size_t node_at(std::size_t statement, std::size_t depth) const {
    const analysis::LoopNest::Position& position = nest_.positions[statement];
    return depth < position.path.size() ? position.path[depth] : position.node;
  }

  /// A barrier before one of the siblings of `node` whose numbers are in (after, until].
  std::optional<std::size_t> barrier_among_siblings(std::size_t node, std::size_t after, std::size_t until) {
    for (auto entry = barriers_.upper_bound(after); entry != barriers_.end() && entry->first <= until; ++entry) {
      if (nest_.nodes[entry->first].parent == nest_.nodes[node].parent) return entry->first;
    }
    return std::nullopt;
  }

  /// A barrier that surely runs between the two statements of the need, if there is one.
  std::optional<std::size_t> barrier_for(const BarrierNeed& need, std::size_t depth) {
    if (need.skips_an_iteration) {
      const std::size_t loop = node_at(need.first, need.level);
      if (const auto found =
              barrier_among_siblings(node_at(need.first, depth), loop, nest_.nodes[loop].children.back()))
        return found;
    }
    if (!is_carried(need)) {
      const std::size_t second = node_at(need.second, depth);
      if (const auto found = barrier_among_siblings(second, node_at(need.first, depth), second)) return found;
      ++depth;
    }
    for (std::size_t level = depth; level <= nest_.positions[need.second].path.size(); ++level) {
      const std::size_t node = node_at(need.second, level);
      if (const auto found = barrier_among_siblings(node, nest_.nodes[node].parent, node)) return found;
    }
    // A `break` could skip a barrier that follows the first statement.
    if (schedule_.events.is_breakable(need.first)) return std::nullopt;
    for (std::size_t level = depth; level <= nest_.positions[need.first].path.size(); ++level) {
      const std::size_t node = node_at(need.first, level);
      if (const auto found = barrier_among_siblings(node, node, nest_.nodes[nest_.nodes[node].parent].children.back()))
        return found;
    }
    return std::nullopt;
  }

  void serve(const BarrierNeed& need) {
    const std::size_t depth = is_carried(need) ? need.level + 1 : need.level;
    if (const auto found = need.is_pinned ? std::nullopt : barrier_for(need, depth)) {
      barriers_[*found] = barriers_[*found] || need.is_global;
      return;
    }
    const Symbol loop = divergent_loop(need.second, depth);
    if (!loop) {
      barriers_[node_at(need.second, depth)] |= need.is_global;
      return;
    }
    const Error fault =
        refusal(loop, schedule_.kernel.statements[need.second].span,
                fmt::format("the barrier that '{}' {} here", need.variable, need.is_certain ? "needs" : "may need"));
    // A loop whose bounds are data leaves every conflict in doubt, but work-items that share local memory mean to.
    if (need.is_certain || !need.is_global) throw Error(fault);
    if (schedule_.warnings.wants("possible_race", need.variable))
      schedule_.warnings.add("possible_race", fault.diagnostic());
  }

  static Error refusal(Symbol loop, const Span& span, std::string_view barrier) {
    return error(span, "{} is inside the loop '{}', which work-items of one group leave at different times", barrier,
                 loop)
        .help("give the loop bounds that are the same for the whole group, and guard its statements with a condition");
  }

  bool varies(Symbol name) const {
    const auto found = schedule_.varying.find(name);
    return found != schedule_.varying.end() && found->second.any();
  }

  /// One of the outermost `depth` loops around the statement that cannot be run by a whole group in step.
  Symbol divergent_loop(std::size_t statement, std::size_t depth) {
    for (std::size_t level = 0; level < depth; ++level) {
      const std::size_t node = nest_.positions[statement].path[level];
      const auto [entry, is_new] = divergent_.try_emplace(node);
      if (is_new) entry->second = is_divergent(node);
      if (entry->second) return nest_.nodes[node].loop;
    }
    return {};
  }

  bool is_divergent(std::size_t node) const {
    const Symbol loop = nest_.nodes[node].loop;
    if (varies(loop)) return true;
    for (std::size_t at = 0; at < nest_.positions.size(); ++at) {
      const poly::Set& domain = schedule_.kernel.statements[at].loops.domain;
      if (!contains(nest_.positions[at].path, node) ||
          !any_of(domain.symbols(), [&](Symbol name) { return varies(name); }))
        continue;
      const Symbols uniform = filtered(
          domain.symbols(), [&](Symbol name) { return schedule_.kernel.variables.contains(name) && !varies(name); });
      const poly::Bounds bounds = poly::bounds_in(domain, loop, uniform);
      if (bounds.lower.empty() || (bounds.upper.empty() && !schedule_.events.is_breakable(at))) return true;
    }
    return false;
  }

  const Schedule& schedule_;
  const analysis::LoopNest& nest_;
  Barriers barriers_;
  std::map<std::size_t, bool> divergent_;
};

}  // namespace

Barriers place_barriers(const Schedule& schedule, std::vector<BarrierNeed> needs) {
  return BarrierPlacer(schedule).run(std::move(needs));
}

}  // namespace loopwright::lower
