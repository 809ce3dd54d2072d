#pragma once

#include "loopwright/frontend/edit.hpp"
#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::frontend {

ir::CFunction c_function(const CFunction& given);
ir::CFunction c_function(const GenericFunction& given);

/// Checks the user's C functions and reduction operators, and adds them to a kernel that has no variables yet.
void declare_functions(ir::KernelData& kernel, const KernelOptions& options);

}  // namespace loopwright::frontend
