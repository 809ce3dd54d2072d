// Kernels, the files that hold them, and their source.

#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "loopwright/codegen/generate_code.hpp"

namespace loopwright::python {
namespace {

GeneratedCode generate(const Kernel& kernel, const std::string& target) {
  GeneratedCode code = without_gil([&] { return generate_code(kernel, parse_target(target)); });
  for (const Diagnostic& warning : code.warnings) warn_in_python(warning);
  return code;
}

}  // namespace

void bind_kernels(nb::module_& module) {
  nb::class_<Kernel>(module, "Kernel").def_prop_ro("name", &Kernel::name).def("__str__", [](const Kernel& kernel) {
    return to_str(kernel.str());
  });

  nb::class_<GeneratedCode>(module, "GeneratedCode").def_prop_ro("device_code", [](const GeneratedCode& code) {
    return to_str(code.device_code);
  });
  module.def("generate_code", &generate);
}

}  // namespace loopwright::python
