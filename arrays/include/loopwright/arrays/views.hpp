#pragma once

// Other ways to look at an array's buffer. None of these runs a kernel, except a reshape that no view can express.

#include <concepts>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "loopwright/runtime/array.hpp"

namespace loopwright {

/// Python's `start:stop:step`. A negative bound counts from the end, and `Slice{}` takes the whole axis.
struct Slice {
  std::optional<std::int64_t> start, stop;
  std::int64_t step = 1;
};

enum class IndexMark : std::uint8_t { newaxis, ellipsis };
inline constexpr IndexMark newaxis = IndexMark::newaxis;    ///< adds an axis of length 1
inline constexpr IndexMark ellipsis = IndexMark::ellipsis;  ///< stands for all the axes that are not named

/// One entry between NumPy's brackets. An integer removes its axis.
struct Index : std::variant<std::int64_t, Slice, IndexMark> {
  template <std::integral Integer>
  Index(Integer position) : variant(static_cast<std::int64_t>(position)) {}
  Index(Slice slice) : variant(slice) {}
  Index(IndexMark mark) : variant(mark) {}
};

/// `a[0, ::2, None]` is `slice(a, {0, Slice{.step = 2}, newaxis})`.
Array slice(const Array& array, const std::vector<Index>& indices);

/// Reverses the axes, or puts them in the given order. Here and elsewhere a negative axis counts from the end.
Array transpose(const Array& array);
Array transpose(const Array& array, const std::vector<int>& axes);

/// The same elements, taken in `order`, in a new shape. One length may be -1. It is a copy if no view can do it.
Array reshape(const Array& array, Shape shape, Order order = Order::c);
Array ravel(const Array& array, Order order = Order::c);

/// Repeats the array along new axes in front, and along those of length 1. The repeats cannot be written.
Array broadcast_to(const Array& array, const Shape& shape);
/// The shape to which both broadcast.
Shape broadcast_shapes(const Shape& one, const Shape& other);

}  // namespace loopwright
