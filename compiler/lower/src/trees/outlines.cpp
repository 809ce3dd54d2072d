#include "trees/outlines.hpp"

#include "loopwright/poly/bounds.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::lower {

using analysis::axis_count;
using poly::Set;

Outlines::Outlines(const Schedule& schedule, const ir::KernelData& kernel, const Barriers& barriers)
    : schedule_(schedule), kernel_(kernel), nest_(schedule.placement.nest), holds_barrier_(nest_.nodes.size()) {
  name_axes();
  add_domains();
  for (const auto& [node, fences_global] : barriers) {
    for (std::size_t around = nest_.nodes[node].parent; around != 0; around = nest_.nodes[around].parent)
      holds_barrier_[around] = true;
  }
}

void Outlines::name_axes() {
  const analysis::Placement& placement = schedule_.placement;
  std::vector<std::array<Symbols, axis_count>> inames(placement.launches.size());
  for (const analysis::Placement::Seat& seat : placement.seats) {
    for (std::size_t axis = 0; axis < axis_count; ++axis) {
      if (seat.inames[axis]) add_unique(inames[seat.launch][axis], seat.inames[axis]);
    }
  }
  for (const std::array<Symbols, axis_count>& of_launch : inames) {
    std::array<Symbol, axis_count>& names = axis_names_.emplace_back();
    poly::Substitution& aliases = aliases_.emplace_back();
    for (std::size_t axis = 0; axis < axis_count; ++axis) {
      if (of_launch[axis].size() == 1) names[axis] = of_launch[axis][0];
      if (of_launch[axis].size() < 2) continue;
      names[axis] =
          kernel_.fresh_name(fmt::format("{}_id{}", analysis::group_axes[axis] ? "group" : "local", axis % 3));
      for (const Symbol iname : of_launch[axis]) aliases.emplace(iname, names[axis]);
    }
  }
}

std::pair<poly::Affine, std::int64_t> Outlines::work_item(std::size_t launch) const {
  poly::Affine number;
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < axis_count; ++axis) {
    if (!analysis::local_axes[axis] || !axis_names_[launch][axis]) continue;
    number = number + poly::Affine(axis_names_[launch][axis]) * count;
    count *= *schedule_.placement.launches[launch].sizes[axis];
  }
  return {number, count};
}

void Outlines::add_domains() {
  // Statements that share a set go on sharing it, so that their guard is worked out once.
  std::map<std::tuple<const void*, std::size_t, unsigned long>, Set> known;
  for (std::size_t at = 0; at < kernel_.statements.size(); ++at) {
    const analysis::Placement::Seat& seat = schedule_.placement.seats[at];
    analysis::Axes pinned = schedule_.placement.launches[seat.launch].axes & ~seat.repeated;
    for (std::size_t axis = 0; axis < axis_count; ++axis) pinned[axis] = pinned[axis] && !seat.inames[axis];
    const Set& own = kernel_.statements[at].loops.domain;
    const auto [entry, is_new] = known.try_emplace({own.identity(), seat.launch, pinned.to_ulong()});
    if (is_new) {
      entry->second = own.substitute(aliases_[seat.launch]);
      for (std::size_t axis = 0; axis < axis_count; ++axis) {
        if (pinned[axis]) entry->second = entry->second & poly::equal(axis_names_[seat.launch][axis], 0);
      }
    }
    domains_.push_back(entry->second);
  }
}

std::vector<std::size_t> Outlines::statements_in(std::size_t node) const {
  if (!nest_.nodes[node].loop) return {nest_.nodes[node].statement};
  std::vector<std::size_t> statements;
  for (const std::size_t child : nest_.nodes[node].children) append(statements, statements_in(child));
  return statements;
}

bool Outlines::is_test_of_while(std::size_t node) const {
  const std::size_t statement = nest_.nodes[node].statement;
  const Symbol loop = nest_.nodes[node].loop ? Symbol() : kernel_.statements[statement].exits;
  return loop && any_of(domains_[statement].pieces(),
                        [&](const poly::Conjunction& piece) { return poly::bounds_of(piece, loop).upper.empty(); });
}

const std::vector<Set>& Outlines::of(std::size_t node) {
  const auto [entry, is_new] = outlines_.try_emplace(node);
  std::vector<Set>& sets = entry->second;
  if (!is_new) return sets;
  if (!nest_.nodes[node].loop) {
    const ir::Statement& statement = kernel_.statements[nest_.nodes[node].statement];
    if (!statement.is_barrier() && statement.kind != ir::StatementKind::nop)
      sets.push_back(domains_[nest_.nodes[node].statement]);
    return sets;
  }
  for (const std::size_t child : nest_.nodes[node].children) {
    if (is_test_of_while(child)) {
      // A work-item that never made the test would never leave the loop.
      sets = of(child);
      break;
    }
    add_each_unique(sets, from_outside(child));
  }
  const auto is_written_inside = [&](Symbol name) {
    return any_of(schedule_.events.sites(name), [&](const analysis::Events::Site& site) {
      return site.second->is_write && contains(nest_.positions[site.first].path, node);
    });
  };
  for (Set& set : sets) set = set.shadow(filtered(set.symbols(), is_written_inside));
  return sets;
}

std::vector<Set> Outlines::from_outside(std::size_t node) {
  const Symbol loop = nest_.nodes[node].loop;
  return loop ? map_to_vector(of(node), [&](const Set& set) { return set.shadow({loop}); }) : of(node);
}

Pieces distinct_pieces(const std::vector<Set>& sets, const Set& known) {
  constexpr std::size_t most_compared = 16;
  std::vector<Set> kept;
  for (const Set& set : sets) {
    for (const poly::Conjunction& constraints : set.pieces()) {
      const Set piece = set.pieces().size() == 1 ? set : Set(constraints);
      if (contains(kept, piece)) continue;
      const Set points = piece & known;
      if (points.is_empty()) continue;
      if (kept.size() <= most_compared) {
        if (any_of(kept, [&](const Set& other) { return other.includes(points); })) continue;
        std::erase_if(kept, [&](const Set& other) { return piece.includes(other & known); });
      }
      kept.push_back(piece);
    }
  }
  return map_to_vector(kept, [](const Set& piece) { return piece.pieces()[0]; });
}

poly::Conjunction common_constraints(const Pieces& pieces, const Set& known) {
  poly::Conjunction common = pieces.front();
  if (pieces.size() > 1) {
    add_each_unique(common, pieces.back());
    const std::vector<Set> sets =
        map_to_vector(pieces, [&](const poly::Conjunction& piece) { return Set(piece) & known; });
    std::erase_if(common, [&](const poly::Constraint& constraint) {
      return !all_of(sets, [&](const Set& set) { return Set(constraint).includes(set); });
    });
  }
  return Set(std::move(common)).gist(known).pieces().at(0);
}

}  // namespace loopwright::lower
