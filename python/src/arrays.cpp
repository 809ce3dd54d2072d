// The library's own arrays. The methods that have no need of speed are functions of `loopwright.array`.

#include "arrays.hpp"

#include "bindings.hpp"
#include "dlpack.hpp"
#include "foreign_arrays.hpp"
#include "loopwright/arrays/views.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::python {
namespace {

bool is_number(nb::handle object) {
  const Kind kind = kind_of(object);
  return kind == Kind::number || kind == Kind::numpy_scalar ||
         (kind == Kind::numpy && nb::cast<int>(object.attr("ndim")) == 0);
}

Scalar number_of(nb::handle number) {
  if (is_number(number)) return scalar_of(number);
  throw error({}, "expected a number, but got an object of type '{}'", nb::inst_name(number).c_str())
      .because(Cause::wrong_type);
}

Index index_of(nb::handle entry) {
  if (entry.is_none()) return newaxis;
  if (entry.is(nb::ellipsis())) return ellipsis;
  if (PySlice_Check(entry.ptr())) {
    Py_ssize_t start = 0, stop = 0, step = 0;  // what is missing comes as a bound past the end
    if (PySlice_Unpack(entry.ptr(), &start, &stop, &step) != 0) throw nb::python_error();
    return Slice{start, stop, step};
  }
  if (PyBool_Check(entry.ptr()) || !is_number(entry) || PyIndex_Check(entry.ptr()) == 0) {
    throw error({}, "an index is an integer, a slice, None or '...', not an object of type '{}'",
                nb::inst_name(entry).c_str())
        .help("for a mask, use where()")
        .because(Cause::out_of_bounds);
  }
  const Py_ssize_t position = PyNumber_AsSsize_t(entry.ptr(), PyExc_IndexError);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return position;
}

Array subscripted(const Array& array, nb::handle key) {
  if (!nb::isinstance<nb::tuple>(key)) return slice(array, {index_of(key)});
  std::vector<Index> indices;
  for (const nb::handle entry : key) indices.push_back(index_of(entry));
  return slice(array, indices);
}

nb::object apply(const char* function, nb::handle left, nb::handle right) {
  if (kind_of(left) == Kind::other || kind_of(right) == Kind::other) return nb::borrow(Py_NotImplemented);
  std::vector<Operand> operands{operand_of(left), operand_of(right)};
  return nb::cast(without_gil([&] { return elementwise(function, std::move(operands)); }));
}

void bind_operators(nb::class_<Array>& type) {
  using Names = std::pair<std::string, const char*>;  // Python's, and NumPy's
  const auto bind_binary = [&](const std::string& method, const char* function) {
    type.def(
        method.c_str(), [function](nb::handle self, nb::handle other) { return apply(function, self, other); },
        "other"_a.none());
  };
  for (const Names& names : {Names{"add", "add"},
                             {"sub", "subtract"},
                             {"mul", "multiply"},
                             {"truediv", "divide"},
                             {"floordiv", "floor_divide"},
                             {"mod", "remainder"},
                             {"pow", "power"},
                             {"and", "bitwise_and"},
                             {"or", "bitwise_or"},
                             {"xor", "bitwise_xor"},
                             {"lshift", "left_shift"},
                             {"rshift", "right_shift"}}) {
    const char* const function = names.second;
    bind_binary("__" + names.first + "__", function);
    type.def(("__r" + names.first + "__").c_str(),
             [function](nb::handle self, nb::handle other) { return apply(function, other, self); }, "other"_a.none());
    type.def(("__i" + names.first + "__").c_str(), [function](nb::handle self, nb::handle other) {
      const Array target = device_array_of(self);
      const Operand operand = operand_of(other);
      without_gil([&] { elementwise_into(target, function, {target, operand}); });
      return nb::borrow(self);
    });
  }
  for (const auto& [method, function] : {Names{"eq", "equal"},
                                         {"ne", "not_equal"},
                                         {"lt", "less"},
                                         {"le", "less_equal"},
                                         {"gt", "greater"},
                                         {"ge", "greater_equal"}}) {
    bind_binary("__" + method + "__", function);
  }
  for (const Names& names : {Names{"neg", "negative"}, {"abs", "absolute"}, {"invert", "invert"}}) {
    type.def(("__" + names.first + "__").c_str(), [function = names.second](const Array& self) {
      return without_gil([&] { return elementwise(function, {self}); });
    });
  }
  type.attr("__hash__") = nb::none();
}

void forward_to_python(nb::class_<Array>& type) {
  const auto forward = [&](const char* module, const char* name) {
    type.def(name, [module, name](nb::handle self, const nb::args& positional, const nb::kwargs& keywords) {
      return from_package(module, name)(self, *positional, **keywords);
    });
  };
  for (const char* name : {"all", "any", "astype", "clip", "conj", "copy", "cumsum", "dot", "max", "mean", "min",
                           "prod", "ravel", "squeeze", "sum"}) {
    forward("array", name);
  }
  for (const char* name : {"fill", "item", "reshape", "set", "transpose", "__array__", "__array_ufunc__", "__bool__",
                           "__complex__", "__copy__", "__deepcopy__", "__float__", "__int__", "__iter__", "__len__",
                           "__matmul__", "__pos__", "__repr__"}) {
    forward("array._methods", name);
  }
  for (const char* name : {"real", "imag"}) {
    type.def_prop_ro(name, [name](nb::handle self) { return from_package("array", name)(self); });
  }
}

void bind_flags(nb::module_& module) {
  nb::class_<ArrayFlags>(module, "ArrayFlags", "How an array lies in memory.")
      .def_ro("c_contiguous", &ArrayFlags::c_contiguous)
      .def_ro("f_contiguous", &ArrayFlags::f_contiguous)
      .def_ro("writeable", &ArrayFlags::writeable)
      .def_prop_ro("forc", [](const ArrayFlags& flags) { return flags.c_contiguous || flags.f_contiguous; })
      .def("__getitem__",
           [](nb::handle self, nb::handle key) { return from_package("array._methods", "flag")(self, key); })
      .def("__repr__", [](const ArrayFlags& flags) {
        return nb::str("ArrayFlags(c_contiguous={}, f_contiguous={}, writeable={})")
            .format(flags.c_contiguous, flags.f_contiguous, flags.writeable);
      });
}

}  // namespace

