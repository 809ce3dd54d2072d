#pragma once

// Counts how often the things in a kernel happen.

#include <map>
#include <memory>
#include <unordered_set>
#include <utility>

#include "loopwright/count/costs.hpp"
#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::count {

/// The points of `where`, along `inames`.
struct Occasions {
  Symbols inames;
  poly::Set where;
  bool is_conditional = false;  ///< the data may leave some of them out
};

class Census {
 public:
  explicit Census(const Kernel& kernel, const CountOptions& options = {});

  /// With its calls inlined, its rules expanded, and its types and address spaces inferred.
  const ir::KernelData& kernel() const { return kernel_; }

  Count count(const Occasions& occasions);
  /// The same for something inside a statement, which a `break` may cut short and other work-items may repeat.
  Count count_in(const ir::Statement& statement, Occasions occasions);
  /// The same, once for each sub-group if the options give those a size.
  Count count_by_subgroup(const ir::Statement& statement, Occasions occasions);

 private:
  Count count_afresh(const Occasions& occasions) const;
  void find_axes();
  std::int64_t subgroups_in_group();
  Occasions with_context(const ir::Statement& statement, Occasions occasions) const;
  void add_repeats(const ir::Statement& statement, Occasions& occasions) const;

  ir::KernelData kernel_;
  std::shared_ptr<const poly::Set> usual_sizes_;
  std::unordered_set<Symbol> broken_loops_;
  std::map<ir::Tag, poly::Set> axes_;  // the indices along each hardware axis, if repeats are counted
  Symbols work_item_indices_;          // the inames and the indices of the local axes
  int subgroup_size_;
  std::int64_t subgroups_ = 0;  // in one group, once that is known
  std::map<std::pair<const void*, Symbols>, std::pair<poly::Set, Count>> known_;
};

}  // namespace loopwright::count
