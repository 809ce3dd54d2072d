#pragma once

#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/support/function_ref.hpp"

namespace loopwright::transforms {

/// Applies `step` to each of the kernel and its callees that `is_concerned`. If none is, it is applied to the kernel
/// itself, whose refusal then says what is missing. While a callee is edited it sees the other callees.
Kernel edit_each(const Kernel& kernel, FunctionRef<bool(const ir::KernelData&)> is_concerned,
                 FunctionRef<void(ir::KernelData&)> step);

/// Whether `test` holds for the kernel or for one of its callees.
bool any_kernel(const Kernel& kernel, FunctionRef<bool(const ir::KernelData&)> test);

/// Applies `step` to the kernel if it has all of these variables, and otherwise to the callees that have.
Kernel edit_owner(const Kernel& kernel, const Symbols& variables, FunctionRef<void(ir::KernelData&)> step);

}  // namespace loopwright::transforms
