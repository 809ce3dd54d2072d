#include "loopwright/analysis/flow.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::analysis {
namespace {

using poly::Set;

/// Of the pairs of a read and a write to its `cell`, those with the write's last iteration. Its outermost `depth` loops
/// are the read's.
Set latest(const Set& pairs, const Event& write, const std::vector<poly::Affine>& cell, std::size_t depth) {
  const std::vector<poly::Affine>& coordinates = write.written.coordinates;
  // Where the other loops are all subscripts, each cell is written once.
  const auto is_subscript = [&](const poly::Affine& coordinate) { return contains(cell, coordinate); };
  if (all_of(std::span(coordinates).subspan(depth), is_subscript)) return pairs;
  Symbols order;
  poly::Substitution values;
  Set timed = pairs;
  for (std::size_t level = depth; level < coordinates.size(); ++level) {
    values.emplace(order.emplace_back(fmt::format("#time{}", level)), coordinates[level]);
    timed = timed & poly::equal(order.back(), coordinates[level]);
  }
  return pairs & timed.project_out(write.dimensions).last_in(order).substitute(values);
}

/// Where several statements write at the same level, only the latest counts.
void keep_latest(std::vector<Source>& rivals) {
  const std::vector<Source> all = rivals;
  for (Source& source : rivals) {
    for (const Source& rival : all) {
      if (rival.write == source.write) continue;
      const Event other = rival.write->copy("+");
      const Set beaten = source.pairs & pairs_with(rival, other) & earlier(source.write->written, other.written);
      if (!beaten.is_empty()) source.pairs = source.pairs - beaten.project_out(other.dimensions);
    }
  }
}

class Search {
 public:
  Search(const Event& read, std::size_t rank)
      : read_(read), cell_(written_cell(read, rank)), rank_(rank), flow_{{}, read.where} {}

  /// Takes what `writes` supply among the points that no later write has.
  void add(const std::vector<const Event*>& writes, std::size_t level) {
    std::vector<Source> rivals;
    for (const Event* write : writes) {
      const std::vector<poly::Affine> cell = written_cell(*write, rank_);
      const Set pairs =
          flow_.unwritten & write->where & all_equal(cell_, cell) & earlier_at(write->written, read_.written, level);
      if (!pairs.is_empty()) rivals.push_back({write, latest(pairs, *write, cell, level)});
    }
    for (const Source& source : rivals)
      flow_.unwritten = flow_.unwritten - source.pairs.project_out(source.write->dimensions);
    keep_latest(rivals);
    append(flow_.sources, filtered(std::move(rivals), [](const Source& source) { return !source.pairs.is_empty(); }));
  }

  bool is_done() const { return flow_.unwritten.pieces().empty(); }
  Flow take() { return std::move(flow_); }

 private:
  const Event& read_;
  std::vector<poly::Affine> cell_;
  std::size_t rank_;
  Flow flow_;
};

}  // namespace

std::vector<poly::Affine> written_cell(const Event& event, std::size_t rank) {
  std::vector<poly::Affine> cell = event.cell;
  const std::size_t subscripts = event.access->subscripts.size();
  if (rank < subscripts)
    cell.erase(cell.begin() + static_cast<std::ptrdiff_t>(rank),
               cell.begin() + static_cast<std::ptrdiff_t>(subscripts));
  append(cell, event.key);
  return cell;
}

poly::Substitution renaming(const Event& event, const Event& copy) {
  poly::Substitution names;
  for (std::size_t at = 0; at < copy.dimensions.size(); ++at) names.emplace(event.dimensions[at], copy.dimensions[at]);
  for (std::size_t at = 0; at < copy.bounds.size(); ++at) names.emplace(event.bounds[at], copy.bounds[at]);
  return names;
}

Set pairs_with(const Source& source, const Event& copy) {
  return source.pairs.substitute(renaming(*source.write, copy));
}

Flow last_writes(const Event& read, const std::vector<Event>& writes, std::size_t rank) {
  std::vector<const Event*> latest_first = map_to_vector(writes, [](const Event& write) { return &write; });
  std::ranges::stable_sort(
      latest_first, [](const Event* one, const Event* other) { return other->written.stands_before(one->written); });
  Search search(read, rank);
  for (std::size_t depth = read.written.coordinates.size() + 1; depth-- > 0 && !search.is_done();) {
    // First the earlier iterations of the loop at this depth, then what stands before that loop.
    search.add(
        filtered(latest_first, [&](const Event* write) { return write->written.shared_depth(read.written) > depth; }),
        depth);
    std::vector<const Event*> batch;
    for (const Event* write : latest_first) {
      if (search.is_done()) break;
      if (write->written.shared_depth(read.written) != depth || !write->written.stands_before(read.written)) continue;
      if (!batch.empty() && batch.back()->written.shared_depth(write->written) == depth)
        search.add(std::exchange(batch, {}), depth);
      batch.push_back(write);
    }
    search.add(batch, depth);
  }
  return search.take();
}

void separate_reentered_loops(const Events& all, std::vector<Event>& events, std::size_t rank) {
  const LoopNest& nest = all.written();
  if (events.empty() || any_of(events, [](const Event& event) { return event.written.position == nullptr; })) return;
  for (const std::size_t first_node : events[0].written.position->path) {
    std::vector<poly::Affine> values;
    bool is_reentered = false;
    for (const Event& event : events) {
      const std::vector<std::size_t>& path = event.written.position->path;
      const auto node = std::ranges::find_if(
          path, [&](std::size_t one) { return nest.nodes[one].loop == nest.nodes[first_node].loop; });
      if (node == path.end()) break;
      const poly::Affine& value = event.written.coordinates[static_cast<std::size_t>(node - path.begin())];
      const auto indexes_by_it = [&](std::size_t axis) {
        const std::optional<poly::Affine>& subscript = event.access->subscripts[axis];
        return subscript && any_of(value.symbols(), [&](Symbol iname) { return subscript->mentions(iname); });
      };
      bool is_indexed = false;
      for (std::size_t axis = 0; axis < std::min(rank, event.access->subscripts.size()); ++axis)
        is_indexed |= indexes_by_it(axis);
      if (event.is_write && is_indexed) break;
      is_reentered = is_reentered || *node != first_node;
      values.push_back(value);
    }
    if (values.size() < events.size() || !is_reentered) continue;
    for (std::size_t at = 0; at < events.size(); ++at) events[at].key.push_back(values[at]);
  }
}

}  // namespace loopwright::analysis
