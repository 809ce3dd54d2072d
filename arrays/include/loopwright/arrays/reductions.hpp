#pragma once

// NumPy's reductions. A result stays on the device, even if it is one number; `item<T>()` fetches that.

#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "loopwright/runtime/array.hpp"

namespace loopwright {

/// One axis, a list of them, or by default all.
struct AxisList : std::optional<std::vector<int>> {
  AxisList() = default;
  AxisList(int axis) : optional(std::vector<int>{axis}) {}
  AxisList(std::initializer_list<int> axes) : optional(std::vector<int>(axes)) {}
  AxisList(std::vector<int> axes) : optional(std::move(axes)) {}
};

struct ReduceOptions {
  AxisList axis;
  bool keepdims = false;  ///< the reduced axes stay, with length 1
  DType dtype;            ///< to which the elements are converted first
};

/// Truth values and narrow integers are added and multiplied in 64 bits.
Array sum(const Array& array, const ReduceOptions& options = {});
Array prod(const Array& array, const ReduceOptions& options = {});
Array mean(const Array& array, const ReduceOptions& options = {});
/// A NaN wins. An axis of length 0 is refused.
Array min(const Array& array, const ReduceOptions& options = {});
Array max(const Array& array, const ReduceOptions& options = {});
Array any(const Array& array, const ReduceOptions& options = {});
Array all(const Array& array, const ReduceOptions& options = {});

/// The running sums along an axis, or with none, of all the elements in C order.
Array cumsum(const Array& array, std::optional<int> axis = {}, DType dtype = {});

}  // namespace loopwright
