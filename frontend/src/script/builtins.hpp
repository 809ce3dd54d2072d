#pragma once

#include "loopwright/script/catalog.hpp"

namespace loopwright::script {

/// The functions of Python and NumPy that scripts may call, by their full names: "dict", "np.array".
const Catalog& builtins();

}  // namespace loopwright::script
