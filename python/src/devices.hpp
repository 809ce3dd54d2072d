#pragma once

#include "bridge.hpp"
#include "loopwright/runtime/device.hpp"

namespace loopwright::python {

/// From a `Device`, or from what `Device.open` takes.
Device device_of(nb::handle device);

}  // namespace loopwright::python
