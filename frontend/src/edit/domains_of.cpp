#include "loopwright/frontend/domains_of.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "creation/domains.hpp"
#include "loopwright/ir/reindex.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::frontend {
namespace {

using poly::Set;
using Positions = std::vector<std::size_t>;

class DomainFinder {
 public:
  explicit DomainFinder(const ir::KernelData& kernel) : kernel_(kernel) {
    for (const ir::Statement& statement : kernel.statements) {
      ir::for_each_nest(kernel, statement, [&](const ir::Loops& nest) { add_nest(nest); });
    }
    for (const ir::Loops& idle : kernel.idle_loops) add_nest(idle);
  }

  std::vector<Domain> run() {
    group_inames();
    std::map<Symbol, Symbols> groups;
    Symbols leaders;
    for (const ir::Iname& iname : kernel_.inames) {
      if (!users_.contains(iname.name)) continue;
      Symbols& group = groups[leader_of(iname.name)];
      if (group.empty()) leaders.push_back(leader_of(iname.name));
      group.push_back(iname.name);
    }
    std::vector<Domain> domains = map_to_vector(leaders, [&](Symbol leader) { return domain_of(groups.at(leader)); });
    for (const Set& condition : sets_[{}]) {
      if (!condition.is_plainly_everything()) domains.push_back({{}, condition, condition.symbols(), kernel_.span});
    }
    return domains;
  }

 private:
  void add_nest(const ir::Loops& nest) {
    std::vector<Set>& known = sets_[nest.inames];
    if (contains(known, nest.domain)) return;
    known.push_back(nest.domain);
    for (const Symbol iname : nest.inames) users_[iname].push_back(nests_.size());
    nests_.push_back({nest.inames, nest.domain});
  }

  bool encloses(Symbol outer, Symbol inner) const {
    return all_of(users_.at(inner), [&](std::size_t at) { return contains(nests_[at].inames, outer); });
  }

  Symbol leader_of(Symbol iname) const {
    for (auto link = links_.find(iname); link != links_.end(); link = links_.find(iname)) iname = link->second;
    return iname;
  }

  void join_groups(Symbol one, Symbol other) {
    if (leader_of(one) != leader_of(other)) links_.emplace(leader_of(other), leader_of(one));
  }

  void group_inames() {
    std::map<Positions, Symbol> first_with;
    for (const ir::Iname& iname : kernel_.inames) {
      if (const auto users = users_.find(iname.name); users != users_.end())
        join_groups(first_with.try_emplace(users->second, iname.name).first->second, iname.name);
    }
    for (const ir::Loops& nest : nests_) {
      for (const poly::Conjunction& piece : nest.domain.pieces()) {
        for (const poly::Constraint& constraint : piece) join_tied(common(constraint.value.symbols(), nest.inames));
      }
    }
  }

  void join_tied(const Symbols& tied) {
    for (const Symbol one : tied) {
      for (const Symbol other : tied) {
        if (!encloses(one, other) && !encloses(other, one)) join_groups(one, other);
      }
    }
  }

  /// Every point of `part` at which something runs, among the nests that have all of it.
  Set points_of(const Symbols& part, const Symbols& outer) const {
    std::vector<Set> seen;
    Set whole = Set::nothing();
    for (const std::size_t at : users_.at(part[0])) {
      const ir::Loops& nest = nests_[at];
      if (!contains_all(nest.inames, part)) continue;
      const Set own = nest.domain.project_out(without(without(nest.inames, part), outer));
      if (contains(seen, own)) continue;
      if (seen.empty() || !whole.includes(own)) whole = seen.empty() || own.includes(whole) ? own : whole | own;
      seen.push_back(own);
    }
    return whole;
  }

  Domain domain_of(const Symbols& group) const {
    std::vector<Symbols> parts;
    Symbols outer = without(nests_[users_.at(group[0])[0]].inames, group);
    for (const Symbol iname : group) {
      for (const std::size_t at : users_.at(iname)) {
        add_unique(parts, common(group, nests_[at].inames));
        outer = common(std::move(outer), nests_[at].inames);
      }
    }
    Set set;
    for (const Symbols& part : parts) {
      const auto is_larger = [&](const Symbols& other) { return other != part && contains_all(other, part); };
      if (!any_of(parts, is_larger)) set = set & points_of(part, outer);
    }
    if (!outer.empty()) set = without_outer_bounds(set, group);
    return {group, set, without(set.symbols(), group), kernel_.inames.at(group[0]).span};
  }

  static Set without_outer_bounds(const Set& set, const Symbols& group) {
    if (set.pieces().size() != 1) return set.gist(set.project_out(group));
    return constraints_on(set, group);
  }

  const ir::KernelData& kernel_;
  std::vector<ir::Loops> nests_;  ///< no two alike
  std::map<Symbols, std::vector<Set>> sets_;
  std::unordered_map<Symbol, Positions> users_;
  std::unordered_map<Symbol, Symbol> links_;  ///< toward the leader of its group
};

}  // namespace

std::vector<Domain> domains_of(const ir::KernelData& kernel) { return DomainFinder(kernel).run(); }

std::string to_string(const Domain& domain) {
  const std::string parameters = domain.parameters.empty() ? "" : fmt::format("[{}] -> ", join(domain.parameters));
  return fmt::format("{}{{[{}]: {}}}", parameters, join(domain.inames), domain.set);
}

}  // namespace loopwright::frontend
