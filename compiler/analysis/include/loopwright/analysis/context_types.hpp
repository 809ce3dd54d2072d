#pragma once

// Some values depend on where they stand: a plain decimal or a function of integers takes the precision of its
// assignee, and a sum of truth values is a bool that counts. What moves one into a temporary, or out of it, must keep
// its value.

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::analysis {

/// The type that an operand of `expr` is on its way to, where `expr` is on its way to `assignee`.
DType assignee_of(const ir::KernelData& kernel, const ir::Expr& expr, std::size_t operand, DType assignee);

/// Whether `expr` is of type bool, and may yet count beyond 1.
bool counts_truths(const ir::KernelData& kernel, const ir::Expr& expr);

/// Whether it counts, is a plain constant, or has a type that depends on its assignee.
bool depends_on_context(const ir::KernelData& kernel, const ir::Expr& expr);

/// Spells out how the reductions that count are converted, so that an int32 may take the place of each. The statement's
/// rules must be expanded.
void pin_counts(const ir::KernelData& kernel, ir::Statement& statement);

}  // namespace loopwright::analysis
