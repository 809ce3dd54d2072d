#pragma once

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::analysis {

/// The arguments of a callee that a call's operands and its assignees stand for, in the callee's order.
struct Interface {
  Symbols inputs, outputs;
};

/// Unless declared otherwise, what is written is an output, and what is read or never written is an input.
Interface interface_of(const ir::KernelData& callee);

}  // namespace loopwright::analysis
