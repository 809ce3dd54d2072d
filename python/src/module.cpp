#include "bindings.hpp"

namespace loopwright::python {

nb::object from_package(std::string_view module, const char* name) {
  return nb::module_::import_(("loopwright." + std::string(module)).c_str()).attr(name);
}

nb::str to_str(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

std::shared_ptr<void> keep_alive(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* kept) {
            if (!nb::is_alive()) return;
            const nb::gil_scoped_acquire acquire;
            Py_DECREF(kept);
          }};
}

}  // namespace loopwright::python

NB_MODULE(_core, module) {
  using namespace loopwright::python;
  // Caches hold objects until the process ends, which is no leak to tell a user about.
  nb::set_leak_warnings(false);
  module.attr("version") = LOOPWRIGHT_VERSION;
  bind_diagnostics(module);
  bind_values(module);
  bind_catalog(module);
  bind_kernels(module);
  bind_expressions(module);
  bind_views(module);
  bind_edits(module);
  bind_counts(module);
  bind_devices(module);
}
