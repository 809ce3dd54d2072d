#pragma once

// The tuner as the command line and the Python module use it.

#include <functional>
#include <string>
#include <vector>

#include "loopwright/runtime/tune.hpp"
#include "loopwright/script/load.hpp"
#include "loopwright/transforms/automatic.hpp"

namespace loopwright::runtime {

/// A kernel that can be loaded for one device again and again, with other values.
struct TunableKernel {
  std::string text;  ///< all that it is made from; a record is valid for this text only
  Device device;
  script::LoadOptions options;  ///< as the user gave them
  std::function<script::LoadedKernel(const script::LoadOptions&)> load;
};

TunableKernel tunable_file(const Span& source, script::Language language, const Device& device,
                           script::LoadOptions options, const AutoScheduleOptions& typical = {});
/// With the automatic schedule.
TunableKernel tunable_kernel(const Kernel& kernel, const Device& device, const AutoScheduleOptions& typical = {});

struct TunedKernel : script::LoadedKernel {
  ParamValues tuned;  ///< the values that came from a record

  /// The kernel, once the warnings have gone to their handler.
  Kernel after_warnings() const;
};

/// With the stored values wherever the user has defined none. A record that cannot be used adds a warning.
TunedKernel load_tuned(const TunableKernel& kernel);

/// `worker` is the command of a program that calls `serve_tuner`.
TuneResult tune(const TunableKernel& kernel, const TuneOptions& options, const std::vector<std::string>& worker);

/// Does the tasks of the tuner that has started this process.
[[noreturn]] void serve_tuner();
/// The command of the `loopwright` tool that does so.
inline constexpr const char* worker_command = "tuning-worker";

/// The arguments, and the file's `sizes` for those that neither they nor their arrays give.
Arguments with_sizes_of(const script::LoadedKernel& loaded, Arguments arguments);

/// "-D ROWS=6 -D TILE=16"
std::string as_flags(const ParamValues& values);

}  // namespace loopwright::runtime
