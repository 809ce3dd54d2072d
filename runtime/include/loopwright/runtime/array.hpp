#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <vector>

#include "loopwright/runtime/device.hpp"
#include "loopwright/runtime/layout.hpp"
#include "loopwright/runtime/scalar.hpp"

namespace loopwright {

namespace runtime {
class Memory;
}

/// Elements of one dtype in a device's memory. An array is a view: its copies, and the views made from it, share the
/// buffer, which lives as long as any of them.
class Array {
 public:
  /// A new array whose buffer is filled with zeros.
  Array(Device device, DType dtype, Layout layout);

  const Device& device() const { return device_; }
  DType dtype() const { return dtype_; }
  const Layout& layout() const { return *layout_; }
  const Shape& shape() const { return layout_->shape; }
  const Shape& strides() const { return layout_->strides; }  ///< in elements
  std::int64_t offset() const { return layout_->offset; }    ///< in elements
  std::int64_t size() const { return layout_->size(); }
  const std::shared_ptr<runtime::Memory>& buffer() const { return buffer_; }

  /// Other elements of the same buffer.
  Array view(Layout layout) const;
  /// A new array with the same values, on any device and in any layout of the same shape.
  Array copy_to(const Device& device, Layout layout) const;

  /// The elements in C order, whatever the layout. These wait for the work that was queued before them.
  template <Element T>
  std::vector<T> get() const {
    using Stored = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;
    require_dtype(dtype_of<T>());
    std::vector<Stored> values(static_cast<std::size_t>(size()));
    read(std::as_writable_bytes(std::span(values)));
    if constexpr (std::same_as<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }
  std::vector<std::byte> bytes() const;
  void read(std::span<std::byte> elements) const;
  /// Overwrites the elements, given in C order.
  void write(std::span<const std::byte> elements) const;

 private:
  void require_dtype(DType wanted) const;

  Device device_;
  DType dtype_;
  std::shared_ptr<const Layout> layout_;  // shared, so that a copy allocates nothing
  std::shared_ptr<runtime::Memory> buffer_;
};

Array zeros(const Device& device, Shape shape, DType dtype, Order order = Order::c);

/// A new array with a copy of the host's elements, which are packed in the given order.
Array to_device(const Device& device, std::span<const std::byte> elements, DType dtype, Shape shape,
                Order order = Order::c);

template <Element T>
Array to_device(const Device& device, const T* elements, Shape shape, Order order = Order::c) {
  const std::span all(elements, static_cast<std::size_t>(Layout::packed(shape).size()));
  return to_device(device, std::as_bytes(all), dtype_of<T>(), std::move(shape), order);
}

/// From a std::vector, a std::array or a std::span.
template <class Elements>
  requires Element<typename Elements::value_type>
Array to_device(const Device& device, const Elements& elements, Shape shape, Order order = Order::c) {
  const DType dtype = dtype_of<typename Elements::value_type>();
  if constexpr (std::contiguous_iterator<decltype(elements.begin())>) {
    return to_device(device, std::as_bytes(std::span(elements)), dtype, std::move(shape), order);
  } else {
    using T = std::conditional_t<std::same_as<typename Elements::value_type, bool>, std::uint8_t,
                                 typename Elements::value_type>;
    const std::vector<T> packed(elements.begin(), elements.end());
    return to_device(device, std::as_bytes(std::span(packed)), dtype, std::move(shape), order);
  }
}

/// With one axis.
template <class Elements>
  requires Element<typename Elements::value_type>
Array to_device(const Device& device, const Elements& elements) {
  return to_device(device, elements, Shape(elements.size()));
}

}  // namespace loopwright
