#pragma once

// Python's side of DLPack: `__dlpack__`, its capsules and its streams.

#include "bridge.hpp"
#include "loopwright/runtime/array.hpp"

namespace loopwright::python {

/// The device that holds the array, on the stream that its library now uses.
Device dlpack_home_of(nb::handle array);
/// Over the same memory. The device's queue waits for the work that fills it.
Array import_dlpack(nb::handle array, const Device& device);

/// What `__dlpack_device__` and `__dlpack__` give. The consumer's `stream` waits for the array's queue.
nb::tuple dlpack_device_of(const Array& array);
nb::capsule export_dlpack(const Array& array, nb::handle stream, const nb::kwargs& wishes);

}  // namespace loopwright::python
