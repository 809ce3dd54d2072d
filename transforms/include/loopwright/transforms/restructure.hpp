#pragma once

// Steps that prepare loops in the style of C for a parallel schedule. None of them changes what the kernel means.

#include "loopwright/frontend/text.hpp"
#include "loopwright/ir/kernel.hpp"

namespace loopwright {

/// `for k: x = x + f(k)` becomes `x = x + sum(k, f(k))`, and likewise for products, minima and maxima. It is refused
/// if anything would see the difference.
Kernel updates_to_reduction(const Kernel& kernel, const Names& inames, const Text& within = {},
                            const CallSite& call = CallSite());

/// Gives each independent use of a temporary, from a write to the last read of that value, a name of its own.
Kernel split_temporary(const Kernel& kernel, const Text& var_name, const CallSite& call = CallSite());

struct CutLaunchOptions {
  Names within_inames;  ///< the loops around the cut, which then run on the host
};

/// Ends a launch after some statements, and before others if any are given. Unlike a barrier from `add_barrier`, the
/// cut is no part of the kernel as written, so the schedule is still checked against the loops that it started from.
Kernel cut_launch(const Kernel& kernel, const Text& insn_before, const Text& insn_after = {},
                  const CutLaunchOptions& options = {}, const CallSite& call = CallSite());

}  // namespace loopwright
