#pragma once

// Other libraries' arrays as ours, and ours as NumPy's.

#include <cstdint>
#include <optional>

#include "bridge.hpp"
#include "loopwright/runtime/array.hpp"

namespace loopwright::python {

/// In the order of `_arrays.Kind`.
enum class Kind : std::uint8_t { other, number, numpy_scalar, numpy, ours, pyopencl, dlpack };

Kind kind_of(nb::handle object);

/// A Python number is plain, and a NumPy scalar or an array with no axes keeps its type.
Scalar scalar_of(nb::handle number, DType declared = {});

/// Whether its library forbids writing it.
bool is_read_only(nb::handle array);

/// Where an array of any kind is, with the queue or the stream that its library would use now. A PyOpenCL array that
/// has no queue gives nothing.
std::optional<Device> home_of(nb::handle array);

/// An array of any kind as one of ours, whose later work goes to `device`. Memory is shared, but for a NumPy array that
/// must be copied: to another device, or because it is misaligned.
/// NumPy's structs have no names, so one takes that of `declared` if their fields agree.
Array array_of(nb::handle array, const Device& device, DType declared = {});
/// The same on the array's own device.
Array array_of(nb::handle array);

/// Brings a NumPy array up to date with what `array_of` made of it.
void write_back(nb::handle numpy, const Array& array);
/// A new NumPy array with the same values, in Fortran order if the array is.
nb::object numpy_of(const Array& array);
/// A NumPy array over the same memory, which must be the host's.
nb::object numpy_view_of(const Array& array);

/// The dtype of a NumPy or PyOpenCL array. Repeating it is cheap.
DType element_type(nb::handle array, DType declared);
/// Lengths in bytes as numbers of elements, if each is a whole number of them.
std::optional<Shape> in_elements(Shape bytes, DType dtype);
nb::tuple to_tuple(const Shape& numbers, std::size_t factor = 1);

}  // namespace loopwright::python
