#pragma once

#include "loopwright/runtime/device.hpp"

namespace loopwright {

/// What a device reaches on kernels made to show it: the ceilings of a roofline.
struct DeviceRates {
  double launch_seconds = 0;     ///< from queueing a trivial kernel to knowing that it is done
  double gbytes_per_second = 0;  ///< of a copy between large arrays, read plus written
  double gflops = 0;             ///< of float32 multiplications and additions on registers
  double profiling_seconds = 0;  ///< what timing that kernel with an event adds
  double upload_gbytes_per_second = 0, download_gbytes_per_second = 0;  ///< from and to ordinary memory of the host
};

/// Takes a second or two.
DeviceRates measure_rates(const Device& device);

}  // namespace loopwright
