#include "loopwright/runtime/array.hpp"

#include <cstring>

#include "backends/backend.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright {
namespace {

std::size_t bytes_in(std::int64_t elements, DType dtype) {
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(elements, dtype.size(), &bytes)) {
    throw error({}, "{} elements of {} are too many for one array", elements, dtype);
  }
  return static_cast<std::size_t>(bytes);
}

/// The bytes that a buffer must have to hold the layout.
std::size_t bytes_needed(const Layout& layout, DType dtype) {
  if (!dtype) throw error({}, "an array needs a dtype");
  const auto [low, high] = layout.footprint();
  if (low < 0) {
    throw error({}, "with strides {} and offset {}, an array of shape {} would start before its buffer", layout.strides,
                layout.offset, layout.shape);
  }
  return bytes_in(high, dtype);
}

void require_bytes(const Shape& shape, DType dtype, std::size_t bytes) {
  const std::int64_t count = Layout::packed(shape).size();
  if (bytes == bytes_in(count, dtype)) return;
  throw error({}, "a {} array of shape {} has {} elements, but the host's data has {}", dtype, shape, count,
              static_cast<double>(bytes) / static_cast<double>(dtype.size()));
}

bool is_packed_in_c_order(const Layout& layout) {
  return layout == Layout{layout.shape, Layout::packed(layout.shape).strides, layout.offset};
}

/// Calls `visitor` for each element with its position in C order, and its place from the start of the footprint.
template <class Visitor>
void for_each_element(const Layout& layout, const Visitor& visitor) {
  std::vector<std::int64_t> index(layout.shape.size());
  std::int64_t place = layout.offset - layout.footprint().first;
  const auto count = static_cast<std::size_t>(layout.size());
  for (std::size_t position = 0; position < count; ++position) {
    visitor(position, static_cast<std::size_t>(place));
    for (std::size_t axis = index.size(); axis-- > 0;) {
      if (++index[axis] < layout.shape[axis]) {
        place += layout.strides[axis];
        break;
      }
      place -= (layout.shape[axis] - 1) * layout.strides[axis];
      index[axis] = 0;
    }
  }
}

std::size_t first_byte(const Array& array) { return bytes_in(array.layout().footprint().first, array.dtype()); }

std::vector<std::byte> read_footprint(const Array& array) {
  std::vector<std::byte> bytes(bytes_needed(array.layout(), array.dtype()) - first_byte(array));
  array.buffer()->read(first_byte(array), bytes);
  return bytes;
}

}  // namespace

Array::Array(Device device, DType dtype, Layout layout)
    : device_(std::move(device)),
      dtype_(dtype),
      layout_(std::make_shared<const Layout>(std::move(layout))),
      buffer_(device_.backend().allocate(bytes_needed(*layout_, dtype_))) {
  buffer_->clear();
}

Array Array::view(Layout layout) const {
  if (bytes_needed(layout, dtype_) > buffer_->size()) {
    throw error({}, "a view of shape {} with strides {} and offset {} does not fit in a buffer of {} elements",
                layout.shape, layout.strides, layout.offset, buffer_->size() / dtype_.size());
  }
  Array result = *this;
  result.layout_ = std::make_shared<const Layout>(std::move(layout));
  return result;
}

Array Array::copy_to(const Device& device, Layout layout) const {
  if (layout.shape != shape()) throw error({}, "cannot copy an array of shape {} to shape {}", shape(), layout.shape);
  Array copy(device, dtype_, std::move(layout));
  copy.write(bytes());
  return copy;
}

std::vector<std::byte> Array::bytes() const {
  std::vector<std::byte> elements(bytes_in(size(), dtype_));
  read(elements);
  return elements;
}

void Array::read(std::span<std::byte> elements) const {
  require_bytes(shape(), dtype_, elements.size());
  if (elements.empty()) return;
  if (is_packed_in_c_order(*layout_)) return buffer_->read(first_byte(*this), elements);
  const std::vector<std::byte> stored = read_footprint(*this);
  const std::size_t width = dtype_.size();
  for_each_element(*layout_, [&](std::size_t position, std::size_t place) {
    std::memcpy(&elements[position * width], &stored[place * width], width);
  });
}

void Array::write(std::span<const std::byte> elements) const {
  require_bytes(shape(), dtype_, elements.size());
  if (elements.empty()) return;
  if (is_packed_in_c_order(*layout_)) return buffer_->write(first_byte(*this), elements);
  std::vector<std::byte> stored = read_footprint(*this);  // what lies between the elements must survive
  const std::size_t width = dtype_.size();
  for_each_element(*layout_, [&](std::size_t position, std::size_t place) {
    std::memcpy(&stored[place * width], &elements[position * width], width);
  });
  buffer_->write(first_byte(*this), stored);
}

void Array::require_dtype(DType wanted) const {
  if (wanted != dtype_) throw error({}, "cannot get {} values from a {} array", wanted, dtype_);
}

Array zeros(const Device& device, Shape shape, DType dtype, Order order) {
  return {device, dtype, Layout::packed(std::move(shape), order)};
}

Array to_device(const Device& device, std::span<const std::byte> elements, DType dtype, Shape shape, Order order) {
  if (dtype) require_bytes(shape, dtype, elements.size());
  Array array = zeros(device, std::move(shape), dtype, order);
  if (!elements.empty()) array.buffer()->write(0, elements);
  return array;
}

}  // namespace loopwright
