#pragma once

#include "bridge.hpp"
#include "loopwright/runtime/device.hpp"

namespace loopwright::python {

/// From a `Device`, a PyOpenCL queue, or an id such as "cuda:0".
Device device_of(nb::handle device);

}  // namespace loopwright::python
