#include "loopwright/runtime/schedules.hpp"

#include <algorithm>

#include "loopwright/transforms/loops.hpp"

namespace loopwright::runtime {

Kernel schedule_map(const Kernel& kernel, const std::string& iname, const DeviceInfo& device, int unrolled) {
  // A processor's compiler vectorises a plain loop by itself. OpenCL's math is slow enough to share out small arrays
  // too.
  if (!device.is_gpu)
    return split_iname(kernel, iname, device.target == Target::c ? 16384 : 2048, {.outer_tag = "g.0"});
  const std::int64_t lanes = std::min<std::int64_t>(256, device.limits.work_items);
  const Kernel groups = split_iname(kernel, iname, unrolled * lanes, {.outer_tag = "g.0"});
  return split_iname(groups, iname + "_inner", lanes, {.outer_tag = "unr", .inner_tag = "l.0"});
}

Kernel schedule_reduction(const Kernel& kernel, const std::string& iname, const DeviceInfo& device) {
  const std::string chunk = iname + "_inner", rest = iname + "_rest", round = iname + "_round";
  if (!device.is_gpu) {
    // Each lane of a vector keeps a result of its own.
    Kernel steps = split_iname(kernel, iname, 65536, {.outer_tag = "g.0"});
    steps = split_iname(steps, chunk, 32, {.outer_iname = round, .inner_tag = "vec"});
    return split_reduction_inward(steps, round);
  }
  // Each work-item has 16 loads under way at a time.
  const std::int64_t lanes =
      device.limits.work_items >= 1024 ? 512 : std::min<std::int64_t>(256, device.limits.work_items);
  Kernel steps = split_iname(kernel, iname, 4 * 16 * lanes, {.outer_tag = "g.0"});
  steps = split_iname(steps, chunk, 16 * lanes, {.outer_iname = round, .inner_iname = rest});
  return split_iname(steps, rest, lanes, {.outer_tag = "unr", .inner_tag = "l.0"});
}

}  // namespace loopwright::runtime
