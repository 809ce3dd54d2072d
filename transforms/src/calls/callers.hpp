#pragma once

#include "loopwright/frontend/text.hpp"
#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/support/function_ref.hpp"

namespace loopwright::transforms {

/// Applies `step` to the kernel and to each callee that calls `function`. Refuses a function that is unknown or never
/// called.
Kernel edit_callers(const Kernel& kernel, const Text& function, const Span& where,
                    FunctionRef<void(ir::KernelData&)> step);

}  // namespace loopwright::transforms
