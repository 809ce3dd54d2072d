#pragma once

// Generated code and the executor's checks take it that buffers are aligned, and that two buffers never overlap. A
// caller's own memory may break both rules. Such arrays are passed as views of buffers that keep them.

#include <cstddef>

#include "executor/call_form.hpp"
#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::runtime {

/// The alignment in bytes that the kernel needs of its buffers, beyond that of their elements.
std::size_t buffer_alignment(const ir::KernelData& kernel, const Device& device);

/// Allocates nothing.
bool needs_rebasing(const Given& given, std::size_t alignment);
Arguments rebased(Arguments arguments, std::size_t alignment);

}  // namespace loopwright::runtime
