#pragma once

#include <string>
#include <vector>

#include "loopwright/runtime/array.hpp"

namespace loopwright::arrays {

/// A new array in C order, whose statements assign `$out` from the int64 `$position` and the scalars `s0`, `s1`, ...
Array generate(const Device& device, Shape shape, DType dtype, const std::vector<Scalar>& scalars,
               const std::string& statements);

}  // namespace loopwright::arrays
