#include "creation/sorting.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>

namespace loopwright::frontend {

Sorted sort_by_needs(std::size_t count, FunctionRef<std::vector<std::size_t>(std::size_t)> needs_of) {
  enum class State : std::uint8_t { unseen, open, done };
  std::vector<State> states(count, State::unseen);
  std::vector<std::size_t> path;
  std::vector<std::vector<std::size_t>> unmet;  // for each item of the path, the last first
  const auto enter = [&](std::size_t item) {
    states[item] = State::open;
    path.push_back(item);
    unmet.push_back(needs_of(item));
    std::ranges::sort(unmet.back(), std::greater());
  };

  Sorted sorted;
  for (std::size_t root = 0; root < count; ++root) {
    if (states[root] == State::unseen) enter(root);
    while (!path.empty()) {
      if (unmet.back().empty()) {
        states[path.back()] = State::done;
        sorted.order.push_back(path.back());
        path.pop_back();
        unmet.pop_back();
        continue;
      }
      const std::size_t need = unmet.back().back();
      unmet.back().pop_back();
      if (states[need] == State::open) return {{}, {std::ranges::find(path, need), path.end()}};
      if (states[need] == State::unseen) enter(need);
    }
  }
  return sorted;
}

}  // namespace loopwright::frontend
