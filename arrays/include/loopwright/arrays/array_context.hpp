#pragma once

// What a program needs to make arrays and call kernels without naming a device or a schedule.

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "loopwright/runtime/executor.hpp"

namespace loopwright {

/// The tag of an array whose first axis counts a mesh's elements.
inline constexpr const char* first_axis_is_elements = "first_axis_is_elements";

/// The same elements with one more tag, on the whole array or on one axis.
Array tag(const Array& array, const std::string& name);
Array tag_axis(const Array& array, int axis, const std::string& name);

/// Those of each argument of a call that has any.
using ArgumentTags = std::map<std::string, ArrayTags>;

/// Puts an outer loop on g.0, and an inner one, split by 16, on l.0. They are `iel` and `idof`, or `i0` and `i1`, or
/// else the subscripts of an array that is tagged `first_axis_is_elements`. A kernel that has no loop, or has one on a
/// hardware axis, stays as it is. Any other is refused.
Kernel default_transform(const Kernel& kernel, const ArgumentTags& tags);

struct ArrayContextOptions {
  /// Schedules a kernel. It is called once for each kernel and set of tags.
  std::function<Kernel(const Kernel&, const ArgumentTags&)> transform = default_transform;
  /// `call` waits until no more launches of its kernel than this are unfinished.
  int launches_ahead = 10;
};

/// A finished array that belongs to no queue. It can only be kept, and thawed.
class FrozenArray {
 public:
  DType dtype() const { return array_.dtype(); }
  const Shape& shape() const { return array_.shape(); }
  const ArrayTags& tags() const { return array_.tags(); }

 private:
  friend class ArrayContext;
  explicit FrozenArray(Array array) : array_(std::move(array)) {}

  Array array_;
};

/// Its arrays are plain ones, so all the array functions take them. Copies are the same context, and may be used from
/// several threads at once.
class ArrayContext {
 public:
  explicit ArrayContext(Device device, ArrayContextOptions options = {});

  const Device& device() const;
  /// Another context with the same device and options, which has called no kernel yet.
  ArrayContext clone() const;

  Array empty(Shape shape, DType dtype, Order order = Order::c) const;
  Array zeros(Shape shape, DType dtype, Order order = Order::c) const;
  template <class Elements>
  Array from_host(const Elements& elements) const {
    return to_device(device(), elements);
  }
  template <class Elements>
  Array from_host(const Elements& elements, Shape shape, Order order = Order::c) const {
    return to_device(device(), elements, std::move(shape), order);
  }
  template <Element T>
  std::vector<T> to_host(const Array& array) const {
    return array.get<T>();
  }

  /// Waits for the array's work. The result shares its buffer.
  FrozenArray freeze(const Array& array) const;
  /// An array on this context's queue. It is a copy only if the frozen one lies in another device's memory.
  Array thaw(const FrozenArray& frozen) const;

  /// Runs the kernel as the hook transforms it.
  Outputs call(const Kernel& kernel, const Arguments& arguments, const Caller& caller = Caller()) const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace loopwright
