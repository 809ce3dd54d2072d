#pragma once

// Automatic schedules, as text. runtime/auto_schedule.hpp has the same for a device.

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "loopwright/ir/kernel.hpp"
#include "loopwright/support/target.hpp"

namespace loopwright {

namespace script {
struct LoadedKernel;
}

/// What an automatic schedule needs to know of a device.
struct Machine {
  Target target = Target::c;
  bool is_gpu = false;
  int cores = 2;                      ///< or a GPU's multiprocessors
  int vector_bytes = 32;              ///< of a processor's registers
  std::int64_t work_items = 256;      ///< the most in one group
  std::int64_t local_bytes = 32'768;  ///< the most for one group

  /// This processor for C, and otherwise a GPU whose limits all devices of the target meet.
  static Machine typical_of(Target target);
};

struct AutoScheduleOptions {
  /// Typical values of the kernel's sizes. They choose among schedules, each of which is right at all sizes.
  std::map<std::string, std::int64_t> sizes;
};

/// The `param` lines and the `schedule` block of an `.lpy` file. Its comments say what stays sequential, and why.
std::string auto_schedule_text(const Kernel& kernel, const Machine& machine, const AutoScheduleOptions& options = {});

/// For `script::LoadOptions::scheduler`. The file's `sizes` fill in those that `options` lacks.
std::function<std::string(const script::LoadedKernel&)> automatic_scheduler(const Machine& machine,
                                                                            const AutoScheduleOptions& options = {});

}  // namespace loopwright
