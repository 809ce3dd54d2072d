#include "loopwright/arrays/views.hpp"

#include <algorithm>

#include "axes.hpp"
#include "loopwright/arrays/creation.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright {
namespace {

struct Range {
  std::int64_t first = 0, count = 0;
};

Range range_of(const Slice& slice, std::int64_t length) {
  if (slice.step == 0) throw error({}, "the step of a slice cannot be 0").because(Cause::wrong_value);
  const bool ascends = slice.step > 0;
  const std::int64_t before = ascends ? 0 : -1, after = ascends ? length : length - 1;
  const auto bound = [&](std::optional<std::int64_t> given, std::int64_t otherwise) {
    return given ? std::clamp(*given < 0 ? *given + length : *given, before, after) : otherwise;
  };
  const std::int64_t start = bound(slice.start, ascends ? before : after);
  const std::int64_t distance = bound(slice.stop, ascends ? after : before) - start;
  if (ascends ? distance <= 0 : distance >= 0) return {};
  return {start, (distance - (ascends ? 1 : -1)) / slice.step + 1};
}

bool is_mark(const Index& index, IndexMark mark) {
  const IndexMark* held = std::get_if<IndexMark>(&index);
  return held != nullptr && *held == mark;
}

/// With whole slices in the place of the ellipsis, or at the end.
std::vector<Index> spelled_out(std::vector<Index> indices, const Shape& shape) {
  const auto count = [&](IndexMark mark) {
    return std::ranges::count_if(indices, [&](const Index& index) { return is_mark(index, mark); });
  };
  const std::ptrdiff_t named = std::ssize(indices) - count(newaxis) - count(ellipsis);
  if (count(ellipsis) > 1) throw error({}, "an index can have only one ellipsis").because(Cause::out_of_bounds);
  if (named > std::ssize(shape)) {
    throw error({}, "{} indices are too many for an array of shape {}", named, shape).because(Cause::out_of_bounds);
  }
  auto place = std::ranges::find_if(indices, [](const Index& index) { return is_mark(index, ellipsis); });
  if (place != indices.end()) place = indices.erase(place);
  indices.insert(place, shape.size() - named, Slice());
  return indices;
}

/// With its -1 worked out.
Shape settled(Shape shape, const Array& array) {
  const Shape asked = shape;
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    const std::int64_t rest = contains(shape, -1) ? 0 : Layout{shape}.size();
    *open = rest == 0 ? -1 : array.size() / rest;
  }
  if (!contains(shape, -1) && Layout{shape}.size() == array.size()) return shape;
  throw error({}, "cannot reshape an array of shape {} to {}", array.shape(), asked).because(Cause::wrong_value);
}

/// The strides that give the elements of `layout`, in C order, the new shape. Each new axis must lie within a run of
/// old axes that step like one.
std::optional<Shape> strides_for(const Shape& shape, const Layout& layout) {
  Shape strides = shape;
  std::size_t old_axis = layout.shape.size();
  std::int64_t stride = 1, left = 1;  // of the run that is being cut up
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    while (left % shape[axis] != 0) {
      if (layout.shape[--old_axis] == 1) continue;
      if (left == 1) stride = layout.strides[old_axis];
      if (layout.strides[old_axis] != stride * left) return std::nullopt;
      left *= layout.shape[old_axis];
    }
    strides[axis] = stride;
    stride *= shape[axis];
    left /= shape[axis];
  }
  return strides;
}

}  // namespace

Array slice(const Array& array, const std::vector<Index>& indices) {
  Layout layout{.offset = array.offset()};
  const auto add_axis = [&](std::int64_t length, std::int64_t stride) {
    layout.shape.push_back(length);
    layout.strides.push_back(stride);
  };
  std::size_t axis = 0;
  for (const Index& index : spelled_out(indices, array.shape())) {
    if (is_mark(index, newaxis)) {
      add_axis(1, 0);
      continue;
    }
    const std::int64_t length = array.shape()[axis], stride = array.strides()[axis];
    if (const Slice* part = std::get_if<Slice>(&index)) {
      const auto [first, count] = range_of(*part, length);
      add_axis(count, count > 1 ? stride * part->step : stride);
      layout.offset += first * stride;
    } else if (const std::int64_t position = std::get<std::int64_t>(index); position >= -length && position < length) {
      layout.offset += (position < 0 ? position + length : position) * stride;
    } else {
      throw error({}, "the index {} is out of bounds for axis {}, which has length {}", position, axis, length)
          .because(Cause::out_of_bounds);
    }
    ++axis;
  }
  return array.view(std::move(layout));
}

Array transpose(const Array& array) {
  arrays::Axes axes = arrays::all_axes(array.ndim());
  std::ranges::reverse(axes);
  return transpose(array, axes);
}

Array transpose(const Array& array, const std::vector<int>& axes) {
  const arrays::Axes order = arrays::checked_axes(axes, array.ndim());
  if (order.size() != array.shape().size()) {
    throw error({}, "the axes ({}) are too few to transpose an array of shape {}", join(axes), array.shape())
        .because(Cause::wrong_value);
  }
  return array.view({map_to_vector(order, [&](int axis) { return array.shape()[axis]; }),
                     map_to_vector(order, [&](int axis) { return array.strides()[axis]; }), array.offset()});
}

Array reshape(const Array& array, Shape shape, Order order) {
  shape = settled(std::move(shape), array);
  if (array.size() == 0) return array.view(Layout::packed(std::move(shape), order));
  if (order == Order::fortran) {
    std::ranges::reverse(shape);
    return transpose(reshape(transpose(array), std::move(shape)));
  }
  if (const std::optional<Shape> strides = strides_for(shape, array.layout())) {
    return array.view({std::move(shape), *strides, array.offset()});
  }
  return copy(array, Order::c).view(Layout::packed(std::move(shape)));
}

Array ravel(const Array& array, Order order) { return reshape(array, {array.size()}, order); }

Array broadcast_to(const Array& array, const Shape& shape) {
  const auto fits = [](std::int64_t length, std::int64_t wanted) { return length == 1 || length == wanted; };
  if (array.shape().size() > shape.size() ||
      !std::equal(array.shape().rbegin(), array.shape().rend(), shape.rbegin(), fits)) {
    throw error({}, "cannot broadcast the shape {} to {}", array.shape(), shape).because(Cause::wrong_value);
  }
  return array.shape() == shape ? array : array.view(arrays::stretched(array.layout(), shape));
}

Shape broadcast_shapes(const Shape& one, const Shape& other) {
  Shape shape = one.size() < other.size() ? other : one;
  const Shape& shorter = one.size() < other.size() ? one : other;
  for (std::size_t back = 1; back <= shorter.size(); ++back) {
    std::int64_t& length = shape[shape.size() - back];
    const std::int64_t rival = shorter[shorter.size() - back];
    if (length == 1) length = rival;
    if (rival == length || rival == 1) continue;
    throw error({}, "the shapes {} and {} do not broadcast together", one, other).because(Cause::wrong_value);
  }
  return shape;
}

}  // namespace loopwright
