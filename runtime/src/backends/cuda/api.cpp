#include "backends/cuda/api.hpp"

#include "loopwright/support/format.hpp"

namespace loopwright::runtime::cu {

/// Never destroyed, as a static array may be freed after it would be.
const Api& api() {
  static const auto* const instance = new Api();
  return *instance;
}

void check(Status status, std::string_view action) {
  if (status == success) return;
  const char* reason = nullptr;
  api().get_error_string(status, &reason);
  throw error({}, "CUDA failed to {}: {} (error {})", action, reason != nullptr ? reason : "unknown reason", status);
}

int attribute(Device device, int which) {
  int value = 0;
  check(api().get_device_attribute(&value, which, device), "describe a device");
  return value;
}

}  // namespace loopwright::runtime::cu
