#include "loopwright/arrays/creation.hpp"

#include <cmath>

#include "axes.hpp"
#include "chains.hpp"
#include "generate.hpp"
#include "loopwright/arrays/views.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "nest.hpp"
#include "promotion.hpp"

namespace loopwright {
namespace {

Array filled(Array array, const Scalar& value) {
  assign(array, value);
  return array;
}

double real_of(const Scalar& value) { return std::get<double>(arrays::scalar_as(value, DType::float64()).number()); }

std::int64_t count_steps(const Scalar& start, const Scalar& stop, const Scalar& step) {
  const auto refusal = [&](std::string_view why) {
    return error({}, "cannot count from {} to {} in steps of {}: {}", start, stop, step, why)
        .because(Cause::wrong_value);
  };
  if (real_of(step) == 0) throw refusal("the step is 0");
  double distance = real_of(stop) - real_of(start);
  // Large integers may be close together.
  if (start.dtype().is_integer() && stop.dtype().is_integer() && std::abs(distance) < 0x1p62) {
    const auto bits = [](const Scalar& value) {
      return static_cast<std::uint64_t>(std::get<std::int64_t>(value.number()));
    };
    distance = static_cast<double>(static_cast<std::int64_t>(bits(stop) - bits(start)));
  }
  const double count = std::ceil(distance / real_of(step));
  if (std::isnan(count) || count >= 0x1p62) throw refusal("that has no end");
  return count > 0 ? static_cast<std::int64_t>(count) : 0;
}

}  // namespace

Array arrays::generate(const Device& device, Shape shape, DType dtype, const std::vector<Scalar>& scalars,
                       const std::string& statements) {
  Array array = empty(device, std::move(shape), dtype);
  Formula formula(array.size());
  for (const Scalar& scalar : scalars) formula.add(scalar);
  run_map(ravel(array), formula, replaced(statements, "$position", "int64(i)"));
  return array;
}

Array full(const Device& device, Shape shape, const Scalar& value, DType dtype, Order order) {
  return filled(empty(device, std::move(shape), dtype ? dtype : result_type({value}), order), value);
}

Array ones(const Device& device, Shape shape, DType dtype, Order order) {
  return filled(empty(device, std::move(shape), dtype, order), 1);
}

Array arange(const Device& device, const Scalar& stop) { return arange(device, 0, stop); }

Array arange(const Device& device, const Scalar& start, const Scalar& stop, const Scalar& step, DType dtype) {
  const DType own = result_type({start, stop, step});
  if (own.is_complex()) throw error({}, "cannot count in complex numbers").because(Cause::wrong_type);
  const DType counter = own.is_real() ? DType::float64() : DType::int64();
  if (!dtype) dtype = own.is_real() ? own : counter;
  return arrays::generate(device, {count_steps(start, stop, step)}, dtype,
                          {arrays::scalar_as(start, counter), arrays::scalar_as(step, counter)},
                          "$out = " + arrays::cast_text(fmt::format("s0 + s1*{}($position)", counter), counter, dtype));
}

Array empty_like(const Array& model, DType dtype) {
  return empty(model.device(), dtype ? dtype : model.dtype(), arrays::packed_like(model.shape(), {model}));
}

Array zeros_like(const Array& model, DType dtype) {
  return {model.device(), dtype ? dtype : model.dtype(), arrays::packed_like(model.shape(), {model})};
}

Array ones_like(const Array& model, DType dtype) { return full_like(model, 1, dtype); }

Array full_like(const Array& model, const Scalar& value, DType dtype) {
  return filled(empty_like(model, dtype), value);
}

Array copy(const Array& array, std::optional<Order> order) {
  const Array result = order ? empty(array.device(), array.shape(), array.dtype(), *order) : empty_like(array);
  assign(result, array);
  return result;
}

Array concatenate(const std::vector<Array>& arrays, int axis) {
  const Device& device = arrays::common_device("concatenate", arrays);
  axis = arrays::checked_axis(axis, arrays.front().ndim());
  Shape shape = arrays.front().shape();
  shape[axis] = 0;
  for (const Array& array : arrays) {
    Shape others = array.shape();
    if (others.size() == shape.size()) others[axis] = shape[axis];
    if (others != shape || __builtin_add_overflow(shape[axis], array.shape()[axis], &shape[axis])) {
      throw error({}, "cannot join arrays of shapes {} and {} along axis {}", arrays.front().shape(), array.shape(),
                  axis)
          .because(Cause::wrong_value);
    }
  }
  const Array result = empty(device, result_type({arrays.begin(), arrays.end()}),
                             arrays::packed_in_order(shape, arrays::memory_order(shape, arrays)));
  std::int64_t offset = 0;
  for (const Array& array : arrays) {
    assign(result.view({array.shape(), result.strides(), offset}), array);
    offset += array.shape()[axis] * result.strides()[axis];
  }
  return result;
}

Array stack(const std::vector<Array>& arrays, int axis) {
  arrays::common_device("stack", arrays);
  const Shape& shape = arrays.front().shape();
  std::vector<Index> widen(arrays::checked_axis(axis, arrays.front().ndim() + 1), Slice());
  widen.emplace_back(newaxis);
  const auto widened = [&](const Array& array) {
    if (array.shape() == shape) return slice(array, widen);
    throw error({}, "cannot stack arrays of shapes {} and {}", shape, array.shape()).because(Cause::wrong_value);
  };
  return concatenate(map_to_vector(arrays, widened), axis);
}

}  // namespace loopwright
