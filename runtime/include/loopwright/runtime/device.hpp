#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "loopwright/support/span.hpp"
#include "loopwright/support/target.hpp"

namespace loopwright {

namespace runtime {
class Backend;
}

/// The largest that a device can run.
struct DeviceLimits {
  static constexpr std::int64_t none = INT64_MAX;

  std::int64_t work_items = none;                            ///< in one group
  std::array<std::int64_t, 3> group_size{none, none, none};  ///< work-items along each local axis
  std::array<std::int64_t, 3> groups{none, none, none};      ///< along each group axis
  std::int64_t local_bytes = none;                           ///< for one group
  std::int64_t buffer_bytes = none;                          ///< in one array
};

struct DeviceInfo {
  std::string id;  ///< what `Device::open` takes: "c", "opencl:1", "cuda:0"
  std::string name;
  std::string platform;
  Target target = Target::c;
  bool is_gpu = false;
  int compute_units = 1;
  std::int64_t memory_bytes = 0;
  DeviceLimits limits;

  std::string str() const { return id + " (" + name + ")"; }
};

/// Something that runs kernels, and its queue: work runs in the order in which it was asked for, while the host goes
/// on. Copies are cheap, and may be used from several threads at once.
class Device {
 public:
  /// A CUDA device, else an OpenCL GPU, else the C target.
  static Device best();
  /// The first GPU of that target, else its first device.
  static Device best(Target target, const CallSite& call = CallSite());
  /// "c", "opencl:1" or "cuda:0"; with no number, the best of that target. "cuda:none" needs no GPU: it takes
  /// calls as far as compiling them with NVRTC, but cannot run them.
  static Device open(std::string_view id, const CallSite& call = CallSite());
  /// The C target, whose memory is the host's. It always exists.
  static Device host();
  static std::vector<Device> list();

  const DeviceInfo& info() const;
  const std::string& id() const { return info().id; }
  Target target() const { return info().target; }
  const DeviceLimits& limits() const { return info().limits; }
  bool operator==(const Device&) const = default;

  /// Waits for all the work that was asked for.
  void finish() const;

  /// The runtime's own view. `loopwright::runtime` is no stable interface.
  explicit Device(std::shared_ptr<runtime::Backend> backend) : backend_(std::move(backend)) {}
  runtime::Backend& backend() const { return *backend_; }

 private:
  std::shared_ptr<runtime::Backend> backend_;
};

}  // namespace loopwright
