#pragma once

#include <unordered_map>
#include <unordered_set>

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::ir {

/// Hands out many names, numbered as `KernelData::fresh_name` does, without adding them to a kernel.
class NameSupply {
 public:
  /// Returns whether the name was free.
  bool reserve(Symbol name) { return taken_.insert(name).second; }

  Symbol fresh(Symbol wanted) {
    // Counting on from the last one keeps a run of equal requests linear.
    Symbol& last = last_.try_emplace(wanted, wanted).first->second;
    last = first_free_name(last.str(), [&](Symbol name) { return taken_.contains(name); });
    reserve(last);
    return last;
  }

 private:
  std::unordered_set<Symbol> taken_;
  std::unordered_map<Symbol, Symbol> last_;
};

}  // namespace loopwright::ir
