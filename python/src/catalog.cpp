// The catalog, whose entries _catalog.py turns into functions. Scripts and Python share its parameters, its
// conversions and its refusals.

#include "loopwright/transforms/catalog.hpp"

#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "devices.hpp"
#include "loopwright/runtime/auto_schedule.hpp"

namespace loopwright::python {
namespace {

using script::Function;
using script::Parameter;

nb::object call(const Function& function, const nb::tuple& positional, const nb::dict& keywords) {
  const Span where = caller();
  script::CallArguments arguments;
  for (const nb::handle value : positional) arguments.positional.push_back(to_value(value, where));
  for (const auto [name, value] : keywords) {
    arguments.keywords.push_back({nb::str(name).c_str(), to_value(value, where), where});
  }
  return to_python(without_gil([&] { return function(arguments, where); }));
}

template <class Result, Result (*Find)(const Kernel&, const Device&, const AutoScheduleOptions&)>
Result find_schedule(const Kernel& kernel, nb::handle place, nb::handle sizes) {
  const Device device = device_of(place);
  const AutoScheduleOptions options{argument<std::map<std::string, std::int64_t>>("sizes", sizes)};
  return without_gil([&] { return Find(kernel, device, options); });
}

}  // namespace

void bind_catalog(nb::module_& module) {
  nb::class_<Parameter>(module, "Parameter")
      .def_ro("name", &Parameter::name)
      .def_ro("meaning", &Parameter::meaning)
      .def_ro("type", &Parameter::type)
      .def_ro("is_keyword_only", &Parameter::is_keyword_only)
      .def_prop_ro("is_kwargs", [](const Parameter& self) { return self.kind == Parameter::Kind::kwargs; })
      .def_prop_ro("has_default", [](const Parameter& self) { return self.fallback.has_value(); })
      .def_prop_ro("default", [](const Parameter& self) { return to_python(self.fallback.value_or(script::Value())); });

  nb::class_<Function>(module, "Function")
      .def_ro("name", &Function::name)
      .def_ro("aliases", &Function::aliases)
      .def_ro("summary", &Function::summary)
      .def_ro("parameters", &Function::parameters)
      .def_ro("takes_kernel", &Function::takes_kernel)
      .def_ro("returns_kernel", &Function::returns_kernel)
      .def("__call__", &call);

  module.def("catalog", [] { return transforms::catalog().functions(); });
  module.def("auto_schedule", &find_schedule<Kernel, auto_schedule>, "kernel"_a, "device"_a, "sizes"_a.none());
  module.def("auto_schedule_text", &find_schedule<std::string, auto_schedule_text>, "kernel"_a, "device"_a,
             "sizes"_a.none());
}

}  // namespace loopwright::python
