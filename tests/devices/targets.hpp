#pragma once

#include "backends/cuda/nvrtc.hpp"
#include "loopwright/runtime/device.hpp"
#include "testing/catch.hpp"
#include "testing/run.hpp"

namespace loopwright::testing {

/// Calls `check` on each device. With no CUDA device, it still takes it as far as its first launch if NVRTC is here.
inline void for_each_target(FunctionRef<void(const Device&)> check) {
  for (const Device& device : devices()) {
    CAPTURE(device.id());
    check(device);
  }
  if (devices().back().target() != Target::cuda && runtime::nvrtc_is_installed()) {
    CHECK_REFUSED(check(Device::open("cuda:none")), "cannot run them");
  }
}

}  // namespace loopwright::testing
