#pragma once

// The disk cache of built kernels. LOOPWRIGHT_CACHE_DIR moves it, and LOOPWRIGHT_CACHE_SIZE bounds it.

#include <cstdint>
#include <string>

namespace loopwright {

struct CacheInfo {
  std::string folder;
  std::int64_t entries = 0;
  std::int64_t bytes = 0;
  std::int64_t limit_bytes = 0;
  std::string problem;  ///< why kernels are not kept there; empty if they are
};

CacheInfo cache_info();

/// Removes every entry, and no other file.
void clear_cache();

}  // namespace loopwright
