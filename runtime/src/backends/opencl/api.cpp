#include "backends/opencl/api.hpp"

#include "loopwright/support/format.hpp"

namespace loopwright::runtime::cl {

/// Never destroyed, as a static array may be freed after it would be.
const Api& api() {
  static const auto* const instance = new Api();
  return *instance;
}

const SvmApi& svm() {
  static const SvmApi instance{api().library};
  return instance;
}

void check(Status status, std::string_view action) {
  if (status == success) return;
  throw error({}, "OpenCL failed to {} (error {}{})", action, status,
              is_exhaustion(status) ? ": out of memory or other resources" : "");
}

}  // namespace loopwright::runtime::cl
