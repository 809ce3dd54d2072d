#pragma once

// Running kernels from tests, with the IR's verifier on.

#include <cstdint>
#include <string>
#include <vector>

#include "loopwright/runtime/executor.hpp"
#include "loopwright/runtime/warnings.hpp"
#include "testing/catch.hpp"

namespace loopwright::testing {

/// An array on the host: `host(values)` has one axis, `host(values, {n, m})` is in C order.
template <Element T>
Array host(const std::vector<T>& values) {
  return to_device(Device::host(), values);
}
template <Element T>
Array host(const std::vector<T>& values, Shape shape) {
  return to_device(Device::host(), values, std::move(shape));
}

/// Whole numbers from -8 to 8, so that sums and products of them are exact in any order.
std::vector<int> random_integers(std::size_t count, std::uint64_t seed);
template <class T = double>
std::vector<T> random_values(std::size_t count, std::uint64_t seed = 0) {
  const std::vector<int> integers = random_integers(count, seed);
  return {integers.begin(), integers.end()};
}

/// The C target, and the best device of each other target that this machine has.
const std::vector<Device>& devices();

/// Runs the kernel on copies of the arguments, laid out as it wants them.
Outputs run_on(const Device& device, const Kernel& kernel, const Arguments& arguments);
Outputs run_on_c(const Kernel& kernel, const Arguments& arguments);
/// Runs it on C, on C with its work-items backwards, and on every other device. Checks that all agree, and returns the
/// first results.
Outputs run_everywhere(const Kernel& kernel, const Arguments& arguments);

/// Checks that two arrays have one shape and dtype, and the same values up to rounding.
void check_close(const Array& actual, const Array& expected);
/// Checks that `kernel` gives everywhere each output that `reference` gives on C.
void check_same_results(const Kernel& reference, const Kernel& kernel, const Arguments& arguments);

/// Collects the executors' warnings for as long as it lives.
class WarningLog {
 public:
  WarningLog();
  ~WarningLog();
  WarningLog(const WarningLog&) = delete;
  WarningLog& operator=(const WarningLog&) = delete;

  const std::vector<Diagnostic>& warnings() const { return warnings_; }
  std::string words() const;

 private:
  std::vector<Diagnostic> warnings_;
  WarningHandler previous_;
};

}  // namespace loopwright::testing
