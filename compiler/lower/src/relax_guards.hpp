#pragma once

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::lower {

/// Lets the edge of a tile compute results that no one will read, where that is provably harmless, so that the
/// updates of a register tile need no guard. It applies to statements that touch only private and local memory.
/// Returns whether any domain grew.
bool relax_guards(ir::KernelData& kernel);

}  // namespace loopwright::lower
