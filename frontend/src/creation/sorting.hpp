#pragma once

#include <cstddef>
#include <vector>

#include "loopwright/support/function_ref.hpp"

namespace loopwright::frontend {

struct Sorted {
  std::vector<std::size_t> order;  ///< each item after those that it needs, and otherwise by number
  std::vector<std::size_t> cycle;  ///< if there is no such order: items of which each needs the next
};

/// Sorts the items 0 to `count - 1`: domains by their nesting, rules and functions by their calls.
Sorted sort_by_needs(std::size_t count, FunctionRef<std::vector<std::size_t>(std::size_t)> needs_of);

}  // namespace loopwright::frontend
