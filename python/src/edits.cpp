// What `copy`, `with_kernel` and the registration of functions ask of the library.

#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "loopwright/frontend/edit.hpp"
#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/script/convert.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::python {
namespace {

using script::from_value;
using script::Value;

/// `choose` takes a tuple of types, and gives an `lp.CFunction` or None.
GenericFunction generic_function(nb::handle name, nb::handle family, nb::handle choose, const Span& where) {
  const auto overload = [kept = keep_alive(choose), where](const std::vector<DType>& arguments) {
    const nb::gil_scoped_acquire acquire;
    const Value types = Value::tuple(map_to_vector(arguments, [](DType dtype) { return Value::of(dtype); }));
    const Value chosen = to_value(nb::handle(static_cast<PyObject*>(kept.get()))(to_python(types)), where);
    return chosen.is_none() ? std::nullopt : std::optional(chosen.as<CFunction>("a function"));
  };
  return {from_value<Text>(to_value(name, where)), nb::cast<std::string>(family), overload};
}

template <class T>
std::vector<T> objects(const Value& list, std::string_view wanted) {
  return map_to_vector(script::items_of(list), [&](const Value& item) { return item.as<T>(wanted); });
}

Kernel edit(const Kernel& kernel, const nb::kwargs& given) {
  const Span where = caller();
  const auto part = [&](const char* name) { return to_value(given.attr("get")(name), where); };
  Edits edits{.domains = from_value<std::vector<Text>>(part("domains")),
              .instructions = objects<Instruction>(part("instructions"), "an instruction or a rule"),
              .variables = objects<Declaration>(part("variables"), "an argument or a temporary"),
              .functions = objects<CFunction>(part("functions"), "an lp.CFunction"),
              .removed_inames = from_value<Names>(part("removed_inames")),
              .removed_instructions = from_value<Names>(part("removed_instructions")),
              .removed_rules = from_value<Names>(part("removed_rules")),
              .removed_variables = from_value<Names>(part("removed_variables")),
              .instruction_order = from_value<Names>(part("instruction_order")),
              .variable_order = from_value<Names>(part("variable_order")),
              .name = from_value<Text>(part("name")),
              .assumptions = from_value<Text>(part("assumptions")),
              .preambles = from_value<std::optional<std::vector<std::string>>>(part("preambles")),
              .removes_priorities = from_value<bool>(part("removes_priorities"))};
  for (const nb::handle each : given.attr("get")("generic_functions", nb::tuple())) {
    edits.generic_functions.push_back(generic_function(each[0], each[1], each[2], where));
  }
  return without_gil([&] { return edit_kernel(kernel, edits, where); });
}

}  // namespace

void bind_edits(nb::module_& module) {
  module.def("edit", &edit);
  module.def("kernel_named", [](const Kernel& unit, const std::string& name) {
    const Span where = caller();
    return kernel_named(unit, Text(name, where), where);
  });
  module.def("with_kernel",
             [](const Kernel& unit, const Kernel& kernel) { return with_kernel(unit, kernel, caller()); });
  module.def("as_entry_point", [](const Kernel& kernel) {
    ir::KernelData entry = *kernel;
    entry.is_entry_point = true;
    return Kernel(std::move(entry));
  });
}

}  // namespace loopwright::python
