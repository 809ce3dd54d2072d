#pragma once

// NumPy's .npy files.

#include <string>

#include "loopwright/runtime/array.hpp"

namespace loopwright {

/// Reads versions 1 to 3, in either byte order. The array keeps the file's memory order.
Array load_npy(const std::string& path, const Device& device = Device::host());

/// Writes the elements in C order, whole or not at all. A short vector becomes a last axis, and bfloat16 float32.
void save_npy(const std::string& path, const Array& array);

}  // namespace loopwright
