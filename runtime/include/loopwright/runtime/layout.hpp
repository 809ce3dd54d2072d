#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace loopwright {

/// One number for each axis of an array. `{n, m}` makes one from integers of any type.
struct Shape : std::vector<std::int64_t> {
  template <std::integral... Extents>
  Shape(Extents... extents) : std::vector<std::int64_t>{static_cast<std::int64_t>(extents)...} {}
  Shape(std::vector<std::int64_t> extents) : std::vector<std::int64_t>(std::move(extents)) {}

  std::string str() const;  ///< as Python writes a tuple: "(3, 4)", "(3,)"
};

/// Which axis of a packed array varies fastest: the last (C) or the first (Fortran).
enum class Order : std::uint8_t { c, fortran };

/// Where the elements of an array lie in its buffer. Strides and the offset count elements, not bytes.
struct Layout {
  Shape shape;
  Shape strides;
  std::int64_t offset = 0;

  static Layout packed(Shape shape, Order order = Order::c);

  std::int64_t size() const;  ///< the number of elements
  /// The lowest place that holds an element, and one past the highest. Both are 0 for an empty array.
  std::pair<std::int64_t, std::int64_t> footprint() const;
  /// Whether each element has the same place in both. The stride of an axis of length 1 makes no difference.
  bool operator==(const Layout& other) const;
};

}  // namespace loopwright
