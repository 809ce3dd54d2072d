#pragma once

#include <cstdint>
#include <string>

namespace loopwright::runtime {

/// What the environment says about the cache.
struct CacheSettings {
  std::string folder;  ///< empty if the user has no home
  std::int64_t limit_bytes = 0;

  static CacheSettings current();
};

}  // namespace loopwright::runtime
