#pragma once

// A kernel as a value: its text form, equality and hash. Each takes time in proportion to the kernel's size.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "loopwright/ir/kernel.hpp"

namespace loopwright {

struct TextOptions {
  /// Keeps what diagnostics point at: positions, the user's text around them, and the steps to blame. Without them,
  /// equal kernels have the same text.
  bool positions = true;
};

/// The whole kernel, as UTF-8 text that this and every later release can read.
std::string to_text(const Kernel& kernel, const TextOptions& options = {});

/// Refuses text that is damaged, or that needs a newer release.
Kernel kernel_from_text(std::string_view text);

/// Whether the two are written alike, positions and blame aside. Then they generate the same source.
bool operator==(const Kernel& one, const Kernel& other);

/// The same for equal kernels, in every process and on every machine.
std::uint64_t stable_hash(const Kernel& kernel);

}  // namespace loopwright

template <>
struct std::hash<loopwright::Kernel> {
  std::size_t operator()(const loopwright::Kernel& kernel) const { return loopwright::stable_hash(kernel); }
};
