#pragma once

#include "loopwright/frontend/make_kernel.hpp"
#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::frontend {

/// Checks the user's C functions and reduction operators, and adds them to a kernel that has no variables yet.
void declare_functions(ir::KernelData& kernel, const KernelOptions& options);

}  // namespace loopwright::frontend
