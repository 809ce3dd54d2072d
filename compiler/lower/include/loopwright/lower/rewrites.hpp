#pragma once

// The passes of lowering that a user may also ask for by hand.

#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/support/function_ref.hpp"

namespace loopwright::lower {

/// Replaces each call of the callee `only`, or of every callee to any depth, by the callee's statements.
void inline_calls(ir::KernelData& kernel, Symbol only = {});

struct ReductionOptions {
  /// Make a running reduction of each one whose range grows with an outer loop. `force` refuses where that fails.
  enum class Scan : std::uint8_t { never, where_possible, force } scan = Scan::never;
  Symbol scan_iname;       ///< that outer loop, if the user named it
  bool by_hand = false;    ///< steps may follow, so the accumulators are checked like any temporary
  bool has_warps = false;  ///< the target's work-items exchange registers in warps of 32
};

/// Replaces the reductions of the chosen statements by accumulators and statements. Returns how many there were.
int realize_reductions(ir::KernelData& kernel, const ReductionOptions& options,
                       FunctionRef<bool(const ir::Statement&)> is_chosen);

/// Gives a temporary a new last axis for each iname, which each of its accesses must be inside.
void privatize(ir::KernelData& kernel, Symbol temporary, const Symbols& inames);

}  // namespace loopwright::lower
