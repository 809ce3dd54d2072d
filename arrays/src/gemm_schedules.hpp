#pragma once

// The schedules of examples/matmul.lpy, for any type and any order of the operands.

#include <cstdint>
#include <string>

#include "loopwright/ir/kernel.hpp"
#include "loopwright/runtime/device.hpp"

namespace loopwright::arrays {

/// For a kernel that sums `a[i, k]*b[k, j]`.
struct ProductForm {
  struct Factor {
    std::size_t element_size = 4;
    bool runs_along_k = false;  ///< otherwise its elements lie closest along `i`, or `j`
  };
  Factor a, b;
  std::size_t sum_size = 4;  ///< the bytes of an accumulator
  bool is_complex = false;
  bool is_small = false;  ///< the largest tiles would leave much of the device idle

  std::string str() const;
};

bool is_small_product(std::int64_t rows, std::int64_t columns, const DeviceInfo& device);
Kernel schedule_product(const Kernel& kernel, const ProductForm& form, const DeviceInfo& device);

}  // namespace loopwright::arrays
