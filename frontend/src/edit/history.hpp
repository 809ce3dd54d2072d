#pragma once

#include <unordered_set>

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::frontend {

/// Gives the statements of `after` that have been `read_anew` what no text can say: which written iterations they run,
/// and their part in a stage. The sets of `redeclared` inames stay as they were read.
void carry_history(const ir::KernelData& before, ir::KernelData& after, const Symbols& read_anew,
                   const std::unordered_set<Symbol>& redeclared);

}  // namespace loopwright::frontend
