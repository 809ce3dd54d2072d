#pragma once

#include <cstdint>
#include <string_view>

namespace loopwright {

/// FNV-1a, which is the same in every process and on every machine. It guards against accidents, not against malice.
constexpr std::uint64_t stable_hash(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325U;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3U;
  return hash;
}

}  // namespace loopwright
