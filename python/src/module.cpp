#include <mutex>
#include <utility>
#include <vector>

#include "bindings.hpp"

namespace loopwright::python {
namespace {

/// References that were dropped without the GIL. It outlives every thread.
struct Dropped {
  std::mutex mutex;
  std::vector<PyObject*> objects;
};
Dropped& dropped = *new Dropped;

}  // namespace

nb::object from_package(std::string_view module, const char* name) {
  return nb::module_::import_(("loopwright." + std::string(module)).c_str()).attr(name);
}

nb::str to_str(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

std::shared_ptr<void> keep_alive(nb::handle object) {
  // Waiting for the GIL here could deadlock, as the thread may hold a lock of the library's.
  return {object.inc_ref().ptr(), [](PyObject* kept) {
            if (nb::is_alive() && PyGILState_Check() != 0) return static_cast<void>(nb::handle(kept).dec_ref());
            const std::scoped_lock lock(dropped.mutex);
            dropped.objects.push_back(kept);
          }};
}

void release_dropped() {
  std::unique_lock lock(dropped.mutex);
  const std::vector<PyObject*> objects = std::exchange(dropped.objects, {});
  lock.unlock();
  for (PyObject* object : objects) Py_DECREF(object);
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
  bind_arrays(module);
  bind_array_functions(module);
  bind_executor(module);
  bind_auto_test(module);
}
