#pragma once

// What a kernel costs: operations, memory accesses, barriers and footprints. docs/counting.md has the rules.
// In a key, an empty field stands for "any".

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "loopwright/count/count.hpp"
#include "loopwright/ir/kernel.hpp"
#include "loopwright/support/dtype.hpp"
#include "loopwright/support/target.hpp"

namespace loopwright {

struct Operation {
  DType dtype;  ///< that it computes in
  /// "add" (and subtraction), "mul", "div" (and remainders), "pow", "shift", "bw", "maxmin" or "func:NAME".
  std::string name;

  bool operator==(const Operation&) const = default;
  bool fits(const Operation& pattern) const;
  std::string str() const;
};

struct MemAccess {
  /// For each hardware axis that the access is in, how many elements lie between the accesses of neighbours on it: an
  /// expression in the sizes, or "irregular".
  using Strides = std::map<int, std::string>;

  std::string mtype;  ///< "global" or "local"
  DType dtype;
  std::string direction;  ///< "load" or "store"
  std::string variable;
  std::string variable_tag;  ///< the `t` of `a$t[i]`
  Strides lid_strides, gid_strides;

  bool operator==(const MemAccess&) const = default;
  bool fits(const MemAccess& pattern) const;
  /// Whether a sub-group's work-items count as one: in local memory, or where neighbours on `l.0` share an element.
  bool is_once_per_subgroup() const;
  std::int64_t bytes(const Span& where) const;  ///< of one element
  std::string str() const;
};

struct Synchronization {
  std::string kind;  ///< "kernel_launch", "barrier_global" or "barrier_local"

  bool operator==(const Synchronization&) const = default;
  bool fits(const Synchronization& pattern) const;
  std::string str() const { return kind; }
};

struct CountOptions {
  /// Count a statement again for each work-item or group that repeats it for want of an iname on that axis.
  bool count_redundant_work = false;
  bool count_within_subscripts = true;  ///< for operations
  /// If not 0, a group's work-items are taken in sub-groups of this size, as loopy does. Operations, and the accesses
  /// that are `is_once_per_subgroup`, then count once for each sub-group.
  int subgroup_size = 0;
  std::optional<std::vector<std::string>> statements;  ///< the ids of those to count, as from `find_instructions`
};

// The types of the kernel's inputs must be known.
CountMap<Operation> get_op_map(const Kernel& kernel, const CountOptions& options = {});
/// Of global and local memory. Private variables are not counted.
CountMap<MemAccess> get_mem_access_map(const Kernel& kernel, const CountOptions& options = {});
/// The launches of one call, and the barriers that one work-item of the first group passes in it.
CountMap<Synchronization> get_synchronization_map(const Kernel& kernel, Target target = Target::opencl);

/// How many distinct elements of each array in global or local memory are loaded, and how many are stored.
CountMap<MemAccess> gather_access_footprints(const Kernel& kernel);
CountMap<MemAccess> gather_access_footprint_bytes(const Kernel& kernel);

/// The real operations among `operations`. A vector's count for each lane, and a complex one for those that it takes.
Count floating_point_operations(const CountMap<Operation>& operations);

// loopy's older names.
inline CountMap<Operation> get_op_poly(const Kernel& kernel) { return get_op_map(kernel); }
inline CountMap<MemAccess> get_gmem_access_poly(const Kernel& kernel) {
  return get_mem_access_map(kernel).filter_by({.mtype = "global"});
}
inline CountMap<Synchronization> get_synchronization_poly(const Kernel& kernel) {
  return get_synchronization_map(kernel);
}
inline CountMap<MemAccess> sum_mem_access_to_bytes(const CountMap<MemAccess>& map) { return map.to_bytes(); }
template <class Key>
std::string stringify_stats_mapping(const CountMap<Key>& map) {
  return map.str();
}

}  // namespace loopwright
