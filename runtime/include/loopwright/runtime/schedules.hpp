#pragma once

// The schedules of kernels that stream through memory along one loop.

#include <string>

#include "loopwright/ir/kernel.hpp"
#include "loopwright/runtime/device.hpp"

namespace loopwright::runtime {

/// For a loop whose iterations are independent. It takes the axes g.0 and l.0. On a GPU each work-item has
/// `unrolled` iterations, whose loads are under way at a time.
Kernel schedule_map(const Kernel& kernel, const std::string& iname, const DeviceInfo& device, int unrolled = 4);

/// For the loop of a commutative reduction. Each group folds one chunk, and a second launch folds their results.
Kernel schedule_reduction(const Kernel& kernel, const std::string& iname, const DeviceInfo& device);

}  // namespace loopwright::runtime
