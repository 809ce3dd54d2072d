// Kernels, the files that hold them, and their source.

#include <nanobind/stl/array.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "loopwright/codegen/function_texts.hpp"
#include "loopwright/codegen/generate_code.hpp"
#include "loopwright/fortran/reader.hpp"
#include "loopwright/ir/dependency_graph.hpp"
#include "loopwright/ir/kernel_text.hpp"
#include "loopwright/lower/lower.hpp"
#include "loopwright/runtime/tunable.hpp"
#include "loopwright/transforms/catalog.hpp"

namespace loopwright::python {
namespace {

GeneratedCode generate(const Kernel& kernel, const std::string& target) {
  GeneratedCode code = without_gil([&] { return generate_code(kernel, parse_target(target)); });
  for (const Diagnostic& warning : code.warnings) warn_in_python(warning);
  return code;
}

nb::tuple function_texts(const Kernel& kernel, const std::string& target) {
  const codegen::FunctionTexts texts =
      without_gil([&] { return codegen::function_texts(lower::lower(*kernel, {.target = parse_target(target)})); });
  return nb::make_tuple(texts.declarations, texts.bodies);
}

nb::list functions_of(const GeneratedCode& code) {
  nb::list functions;
  for (const GeneratedCode::Function& each : code.functions) {
    functions.append(nb::make_tuple(each.name, each.parameters, nb::tuple(nb::cast(each.groups)),
                                    nb::tuple(nb::cast(each.group_size)), each.dynamic_local_bytes));
  }
  return functions;
}

nb::tuple read_source(nb::handle path) {
  const auto name = argument<std::string>("path", path);
  const Span source = without_gil([&] { return script::read_source(name); });
  return nb::make_tuple(name, nb::bytes(source.text().data(), source.text().size()));
}

/// The Fortran, and the script in its transformation blocks.
nb::tuple split_fortran(nb::handle source, const std::string& filename) {
  const fortran::Parts parts = fortran::split_blocks(Span::of(filename, argument<std::string>("source", source)));
  return nb::make_tuple(to_str(parts.fortran.text()), to_str(parts.script.text()));
}

script::LoadOptions options_of(nb::handle schedule, nb::handle kernel, nb::handle definitions) {
  script::LoadOptions options{.schedule = argument<std::string>("schedule", schedule),
                              .kernel = argument<std::string>("kernel", kernel)};
  for (const auto& [name, value] : argument<std::map<std::string, script::Value>>("definitions", definitions)) {
    options.definitions[name] = value.str();
  }
  return options;
}

/// The kernel, and the target that a script names.
nb::tuple load(const std::string& path, const nb::bytes& text, nb::handle schedule, nb::handle kernel,
               nb::handle definitions, const std::string& target) {
  script::LoadOptions options = options_of(schedule, kernel, definitions);
  options.target = parse_target(target);
  options.scheduler = automatic_scheduler(Machine::typical_of(options.target));
  const Span source = Span::of(path, {text.c_str(), text.size()});
  const script::LoadedKernel loaded =
      without_gil([&] { return script::load(source, script::language_of(path), transforms::catalog(), options); });
  for (const Diagnostic& warning : loaded.warnings) warn_in_python(warning);
  return nb::make_tuple(loaded.kernel, loaded.target ? nb::object(to_str(name_of(*loaded.target))) : nb::none());
}

runtime::TunableKernel tunable_file(const std::string& path, const nb::bytes& text, nb::handle schedule,
                                    nb::handle kernel, nb::handle definitions, const Device& device) {
  return runtime::tunable_file(Span::of(path, {text.c_str(), text.size()}), script::language_of(path), device,
                               options_of(schedule, kernel, definitions));
}

Kernel load_tuned(const runtime::TunableKernel& kernel) {
  return without_gil([&] { return runtime::load_tuned(kernel).after_warnings(); });
}

}  // namespace

void bind_kernels(nb::module_& module) {
  nb::class_<Kernel>(module, "Kernel")
      .def_prop_ro("name", &Kernel::name)
      .def(
          "__eq__", [](const Kernel& one, const Kernel& other) { return one == other; }, nb::is_operator())
      .def("__hash__", &stable_hash)
      .def("to_text", [](const Kernel& kernel) { return to_text(kernel); })
      .def_static("from_text", [](const std::string& text) { return kernel_from_text(text); })
      .def("__str__", [](const Kernel& kernel) { return to_str(kernel.str()); });

  nb::class_<GeneratedCode>(module, "GeneratedCode")
      .def_prop_ro("device_code", [](const GeneratedCode& code) { return to_str(code.device_code); })
      .def_prop_ro("functions", &functions_of);
  module.def("generate_code", &generate);
  module.def("function_texts", &function_texts);
  module.def("dependency_graph", [](const Kernel& kernel) { return to_str(get_dot_dependency_graph(kernel)); });
  module.def("read_source", &read_source, "path"_a.none());
  module.def("split_fortran", &split_fortran, "source"_a.none(), "filename"_a);
  module.def("load", &load, "path"_a, "text"_a, "schedule"_a.none(), "kernel"_a.none(), "definitions"_a.none(),
             "target"_a);

  nb::class_<runtime::TunableKernel>(module, "Tunable").def("load_tuned", &load_tuned);
  module.def("tunable_file", &tunable_file, "path"_a, "text"_a, "schedule"_a.none(), "kernel"_a.none(),
             "definitions"_a.none(), "device"_a);
  module.def("tunable_kernel",
             [](const Kernel& kernel, const Device& device) { return runtime::tunable_kernel(kernel, device); });
}

}  // namespace loopwright::python
