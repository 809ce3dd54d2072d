#include "tuning/search.hpp"

#include <algorithm>
#include <iterator>

namespace loopwright::runtime {

Search::Search(std::vector<std::size_t> lengths, Combination start, std::uint64_t seed)
    : lengths_(std::move(lengths)), start_(std::move(start)), engine_(seed), cursor_(lengths_.size()) {
  claim(start_);
}

std::optional<Combination> Search::propose() {
  if (lengths_.empty()) return std::nullopt;
  const bool crosses = ++turn_ % 3 == 0 && ranking_.size() >= 3;
  std::optional<Combination> found = crosses ? offspring() : neighbour();
  if (!found) found = crosses ? neighbour() : offspring();
  return found ? found : next_in_order();
}

const Combination& Search::ranked(std::size_t rank) const {
  if (ranking_.empty()) return start_;
  return std::next(ranking_.begin(), static_cast<std::ptrdiff_t>(rank % ranking_.size()))->second;
}

/// The parameters take turns, or the first would be tried again after each gain, and the last never.
std::optional<Combination> Search::neighbour() {
  const Combination& best = ranked(0);
  for (std::size_t step = 1; step < std::ranges::max(lengths_); ++step) {
    for (std::size_t tried = 0; tried < lengths_.size(); ++tried) {
      const std::size_t axis = next_axis_++ % lengths_.size();
      for (const std::size_t position : {best[axis] + step, best[axis] - step}) {  // below 0, it wraps out of range
        Combination changed = best;
        changed[axis] = position;
        if (position < lengths_[axis] && claim(changed)) return changed;
      }
    }
  }
  return std::nullopt;
}

/// The more often that gives nothing new, the more parameters get a random value.
std::optional<Combination> Search::offspring() {
  constexpr std::size_t parents = 8, attempts = 8;
  const auto parent = [&] { return ranked(random_below(1 + random_below(parents))); };
  for (std::size_t attempt = 0; attempt < attempts * (lengths_.size() + 1); ++attempt) {
    Combination child = parent();
    const Combination mate = parent();
    for (std::size_t axis = 0; axis < child.size(); ++axis) {
      if (random_below(2) == 0) child[axis] = mate[axis];
    }
    for (std::size_t mutations = attempt / attempts; mutations > 0; --mutations) {
      const std::size_t axis = random_below(child.size());
      child[axis] = random_below(lengths_[axis]);
    }
    if (claim(child)) return child;
  }
  return std::nullopt;
}

std::optional<Combination> Search::next_in_order() {
  while (!claim(cursor_)) {
    std::size_t axis = 0;
    while (axis < cursor_.size() && cursor_[axis] + 1 == lengths_[axis]) ++axis;
    if (axis == cursor_.size()) return std::nullopt;
    std::fill_n(cursor_.begin(), axis, 0);
    ++cursor_[axis];
  }
  return cursor_;
}

}  // namespace loopwright::runtime
