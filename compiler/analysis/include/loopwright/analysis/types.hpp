#pragma once

#include <unordered_set>

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::analysis {

/// The type in which two operands are combined.
DType promote(DType left, DType right, const Span& where = {});

/// The type of each result of `expr` (most have one), looking into rules. A type is unknown while one that it
/// depends on is.
std::vector<DType> types_of(const ir::KernelData& kernel, const ir::Expr& expr);

/// The symbols that domains, assumptions and layouts mention.
std::unordered_set<Symbol> sizes_in(const ir::KernelData& kernel);

/// Gives each untyped temporary and output the promotion of all that is assigned to it, and each untyped size int32.
/// With `must_finish`, a type that stays unknown is an error.
void infer_types(ir::KernelData& kernel, bool must_finish);

}  // namespace loopwright::analysis
