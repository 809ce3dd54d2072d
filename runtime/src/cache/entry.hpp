#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cache/folder.hpp"
#include "loopwright/support/function_ref.hpp"

namespace loopwright::runtime {

/// All that decides a binary.
struct BuildKey {
  /// Each says which compiler, driver or device it is. An empty one could not be told, so nothing is kept.
  std::vector<std::string> tools;
  std::vector<std::string> flags;
  std::string_view source;
};

/// The place of one build in the disk cache. Whatever is wrong with the cache or its disk only causes a miss.
class CacheEntry {
 public:
  CacheEntry() = default;  ///< holds and keeps nothing
  explicit CacheEntry(const BuildKey& key);

  /// Gives the binary to `open`. False if the entry is missing or damaged, or if `open` throws an error.
  bool load(FunctionRef<void(const std::string&)> open) const;
  /// It asks for the binary only if there is a cache to keep it in. An empty one is not kept.
  void store(FunctionRef<std::string()> binary) const;

 private:
  void trim() const;

  std::string key_;
  std::uint64_t number_ = 0;
  std::int64_t limit_bytes_ = 0;
  std::optional<CacheFolder> folder_;
};

}  // namespace loopwright::runtime