Array device_array_of(nb::handle array) {
  if (kind_of(array) != Kind::numpy) return array_of(array);
  throw error({}, "a NumPy array is on the host, and this needs an array on a device")
      .help("send it there with to_device(device, array)")
      .because(Cause::wrong_type);
}

Operand operand_of(nb::handle operand) {
  return is_number(operand) ? Operand(scalar_of(operand)) : Operand(device_array_of(operand));
}

void bind_arrays(nb::module_& module) {
  bind_flags(module);
  nb::class_<Scalar>(module, "Scalar", "A number, as the array functions take it.")
      .def(
          "__init__", [](Scalar* self, nb::handle number) { new (self) Scalar(number_of(number)); }, "number"_a.none());
  const auto in_bytes = [](const Array& array, std::int64_t count) {
    return count * static_cast<std::int64_t>(array.dtype().size());
  };
  nb::class_<Array> type(module, "Array", "Elements of one dtype in a device's memory.", nb::is_weak_referenceable());
  type.def_prop_ro("device", &Array::device, nb::rv_policy::copy)
      .def_prop_ro("dtype", [](const Array& array) { return to_numpy(array.dtype()); })
      .def_prop_ro("shape", [](const Array& array) { return to_tuple(array.shape()); })
      .def_prop_ro("strides", [](const Array& array) { return to_tuple(array.strides(), array.dtype().size()); })
      .def_prop_ro("offset", [=](const Array& array) { return in_bytes(array, array.offset()); })
      .def_prop_ro("itemsize", [=](const Array& array) { return in_bytes(array, 1); })
      .def_prop_ro("nbytes", [=](const Array& array) { return in_bytes(array, array.size()); })
      .def_prop_ro("size", &Array::size)
      .def_prop_ro("ndim", &Array::ndim)
      .def_prop_ro("flags", &Array::flags)
      .def_prop_ro("tags", &Array::tags)
      .def_prop_ro("T", [](const Array& array) { return transpose(array); })
      .def("get", &numpy_of, "A copy on the host, as a NumPy array.")
      .def("__getitem__", &subscripted, "key"_a.none())
      .def(
          "__setitem__",
          [](const Array& array, nb::handle key, nb::handle value) {
            from_package("array._methods", "fill")(subscripted(array, key), value);
          },
          "key"_a.none(), "value"_a)
      .def("__dlpack_device__", &dlpack_device_of)
      .def("__dlpack__", &export_dlpack, "stream"_a = nb::none(), "wishes"_a);
  bind_operators(type);
  forward_to_python(type);
}

}  // namespace loopwright::python
