#pragma once

// Expressions as they are written: trees of `ir::Expr` whose names have not been looked up (see `parse_syntax`).
// Tuples and slices, which the IR has no use for, are calls of functions that no user can name.

#include <optional>

#include "loopwright/ir/expr.hpp"

namespace loopwright::frontend {

ir::Expr tuple(ir::Exprs items);
bool is_tuple(const ir::Expr& syntax);

/// `start:stop:step`; each may be missing.
struct Slice {
  ir::Expr start, stop, step;
};
ir::Expr slice(const Slice& parts);
std::optional<Slice> as_slice(const ir::Expr& syntax);

/// `reduce(operation, inames, operands...)`
struct WrittenReduction {
  ir::Expr operation;  ///< `sum`, or `segmented(sum)`
  Symbols inames;
  ir::Exprs operands;
};
ir::Expr reduction(const WrittenReduction& parts);
/// For a call that is a reduction in any kernel, which `max(i, j)` is not.
std::optional<WrittenReduction> as_reduction(const ir::Expr& syntax);

/// Gives the name `syntax` subscripts or arguments; `kind` is a load, a linear load or a call.
ir::Expr applied(const ir::Expr& syntax, ir::Kind kind, ir::Exprs operands, const Span& span);

/// An expression of a kernel as it could have been written, so that any kernel can read it. Null stays null.
ir::Expr as_syntax(const ir::Expr& expr);

}  // namespace loopwright::frontend
