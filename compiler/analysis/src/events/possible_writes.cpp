#include "loopwright/analysis/possible_writes.hpp"

#include <algorithm>
#include <map>

#include "loopwright/analysis/wrapping.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::analysis {
namespace {

using poly::Set;
using Writes = std::vector<const Event*>;

/// Whether it is open if the write happens, or to which element or member it goes.
bool is_doubtful(const Event& write) {
  return !write.is_exact && (write.access->is_conditional || !write.access->is_affine() || write.access->field);
}

/// Whether the conditions of one branch or another hold, whatever the data are.
bool leave_no_gap(const std::vector<ir::Exprs>& branches) {
  if (branches.empty()) return false;
  const ir::Exprs& shortest = *std::ranges::min_element(branches, {}, &ir::Exprs::size);
  if (shortest.empty()) return true;
  const auto is_denied = [&](const ir::Exprs& conditions) { return contains(conditions, shortest[0][0]); };
  const bool is_else = shortest[0].is(ir::Op::logical_not) && any_of(branches, is_denied);
  const ir::Expr test = is_else ? shortest[0][0] : shortest[0], denial = ir::negation(test);
  const auto given = [&](const ir::Expr& holds, const ir::Expr& fails) {
    std::vector<ir::Exprs> open;
    for (const ir::Exprs& conditions : branches) {
      if (!contains(conditions, fails)) open.push_back(without(conditions, {holds}));
    }
    return open;
  };
  return leave_no_gap(given(denial, test)) && leave_no_gap(given(test, denial));
}

/// The event's name for one of its statement's inames.
poly::Affine dimension_of(const Event& event, Symbol iname) {
  const Symbols& inames = event.access->loops.inames;
  return event.dimensions.at(static_cast<std::size_t>(std::ranges::find(inames, iname) - inames.begin()));
}

/// Adds the conditions that hold where `condition` does: itself, and each side of an `and`.
void add_conjuncts(const ir::Expr& condition, ir::Exprs& found) {
  const std::size_t first = found.size();
  found.push_back(condition);
  for (std::size_t at = first; at < found.size(); ++at) {
    if (const ir::Expr each = found[at]; each.is(ir::Op::logical_and)) append(found, each->operands);
  }
}

/// The conditions under which its statement makes the read: its own, and those of a conditional that it is an arm of.
ir::Exprs conditions_around(const ir::KernelData& kernel, const Event& read) {
  if (read.statement != read.served) return {};
  const ir::Statement& statement = kernel.statements[read.statement];
  const auto reads = [&](const ir::Expr& expr) {
    bool found = false;
    ir::visit(ir::expand_rules(expr, kernel.rules), ir::Kind::load,
              [&](const ir::Expr& load) { found = found || load == read.access->element; });
    return found;
  };
  ir::Exprs found;
  for (const ir::Expr& condition : statement.predicates) {
    if (reads(condition)) return found;  // later conditions are tested after it
    add_conjuncts(condition, found);
  }
  const ir::Expr& value = statement.value;
  if (!value.is(ir::Op::select) || any_of(statement.targets, reads) || reads(value[0])) return found;
  if (!reads(value[2])) add_conjuncts(value[0], found);
  if (!reads(value[1])) found.push_back(ir::negation(value[0]));
  return found;
}

/// The pairs at which the loop bounds that the write reads from memory are still the same at the read. Both events
/// have one symbol for such a bound, so at other pairs it says nothing.
Set with_same_bounds(const Events& all, const Event& write, const Event& read) {
  Set pairs;
  for (const Symbol bound : write.bounds) {
    std::optional<std::size_t> depth = steady_depth(all, ir::load(bound), write.served, read.served);
    // A `break` ends its loop at another iteration each time.
    if (!all.kernel().variables.contains(bound) && !contains(read.bounds, bound))
      depth = write.written.shared_depth(read.written);
    pairs = depth ? pairs & together(write.written, read.written, *depth) : Set::nothing();
  }
  return pairs;
}

/// Finds the conditional writes that are sure as far as one read can tell.
class Branches {
 public:
  Branches(const Events& all, const Event& read)
      : all_(all), read_(read), holding_(conditions_around(all.kernel(), read)) {}

  /// For the first of each set of branches that leave no gap, the pairs with the read at which one of them happens.
  std::map<const Event*, Set> sure_points(const std::vector<Event>& writes) const {
    Writes open = filtered(map_to_vector(writes, [](const Event& write) { return &write; }),
                           [&](const Event* write) { return may_be_branch(*write); });
    std::ranges::sort(open, std::greater(), [](const Event* write) { return write->written.position->node; });
    std::map<const Event*, Set> found;
    const auto is_in_doubt = [](const Event* write) { return is_doubtful(*write); };
    for (auto next = std::ranges::find_if(open, is_in_doubt); next != open.end();
         next = std::ranges::find_if(open, is_in_doubt)) {
      const auto is_like = [this, model = *next](const Event* write) { return are_alike(*write, *model); };
      if (auto cover = first_cover(filtered(open, is_like))) found.insert(std::move(*cover));
      std::erase_if(open, is_like);
    }
    return found;
  }

 private:
  const ir::Statement& statement_of(const Event& event) const { return all_.kernel().statements[event.statement]; }

  bool may_be_branch(const Event& write) const {
    return write.statement == write.served && statement_of(write).kind == ir::StatementKind::assignment &&
           !write.access->field && write.access->is_affine();
  }

  /// The write's conditions that are affine, and so part of its `where`; or else the others.
  ir::Exprs conditions_of(const Event& write, bool affine) const {
    return filtered(statement_of(write).predicates, [&](const ir::Expr& condition) {
      return points_where(all_.kernel(), write.access->loops.domain, condition).has_value() == affine;
    });
  }

