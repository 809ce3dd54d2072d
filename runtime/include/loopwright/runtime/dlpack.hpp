#pragma once

// Sharing arrays with other libraries, with no copy. To look inside a tensor, include <dlpack/dlpack.h>.

#include <optional>

#include "loopwright/runtime/array.hpp"

struct DLManagedTensor;

namespace loopwright {

/// The tensor keeps the array's memory alive until its deleter is called. The work that fills it may still be in the
/// queue of the array's device.
DLManagedTensor* to_dlpack(const Array& array);

/// Takes over the tensor, unless it throws. The array is on `device`, which must be where the memory is; by default on
/// the default queue there. A cl_mem always needs the device of its context.
Array from_dlpack(DLManagedTensor* tensor, const std::optional<Device>& device = {});

}  // namespace loopwright
