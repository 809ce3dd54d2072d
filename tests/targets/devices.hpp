#pragma once

// Checking one kernel against an oracle on every device.

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "loopwright/frontend/make_kernel.hpp"
#include "testing/run.hpp"

namespace loopwright::testing {

/// Calls `check` on the outputs of each device. Without a CUDA device, the CUDA source is still compiled if NVRTC is
/// installed.
void on_each_device(const Kernel& kernel, const Arguments& arguments, const std::function<void(const Outputs&)>& check);

/// An expression in the iname `i`, its type, and its value for each `i`.
struct Formula {
  std::string text;
  DType dtype;
  std::function<Number(std::size_t)> oracle;
  double ulps = 0;  ///< of the expected value's size, by which it may be off
};

/// Computes all the formulas in one kernel, for `0 <= i < count`.
void check_formulas(std::size_t count, const Arguments& arguments, const std::vector<Formula>& formulas);

/// The object representation of `values`, as an array of `dtype`.
template <class T>
Array host_as(DType dtype, const std::vector<T>& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return to_device(Device::host(), bytes, dtype, Shape(bytes.size() / dtype.size()));
}

template <class T>
std::vector<T> read_as(const Array& array) {
  std::vector<T> values(static_cast<std::size_t>(array.size()) * array.dtype().size() / sizeof(T));
  array.read(std::as_writable_bytes(std::span(values)));
  return values;
}

}  // namespace loopwright::testing
