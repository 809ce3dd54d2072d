#pragma once

// The JSON object that follows the first line of a kernel's text. docs/files.md describes it.

#include <string>
#include <string_view>

#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/ir/kernel_text.hpp"

namespace loopwright::ir::text {

/// It does not depend on which parts the kernel shares in memory.
std::string write_body(const KernelData& kernel, const TextOptions& options);

KernelData read_body(std::string_view body);

}  // namespace loopwright::ir::text
