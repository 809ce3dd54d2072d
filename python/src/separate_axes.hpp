#pragma once

// loopy's callers hold an array with `sep` axes as one array for each index along those. Kernels take it whole.

#include <string>
#include <vector>

#include "bridge.hpp"
#include "loopwright/ir/variable.hpp"
#include "loopwright/runtime/array.hpp"

namespace loopwright::python {

bool has_separate_axes(const ir::Variable& variable);

/// The items of a list, a tuple or a NumPy array of objects, which may be nested. Anything else has none.
std::vector<nb::object> parts_in(nb::handle object, const ir::Variable& variable);

struct Part {
  std::string name;  ///< loopy's: `x_s0`, or `x_s0_1` for two axes
  Array view;
};
/// In the C order of the `sep` axes.
std::vector<Part> parts_of(const Array& whole, const ir::Variable& variable);

/// A new array in the variable's layout, with a copy of the parts.
Array joined(const std::vector<Array>& parts, const ir::Variable& variable, const Device& device);

}  // namespace loopwright::python
