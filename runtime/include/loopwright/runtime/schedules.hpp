#pragma once

// The schedules of kernels that stream through memory along one loop.

#include <string>

#include "loopwright/ir/kernel.hpp"
#include "loopwright/runtime/device.hpp"

namespace loopwright::runtime {

/// For a loop whose iterations are independent. It takes the axes g.0 and l.0.
Kernel schedule_map(const Kernel& kernel, const std::string& iname, const DeviceInfo& device);

/// For the loop of a commutative reduction. Each group folds one chunk, and a second launch folds their results.
Kernel schedule_reduction(const Kernel& kernel, const std::string& iname, const DeviceInfo& device);

}  // namespace loopwright::runtime
