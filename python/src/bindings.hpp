#pragma once

// The parts of `loopwright._core`, one a file. module.cpp calls each, and _core.pyi declares what they add.

#include "bridge.hpp"

namespace loopwright::python {

void bind_diagnostics(nb::module_& module);
void bind_values(nb::module_& module);
void bind_catalog(nb::module_& module);
void bind_kernels(nb::module_& module);
void bind_expressions(nb::module_& module);
void bind_views(nb::module_& module);
void bind_edits(nb::module_& module);
void bind_counts(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_array_functions(nb::module_& module);
void bind_executor(nb::module_& module);
void bind_auto_test(nb::module_& module);

}  // namespace loopwright::python
