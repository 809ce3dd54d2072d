#include "dlpack.hpp"

#include <deque>

#include <dlpack/dlpack.h>
#include <nanobind/stl/pair.h>

#include "loopwright/runtime/dlpack.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::python {
namespace {

constexpr const char* fresh_capsule = "dltensor";
constexpr std::intptr_t legacy_stream = 1;  // the protocol's number for CUDA's null stream
constexpr std::intptr_t no_stream = -1;

void* to_stream(std::intptr_t number) { return number == legacy_stream ? nullptr : reinterpret_cast<void*>(number); }

/// Wrapping a stream anew for each call would order every use of a buffer with events.
Device on_stream(int ordinal, void* stream, nb::handle owner) {
  constexpr std::size_t most = 16;
  static auto& recent = *new std::deque<Device>;
  const std::string id = fmt::format("cuda:{}", ordinal);
  for (const Device& known : recent) {
    if (known.id() == id && known.native_queue() == stream) return known;
  }
  const Device gpu = without_gil([&] { return Device::open(id, Span()); });
  recent.push_front(gpu.with_stream(stream, keep_alive(owner)));
  if (recent.size() > most) recent.pop_back();
  return recent.front();
}

/// CuPy divides a stride in bytes by the size of an element as unsigned numbers, so a negative one comes out huge.
void restore_signs(DLTensor& tensor) {
  const std::int64_t size = tensor.dtype.bits / 8 * tensor.dtype.lanes;
  if (tensor.strides == nullptr || size == 0) return;
  for (std::int64_t& stride : std::span(tensor.strides, static_cast<std::size_t>(std::max(tensor.ndim, 0)))) {
    std::int64_t bytes = 0;
    if (__builtin_mul_overflow(stride, size, &bytes) && bytes < 0) stride = bytes / size;
  }
}

void drop_if_unused(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, fresh_capsule) == 0) return;
  auto* tensor = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, fresh_capsule));
  tensor->deleter(tensor);
}

}  // namespace

Device dlpack_home_of(nb::handle array) {
  const nb::tuple place(array.attr("__dlpack_device__")());
  const int type = nb::cast<int>(nb::int_(nb::object(place[0])));
  const int ordinal = nb::cast<int>(nb::int_(nb::object(place[1])));
  if (type == kDLCPU || type == kDLCUDAHost) return Device::host();
  if (type != kDLCUDA && type != kDLCUDAManaged) {
    throw error({}, "the array is on a device of DLPack's type {}, which is neither the host nor CUDA", type)
        .because(Cause::wrong_value);
  }
  const auto [number, owner] =
      nb::cast<std::pair<std::intptr_t, nb::object>>(from_package("_arrays", "current_stream")(array, ordinal));
  return on_stream(ordinal, to_stream(number), owner);
}

Array import_dlpack(nb::handle array, const Device& device) {
  nb::object stream = nb::none();
  if (device.target() == Target::cuda && dlpack_home_of(array).target() == Target::cuda) {
    void* native = device.native_queue();
    stream = nb::int_(native != nullptr ? reinterpret_cast<std::intptr_t>(native) : legacy_stream);
  }
  const nb::object capsule = array.attr("__dlpack__")("stream"_a = stream);
  if (PyCapsule_IsValid(capsule.ptr(), fresh_capsule) == 0) {
    throw error({}, "the array's __dlpack__ gave no unused DLPack capsule").because(Cause::wrong_type);
  }
  auto* tensor = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule.ptr(), fresh_capsule));
  restore_signs(tensor->dl_tensor);
  Array imported = from_dlpack(tensor, device);
  PyCapsule_SetName(capsule.ptr(), "used_dltensor");
  return imported;
}

nb::tuple dlpack_device_of(const Array& array) {
  DLManagedTensor* tensor = without_gil([&] { return to_dlpack(array); });
  const DLDevice device = tensor->dl_tensor.device;
  tensor->deleter(tensor);
  return nb::make_tuple(static_cast<int>(device.device_type), device.device_id);
}

nb::capsule export_dlpack(const Array& array, nb::handle stream) {
  const std::intptr_t number = stream.is_none() ? legacy_stream : argument<std::int64_t>("stream", stream);
  const Device& device = array.device();
  DLManagedTensor* tensor = without_gil([&] {
    array.lend();
    if (device.target() != Target::cuda) {
      device.finish();
    } else if (number != no_stream && to_stream(number) != device.native_queue()) {
      device.with_stream(to_stream(number)).wait_for(device.record());
    }
    return to_dlpack(array);
  });
  return nb::steal<nb::capsule>(PyCapsule_New(tensor, fresh_capsule, drop_if_unused));
}

}  // namespace loopwright::python
