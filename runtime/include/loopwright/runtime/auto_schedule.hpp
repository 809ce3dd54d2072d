#pragma once

#include <string>

#include "loopwright/runtime/device.hpp"
#include "loopwright/transforms/automatic.hpp"

namespace loopwright {

Machine machine_of(const Device& device);

/// The kernel with a schedule that suits the device, found from its dependences, strides and reuse. Where nothing can
/// run in parallel, or lowering accepts no such schedule, the kernel stays sequential.
Kernel auto_schedule(const Kernel& kernel, const Device& device, const AutoScheduleOptions& options = {});

/// That schedule as the text of an `.lpy` file, with comments that say what stays sequential and why.
std::string auto_schedule_text(const Kernel& kernel, const Device& device, const AutoScheduleOptions& options = {});

}  // namespace loopwright
