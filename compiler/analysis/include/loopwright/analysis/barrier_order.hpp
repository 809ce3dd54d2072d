#pragma once

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::analysis {

/// The ids of the global barriers from first to last. Refuses two that no dependency orders.
Symbols global_barrier_order(const ir::KernelData& kernel);

/// The last global barrier that `statement` waits for, if any.
Symbol last_global_barrier_before(const ir::KernelData& kernel, const ir::Statement& statement);

}  // namespace loopwright::analysis
