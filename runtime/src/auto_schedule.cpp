#include "loopwright/runtime/auto_schedule.hpp"

#include <algorithm>

#include "loopwright/runtime/tunable.hpp"

namespace loopwright {

Machine machine_of(const Device& device) {
  const DeviceInfo& info = device.info();
  Machine machine = Machine::typical_of(info.is_gpu ? info.target : Target::c);
  machine.target = info.target;
  // A device that only compiles has no count of its own.
  if (!info.is_gpu || info.compute_units > 1) machine.cores = std::max(info.compute_units, 1);
  machine.work_items = std::min(info.limits.work_items, info.limits.group_size[0]);
  machine.local_bytes = info.limits.local_bytes;
  return machine;
}

std::string auto_schedule_text(const Kernel& kernel, const Device& device, const AutoScheduleOptions& options) {
  return auto_schedule_text(kernel, machine_of(device), options);
}

Kernel auto_schedule(const Kernel& kernel, const Device& device, const AutoScheduleOptions& options) {
  return runtime::load_tuned(runtime::tunable_kernel(kernel, device, options)).after_warnings();
}

}  // namespace loopwright
