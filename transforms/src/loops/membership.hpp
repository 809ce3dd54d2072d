#pragma once

// Changing which loops a statement is in.

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::transforms {

/// Whether the statement reads a variable that it writes, so that running it twice is not the same as once.
bool is_update(const ir::KernelData& kernel, const ir::Statement& statement);

/// Puts a statement inside more loops, which it shares with the kernel's statements. Where it is a barrier or updates
/// a variable, each new iteration counts as a written one; otherwise the parts of a split loop merely repeat it.
/// `neighbours` are the ids of the statements whose written loops it prefers to join.
void enter_loops(const ir::KernelData& kernel, ir::Statement& statement, const Symbols& inames,
                 const Symbols& neighbours, const Span& where);
/// The reverse. The statement must not mention the inames.
void leave_loops(const ir::KernelData& kernel, ir::Statement& statement, const Symbols& inames, const Span& where);

}  // namespace loopwright::transforms
