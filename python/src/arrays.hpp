#pragma once

// Python's objects as the parameters of the array functions.

#include "bridge.hpp"
#include "loopwright/arrays/elementwise.hpp"

namespace loopwright::python {

/// An array on a device, of any library. A NumPy array is refused, since nothing says where it should go.
Array device_array_of(nb::handle array);
/// Such an array, or a number.
Operand operand_of(nb::handle operand);

}  // namespace loopwright::python
