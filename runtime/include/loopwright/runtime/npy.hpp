#pragma once

// NumPy's .npy files.

#include <string>

#include "loopwright/runtime/array.hpp"

namespace loopwright {

/// Reads versions 1 to 3, in either byte order. The array keeps the file's memory order.
/// If `wanted` is a short vector or bfloat16, a file that holds it as `save_npy` writes it gives an array of that type.
Array load_npy(const std::string& path, const Device& device = Device::host(), DType wanted = {});

/// Writes the elements in C order, whole or not at all. A short vector becomes a last axis, and bfloat16 float32.
void save_npy(const std::string& path, const Array& array);

}  // namespace loopwright
