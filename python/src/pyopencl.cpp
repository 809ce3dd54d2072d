#include "pyopencl.hpp"

#include <array>
#include <unordered_map>

#include "foreign_arrays.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::python {
namespace {

/// What _pyopencl.py offers. It is looked up once, and lives as long as the interpreter.
struct Api {
  static nb::handle find(const char* name) { return from_package("_pyopencl", name).release(); }

  nb::handle queue_type = find("CommandQueue"), context_type = find("Context"), event_type = find("Event");
  nb::handle object_type = find("MemoryObjectHolder"), svm_type = find("SVMPointer"), image_type = find("Image");
  nb::handle wrap_event = find("wrap_event"), wrap_buffer = find("wrap_buffer");
  nb::handle new_array = find("new_array"), new_queue = find("new_queue");
};

const Api& api() {
  // No guarded static: the import may hand the GIL to another thread that comes here too.
  static const Api* found = nullptr;
  if (found == nullptr) found = new Api;
  return *found;
}

bool is_imported() {
  static bool was_found = false;
  if (was_found) return true;
  PyObject* module = PyDict_GetItemString(PyImport_GetModuleDict(), "pyopencl");
  was_found = module != nullptr && module != Py_None;  // None forbids the import
  return was_found;
}

bool is_a(nb::handle object, nb::handle type) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr())) != 0;
}

void* to_pointer(nb::handle address) {
  void* pointer = PyLong_AsVoidPtr(address.ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return pointer;
}

nb::int_ to_address(void* pointer) { return nb::int_(reinterpret_cast<std::intptr_t>(pointer)); }

Shape to_shape(nb::handle tuple) {
  Shape shape;
  shape.reserve(nb::len(tuple));
  for (const nb::handle number : nb::tuple(tuple)) shape.push_back(nb::cast<std::int64_t>(number));
  return shape;
}

Buffer wrap_memory(nb::handle memory, const Device& device, const Owner& owner) {
  const bool is_shared = !is_a(memory, api().object_type);
  if (is_shared && !is_a(memory, api().svm_type)) {
    throw error({}, "expected a PyOpenCL buffer or shared virtual memory, but got an object of type '{}'",
                nb::inst_name(memory).c_str())
        .because(Cause::wrong_type);
  }
  void* handle = to_pointer(memory.attr(is_shared ? "svm_ptr" : "int_ptr"));
  return device.wrap(handle, nb::cast<std::size_t>(memory.attr("size")), {owner, is_shared});
}

void require_opencl(const Device& device) {
  if (device.target() == Target::opencl) return;
  throw error({}, "PyOpenCL's objects need an OpenCL queue, not {}", device.id()).because(Cause::wrong_type);
}

/// The attributes that say where an array's elements are: its memory, shape, strides and offset.
using Parts = std::array<nb::object, 4>;

Parts parts_of(nb::handle array) {
  return {array.attr("base_data"), array.attr("shape"), array.attr("strides"), array.attr("offset")};
}

Array wrap_array(const Parts& parts, DType dtype, const Device& device) {
  const auto& [memory, shape, byte_strides, byte_offset] = parts;
  const std::optional<Shape> strides = in_elements(to_shape(byte_strides), dtype);
  const auto offset = nb::cast<std::int64_t>(byte_offset);
  const auto size = static_cast<std::int64_t>(dtype.size());
  if (!strides || offset % size != 0) {
    throw error({}, "the array's strides and offset must be whole elements of {}", dtype).because(Cause::wrong_value);
  }
  Layout layout{to_shape(shape), *strides, offset / size};
  if (layout.shape.size() != layout.strides.size()) throw error({}, "the array lacks a stride for each axis");
  if (layout.size() == 0) return empty(device, std::move(layout.shape), dtype);
  // A cl_mem is retained, and nothing but its object keeps shared virtual memory alive.
  const Owner owner = is_a(memory, api().object_type) ? Owner() : keep_alive(memory);
  return {device, dtype, std::move(layout), wrap_memory(memory, device, owner)};
}

/// What was made of a PyOpenCL array, kept while that lives: wrapping one takes a tenth of a call. As an attribute
/// of the array, it would get into its pickles.
struct Wrapped {
  Parts parts;
  Array array;
  nb::object own_write;  ///< an event of the array's that is in our queue, and so needs no waiting for
  nb::object watcher;    ///< the weak reference that erases this
};
auto& wrapped_arrays = *new std::unordered_map<PyObject*, Wrapped>;

Wrapped* find_wrapped(nb::handle array) {
  const auto found = wrapped_arrays.find(array.ptr());
  return found != wrapped_arrays.end() ? &found->second : nullptr;
}

PyObject* forget(PyObject* address, PyObject* /*watcher*/) {
  // Out of the map before it is destroyed, which may run any code.
  const auto entry = wrapped_arrays.extract(static_cast<PyObject*>(PyLong_AsVoidPtr(address)));
  Py_RETURN_NONE;
}

Wrapped remember(nb::handle array, Wrapped wrapped) {
  static PyMethodDef method{"forget", forget, METH_O, nullptr};
  const nb::object callback = nb::steal(PyCFunction_New(&method, to_address(array.ptr()).ptr()));
  wrapped.watcher = nb::weakref(array, callback);
  const auto former = wrapped_arrays.extract(array.ptr());
  wrapped_arrays.emplace(array.ptr(), wrapped);
  return wrapped;
}

}  // namespace

