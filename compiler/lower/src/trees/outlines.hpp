#pragma once

// What each node of the scheduled nest ranges over.

#include <map>
#include <vector>

#include "checks/checks.hpp"

namespace loopwright::lower {

using Pieces = std::vector<poly::Conjunction>;

class Outlines {
 public:
  Outlines(const Schedule& schedule, const ir::KernelData& kernel, const Barriers& barriers);

  /// The one name that stands for each axis of a launch; empty where it uses none.
  const std::array<Symbol, analysis::axis_count>& axis_names(std::size_t launch) const { return axis_names_[launch]; }
  /// The other hardware inames of the launch, in terms of those.
  const poly::Substitution& aliases(std::size_t launch) const { return aliases_[launch]; }
  /// A work-item's number in its group, and how many the group has.
  std::pair<poly::Affine, std::int64_t> work_item(std::size_t launch) const;
  /// The exact points of a statement, over the axes' names. On an axis where it runs just once, that is index 0.
  const poly::Set& domain(std::size_t statement) const { return domains_[statement]; }

  /// Sets over the loops around a node, and for a loop over itself too, whose union holds all that runs in it.
  /// They mention no temporary that the node writes.
  const std::vector<poly::Set>& of(std::size_t node);
  /// The same with the node's own loop left out.
  std::vector<poly::Set> from_outside(std::size_t node);

  bool holds_barrier(std::size_t node) const { return holds_barrier_[node]; }
  /// The statements inside a node, in order.
  std::vector<std::size_t> statements_in(std::size_t node) const;

 private:
  void name_axes();
  void add_domains();
  bool is_test_of_while(std::size_t node) const;

  const Schedule& schedule_;
  const ir::KernelData& kernel_;
  const analysis::LoopNest& nest_;
  std::vector<std::array<Symbol, analysis::axis_count>> axis_names_;
  std::vector<poly::Substitution> aliases_;
  std::vector<poly::Set> domains_;
  std::vector<bool> holds_barrier_;
  std::map<std::size_t, std::vector<poly::Set>> outlines_;
};

/// The pieces of the sets that have points within `known`, less those that lie inside others.
Pieces distinct_pieces(const std::vector<poly::Set>& sets, const poly::Set& known);
/// Those constraints of the pieces that hold on all of them and do not follow from `known`.
poly::Conjunction common_constraints(const Pieces& pieces, const poly::Set& known);

}  // namespace loopwright::lower