  /// Whether the two write the same element in the same iterations, on the same side of the read.
  bool are_alike(const Event& one, const Event& other) const {
    return one.access->element == other.access->element && one.written.position->path == other.written.position->path &&
           one.dimensions == other.dimensions && one.access->loops == other.access->loops &&
           conditions_of(one, true) == conditions_of(other, true) &&
           one.written.stands_before(read_.written) == other.written.stands_before(read_.written);
  }

  /// The pairs at which the write's condition holds because the read's does, if the read has it.
  std::optional<Set> implied_at(const Event& write, const ir::Expr& condition) const {
    if (!contains(holding_, condition)) return std::nullopt;
    const std::optional<std::size_t> depth = steady_depth(all_, condition, write.statement, read_.statement);
    if (!depth) return std::nullopt;
    Set pairs = together(write.written, read_.written, *depth);
    const Symbols names = ir::free_names(ir::expand_rules(condition, all_.kernel().rules));
    for (const Symbol iname : common(common(names, write.access->loops.inames), read_.access->loops.inames))
      pairs = pairs & poly::equal(dimension_of(write, iname), dimension_of(read_, iname));
    return pairs;
  }

  std::optional<std::pair<const Event*, Set>> first_cover(const Writes& latest_first) const {
    std::vector<ir::Exprs> branches;
    std::vector<poly::Conjunction> written;
    Set implied;
    for (const Event* write : latest_first) {
      ir::Exprs own;
      for (const ir::Expr& condition : conditions_of(*write, false)) {
        if (const std::optional<Set> pairs = implied_at(*write, condition)) {
          if (!pairs->includes(implied)) implied = implied & *pairs;
        } else {
          own.push_back(condition);
        }
      }
      const auto is_steady = [&](const ir::Expr& condition) {
        return steady_depth(all_, condition, write->statement, latest_first[0]->statement).has_value();
      };
      if (!all_of(own, is_steady)) continue;
      branches.push_back(std::move(own));
      add_each_unique(written, write->where.pieces());
      if (leave_no_gap(branches)) return std::pair(write, Set::union_of(written) & implied);
    }
    return std::nullopt;
  }

  const Events& all_;
  const Event& read_;
  ir::Exprs holding_;  ///< at the read
};

/// The pairs in which `read` sees `write` if that happens, where `sure` is its flow from the writes that surely do.
Set possible_pairs(const Event& read, const Event& write, const Set& same_bounds, const Flow& sure, std::size_t rank) {
  Set unhidden = sure.unwritten;
  for (const Source& source : sure.sources) {
    const Event other = source.write->copy("+");
    const Set overwritten = pairs_with(source, other) & earlier(other.written, write.written);
    unhidden = unhidden | overwritten.project_out(other.dimensions);
  }
  Set happens = write.where;
  if (!write.bounds.empty()) happens = (happens & same_bounds) | (happens.project_out(write.bounds) - same_bounds);
  return unhidden & happens & all_equal(written_cell(read, rank), written_cell(write, rank)) &
         earlier(write.written, read.written);
}

}  // namespace

std::optional<std::size_t> steady_depth(const Events& all, const ir::Expr& condition, std::size_t first,
                                        std::size_t second) {
  const LoopNest& nest = all.written();
  std::size_t depth = 0;
  for (const Symbol variable : variables_read(all.kernel(), {.value = condition})) {
    for (const auto& [writer, access] : all.sites(variable)) {
      if (!access->is_write || all.kernel().statements[writer].duty != ir::Duty::written) continue;
      // A writer outside the span of the two comes between them only through a loop that it shares with one.
      const std::size_t node = nest.positions[writer].node;
      const bool is_before = node < nest.positions[first].node, is_after = node >= nest.positions[second].node;
      if (!is_before && !is_after) return std::nullopt;
      depth = std::max(depth, nest.shared_depth(writer, is_before ? first : second));
    }
  }
  return depth <= nest.shared_depth(first, second) ? std::optional(depth) : std::nullopt;
}

Flow possible_writes(const Events& all, const Event& read, const std::vector<Event>& writes, std::size_t rank) {
  if (all_of(writes, [](const Event& write) { return write.is_exact; })) return last_writes(read, writes, rank);
  const std::map<const Event*, Set> covers = Branches(all, read).sure_points(writes);
  Writes originals;
  std::vector<Event> sure;
  for (const Event& write : writes) {
    const auto cover = covers.find(&write);
    if (cover == covers.end() && is_doubtful(write)) continue;
    originals.push_back(&write);
    sure.push_back(write);
    Set& where = sure.back().where;
    if (cover != covers.end()) where = is_doubtful(write) ? cover->second : cover->second | write.where;
    where = where & with_same_bounds(all, write, read);
  }
  const Flow sure_flow = last_writes(read, sure, rank);
  Flow flow{{}, sure_flow.unwritten};
  const auto add = [&](const Event& write, const Set& pairs) {
    if (!pairs.is_empty()) flow.sources.push_back({&write, pairs});
  };
  for (const Source& source : sure_flow.sources) {
    const Event& write = *originals[static_cast<std::size_t>(source.write - sure.data())];
    add(write, source.pairs & write.where);
  }
  for (const Event& write : writes) {
    if (!write.is_exact) add(write, possible_pairs(read, write, with_same_bounds(all, write, read), sure_flow, rank));
  }
  return flow;
}

Set unreached(const Flow& flow) {
  Set points = flow.unwritten;
  for (const Source& source : flow.sources) points = points - source.pairs.project_out(source.write->dimensions);
  return points;
}

}  // namespace loopwright::analysis
