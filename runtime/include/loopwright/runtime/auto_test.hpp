#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "loopwright/runtime/executor.hpp"
#include "loopwright/support/error.hpp"

namespace loopwright {

struct TestOptions {
  /// The sizes, and any other arguments that should not be random, such as arrays of subscripts.
  Arguments parameters;
  std::uint64_t seed = 0;
  /// The largest error allowed, as a fraction of an output's largest value. By default it follows the dtypes.
  std::optional<double> tolerance;
  /// Calls are timed until they add up to this long, and at least once.
  double timing_seconds = 0.2;
  ExecutorOptions executor;
  bool quiet = false;  ///< do not print the result to standard output
  /// Judges each output in place of the tolerance, and throws if it is wrong.
  std::function<void(const std::string& name, const Array& actual, const Array& expected)> check;
};

struct Measurement {
  std::string device;
  double seconds = 0;  ///< the median for one call, with the data already on the device
  /// Floating-point operations; missing if their number depends on the data.
  std::optional<double> gflops;
  /// Each input counted as read once, and each output as written once.
  double gbytes_per_second = 0;
  double wall_seconds = 0;  ///< the mean by the host's clock, from queueing a call to knowing that it is done
  int timed_calls = 0;

  std::string str() const;
};

struct TestResult : Measurement {
  double max_error = 0;          ///< as a fraction of the output's largest value
  double reference_seconds = 0;  ///< of its one call, by the host's clock

  std::string str() const;
};

/// What `auto_test_vs_ref` throws when the two kernels disagree.
class Mismatch : public Error {
 public:
  Mismatch(const Error& error, double max_error) : Error(error), max_error_(max_error) {}
  double max_error() const { return max_error_; }

 private:
  double max_error_;
};

/// Runs `reference` sequentially on the C target and `kernel` on `device`, on the same random inputs, compares their
/// outputs, and times `kernel`. Each takes the dtypes that it lacks from the other.
TestResult auto_test_vs_ref(const Kernel& reference, const Kernel& kernel, const Device& device,
                            const TestOptions& options = {}, const CallSite& call = CallSite());

/// Whether the kernel means something only with its parallel loops, as when its work-items exchange values across a
/// barrier. Then its reference must have those loops too, and keeps them when it runs.
bool needs_parallel_reference(const Kernel& kernel, const Arguments& parameters);

/// The parameters, and arrays on the host for the other arguments, laid out as the kernel wants. Inputs are random.
Arguments random_arguments(const Kernel& kernel, const Arguments& parameters, std::uint64_t seed = 0,
                           const CallSite& call = CallSite());

/// The time and rates alone.
Measurement benchmark(const Kernel& kernel, const Device& device, const TestOptions& options = {},
                      const CallSite& call = CallSite());

}  // namespace loopwright
