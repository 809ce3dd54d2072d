#pragma once

#include <optional>

#include "loopwright/runtime/executor.hpp"

namespace loopwright::runtime {

/// The parameters with sizes so small that the reference takes a moment, and that both kernels accept. Where the
/// assumptions allow it they are odd, so that tiles have edges. None if the reference is slow at all sizes that fit.
/// A kernel that cannot be lowered, or that refuses the parameters as they are, is an error.
std::optional<Arguments> affordable_parameters(const Kernel& reference, const Kernel& kernel, const Device& device,
                                               Arguments parameters);

}  // namespace loopwright::runtime
