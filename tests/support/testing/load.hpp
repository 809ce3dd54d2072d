#pragma once

// Kernels from the text of a file.

#include <string>

#include "loopwright/script/load.hpp"
#include "loopwright/transforms/catalog.hpp"

namespace loopwright::testing {

inline script::LoadedKernel load_lpy(const std::string& text, const script::LoadOptions& options = {}) {
  return script::load(Span::of("test.lpy", text), script::Language::lpy, transforms::catalog(), options);
}

inline script::LoadedKernel load_loopy(const std::string& text, const script::LoadOptions& options = {}) {
  return script::load(Span::of("test.loopy", text), script::Language::loopy, transforms::catalog(), options);
}

}  // namespace loopwright::testing
