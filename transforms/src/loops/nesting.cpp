#include "loops/nesting.hpp"

#include <algorithm>

#include "loopwright/support/ranges.hpp"

namespace loopwright::transforms {

Nesting::Nesting(const std::vector<Symbols>& lists) {
  for (const Symbols& list : lists) {
    for (std::size_t at = 1; at < list.size(); ++at) add_unique(next_inside_[list[at - 1]], list[at]);
  }
}

Nesting Nesting::of_priorities(const ir::KernelData& kernel) {
  return Nesting(map_to_vector(kernel.priorities, [](const ir::Priority& priority) { return priority.inames; }));
}

bool Nesting::is_outside(Symbol outer, Symbol inner) const {
  Symbols reached{outer};
  for (std::size_t at = 0; at < reached.size(); ++at) {
    const auto found = next_inside_.find(reached[at]);
    if (found != next_inside_.end()) add_each_unique(reached, found->second);
  }
  return outer != inner && contains(reached, inner);
}

bool Nesting::orders_any_two(const Symbols& loops) const {
  return any_of(loops,
                [&](Symbol outer) { return any_of(loops, [&](Symbol inner) { return is_outside(outer, inner); }); });
}

Symbols Nesting::sort(Symbols loops) const {
  for (auto rest = loops.begin(); rest != loops.end(); ++rest) {
    const auto outermost = std::find_if(rest, loops.end(), [&](Symbol inner) {
      return std::none_of(rest, loops.end(), [&](Symbol outer) { return is_outside(outer, inner); });
    });
    if (outermost != loops.end()) std::rotate(rest, outermost, outermost + 1);
  }
  return loops;
}

}  // namespace loopwright::transforms
