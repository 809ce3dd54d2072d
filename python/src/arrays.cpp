// The library's own arrays.

#include "bindings.hpp"
#include "dlpack.hpp"
#include "foreign_arrays.hpp"

namespace loopwright::python {

void bind_arrays(nb::module_& module) {
  nb::class_<Array>(module, "Array", "Elements of one dtype in a device's memory.")
      .def_prop_ro("device", &Array::device, nb::rv_policy::copy)
      .def_prop_ro("dtype", [](const Array& array) { return to_numpy(array.dtype()); })
      .def_prop_ro("shape", [](const Array& array) { return to_tuple(array.shape()); })
      .def("get", &numpy_of, "A copy on the host, as a NumPy array.")
      .def("__dlpack_device__", &dlpack_device_of)
      .def(
          "__dlpack__",
          [](const Array& array, nb::handle stream, const nb::kwargs& wishes) {
            const nb::object place = wishes.get("dl_device", nb::none());
            const bool asks_move = !place.is_none() && !place.equal(dlpack_device_of(array));
            if (asks_move || wishes.get("copy", nb::none()).is(nb::bool_(true))) {
              throw nb::buffer_error("an array is only shared where it is, and never copied");
            }
            return export_dlpack(array, stream);
          },
          "stream"_a = nb::none(), "wishes"_a);
}

}  // namespace loopwright::python