bool is_pyopencl_queue(nb::handle object) { return is_imported() && is_a(object, api().queue_type); }

bool is_pyopencl_image(nb::handle object) { return is_imported() && is_a(object, api().image_type); }

nb::object queue_in(nb::handle place) {
  return is_imported() && is_a(place, api().context_type) ? api().new_queue(place) : nb::borrow(place);
}

Device from_pyopencl_queue(nb::handle queue) {
  // The queue keeps its device, and so the two die together.
  if (const nb::object known = nb::getattr(queue, "_loopwright_device", nb::none()); nb::isinstance<Device>(known)) {
    return nb::cast<Device>(known);
  }
  const Device device = Device::from_opencl(to_pointer(queue.attr("int_ptr")));
  nb::setattr(queue, "_loopwright_device", nb::cast(device));
  return device;
}

Array from_pyopencl(nb::handle array, const Device& device, DType declared) {
  require_opencl(device);
  const DType dtype = element_type(array, declared);
  const Parts parts = parts_of(array);
  const Wrapped* known = find_wrapped(array);
  const bool is_current =
      known != nullptr && known->array.dtype() == dtype && known->array.device() == device &&
      std::ranges::equal(known->parts, parts, [](nb::handle one, nb::handle other) { return one.is(other); });
  const Wrapped wrapped = is_current ? *known : remember(array, {parts, wrap_array(parts, dtype, device)});
  for (const nb::handle event : nb::tuple(nb::getattr(array, "events"))) {
    if (!event.is(wrapped.own_write)) device.wait_for(from_pyopencl_event(event, device));
  }
  return wrapped.array;
}

Event from_pyopencl_event(nb::handle event, const Device& device) {
  if (!is_imported() || !is_a(event, api().event_type)) {
    throw error({}, "expected an event, but got an object of type '{}'", nb::inst_name(event).c_str())
        .because(Cause::wrong_type);
  }
  require_opencl(device);
  return device.wrap_event(to_pointer(event.attr("int_ptr")));
}

nb::object to_pyopencl_event(const Event& event) { return api().wrap_event(to_address(event.native())); }

void note_write(nb::handle array, const Device& device, nb::handle event) {
  auto events = nb::cast<nb::list>(array.attr("events"));
  // It stands for the plain events before it. Dropping one of another class could make the host wait.
  for (std::size_t at = events.size(); at-- > 0;) {
    if (nb::object(events[at]).type().is(api().event_type)) nb::del(events[at]);
  }
  events.append(event);
  if (Wrapped* known = find_wrapped(array); known != nullptr && known->array.device() == device) {
    const nb::object former = std::exchange(known->own_write, nb::borrow(event));
  }
}

Device PyOpenClOutputs::allocating(const Device& device) {
  if (allocator_.is_none()) return device.with_allocator(device_memory);
  made_ = std::make_shared<Made>();
  return device.with_allocator(
      [allocator = keep_alive(allocator_), made = made_](const Device& own, std::size_t bytes) {
        if (bytes == 0) return device_memory(own, 0);
        const nb::gil_scoped_acquire acquire;
        const nb::object memory = nb::handle(static_cast<PyObject*>(allocator.get()))(bytes);
        const Owner owner = keep_alive(memory);
        Buffer buffer = wrap_memory(memory, own, owner);
        made->emplace_back(buffer.native(), owner);
        return buffer;
      });
}

nb::object PyOpenClOutputs::memory_of(const Buffer& buffer) const {
  if (buffer.size() == 0) return nb::none();
  if (!made_) return api().wrap_buffer(to_address(buffer.native()));
  for (const auto& [handle, memory] : *made_) {
    if (handle == buffer.native() && !memory.expired()) return nb::borrow(static_cast<PyObject*>(memory.lock().get()));
  }
  throw internal_error("an output is not from the caller's allocator");
}

nb::object PyOpenClOutputs::convert(const Array& array, nb::handle event) const {
  const std::size_t size = array.dtype().size();
  return api().new_array(queue_, memory_of(array.lend()), to_tuple(array.shape()), to_numpy(array.dtype()),
                         to_tuple(array.strides(), size), static_cast<std::size_t>(array.offset()) * size, allocator_,
                         event);
}

}  // namespace loopwright::python
