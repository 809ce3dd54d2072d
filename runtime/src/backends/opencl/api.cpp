#include "backends/opencl/api.hpp"

#include "loopwright/support/format.hpp"

namespace loopwright::runtime::cl {

/// Never destroyed, as a static array may be freed after it would be.
const Api& api() {
  static const auto* const instance = new Api();
  return *instance;
}

void check(Status status, std::string_view action) {
  if (status == success) return;
  const bool is_exhausted = status <= allocation_failure && status >= out_of_host_memory;
  throw error({}, "OpenCL failed to {} (error {}{})", action, status,
              is_exhausted ? ": out of memory or other resources" : "");
}

}  // namespace loopwright::runtime::cl
