#pragma once

// Not part of the public interface.

#include <string>

#include "loopwright/runtime/array.hpp"
#include "loopwright/support/files.hpp"

namespace loopwright {

/// As `save_npy`, for one of several files that must change together.
void add_npy(FileBatch& batch, const std::string& path, const Array& array);

}  // namespace loopwright
