#pragma once

// New arrays. `to_device`, `empty` and `zeros` need no kernel, and stand beside `Array` itself.

#include <optional>
#include <vector>

#include "loopwright/runtime/array.hpp"

namespace loopwright {

/// With no dtype, a C++ integer gives int64 and any other value its own type.
Array full(const Device& device, Shape shape, const Scalar& value, DType dtype = {}, Order order = Order::c);
Array ones(const Device& device, Shape shape, DType dtype, Order order = Order::c);

/// From `start`, or 0, up to but not including `stop`. With no dtype, integers give int64 and reals float64.
Array arange(const Device& device, const Scalar& stop);
Array arange(const Device& device, const Scalar& start, const Scalar& stop, const Scalar& step = 1, DType dtype = {});

/// These take the model's device, shape and order of axes in memory, and its dtype unless another is given.
Array empty_like(const Array& model, DType dtype = {});
Array zeros_like(const Array& model, DType dtype = {});
Array ones_like(const Array& model, DType dtype = {});
Array full_like(const Array& model, const Scalar& value, DType dtype = {});

/// A packed copy. With no order, its axes lie in memory as the array's do.
Array copy(const Array& array, std::optional<Order> order = {});

/// Joins arrays along an axis that they have, or along a new one.
Array concatenate(const std::vector<Array>& arrays, int axis = 0);
Array stack(const std::vector<Array>& arrays, int axis = 0);

}  // namespace loopwright
