#pragma once

// The caller's PyOpenCL queues, arrays, events and allocators. PyOpenCL is never imported unless the caller has.

#include <memory>
#include <utility>
#include <vector>

#include "bridge.hpp"
#include "loopwright/runtime/array.hpp"

namespace loopwright::python {

bool is_pyopencl_queue(nb::handle object);
bool is_pyopencl_image(nb::handle object);
/// A new queue if `place` is a PyOpenCL context, and otherwise `place` itself.
nb::object queue_in(nb::handle place);
Device from_pyopencl_queue(nb::handle queue);

/// Over the same memory. The device's queue waits for the array's events.
Array from_pyopencl(nb::handle array, const Device& device, DType declared);

Event from_pyopencl_event(nb::handle event, const Device& device);
nb::object to_pyopencl_event(const Event& event);
/// Tells PyOpenCL's later operations on the array to wait for the event, which follows all that the array has.
void note_write(nb::handle array, const Device& device, nb::handle event);

/// Makes arrays whose memory PyOpenCL can own. Our own pool could not tell when PyOpenCL is done with a buffer.
class PyOpenClOutputs {
 public:
  /// `allocator` is PyOpenCL's, or None.
  PyOpenClOutputs(nb::handle queue, nb::handle allocator) : queue_(queue), allocator_(allocator) {}

  Device allocating(const Device& device);
  /// The array must have been allocated on that device.
  nb::object convert(const Array& array, nb::handle event) const;

 private:
  using Made = std::vector<std::pair<void*, std::weak_ptr<void>>>;  // each native handle, and what Python made for it

  nb::object memory_of(const Buffer& buffer) const;

  nb::handle queue_, allocator_;
  std::shared_ptr<Made> made_;
};

}  // namespace loopwright::python
