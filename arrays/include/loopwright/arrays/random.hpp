#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "loopwright/runtime/array.hpp"

namespace loopwright {

/// Arrays of random numbers, by Philox. The seed and the number of arrays drawn before decide the values, which are
/// the same on every device but for rounding. It may be used from several threads at once.
class RandomGenerator {
 public:
  explicit RandomGenerator(Device device, std::uint64_t seed = 0) : device_(std::move(device)), seed_(seed) {}

  /// From `low` up to `high`. The dtype is float32 or float64.
  Array uniform(Shape shape, DType dtype = DType::float64(), double low = 0, double high = 1);
  Array normal(Shape shape, DType dtype = DType::float64(), double mean = 0, double deviation = 1);

 private:
  Device device_;
  std::uint64_t seed_;
  std::atomic<std::uint64_t> draws_ = 0;
};

}  // namespace loopwright
