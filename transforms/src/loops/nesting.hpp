#pragma once

#include <map>
#include <vector>

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::transforms {

/// The partial order of loops that several lists, each outermost first, add up to.
class Nesting {
 public:
  explicit Nesting(const std::vector<Symbols>& lists);
  static Nesting of_priorities(const ir::KernelData& kernel);

  bool is_outside(Symbol outer, Symbol inner) const;
  bool orders_any_two(const Symbols& loops) const;
  /// `loops` in this order, and otherwise as they stand.
  Symbols sort(Symbols loops) const;

 private:
  std::map<Symbol, Symbols> next_inside_;
};

}  // namespace loopwright::transforms
