#pragma once

// Expressions as they are written: trees of `ir::Expr` whose names have not been looked up (see `parse_syntax`).
// Tuples and slices, which the IR has no use for, are calls of functions that no user can name.

#include <optional>
#include <string_view>

#include "loopwright/frontend/lexer.hpp"
#include "loopwright/ir/expr.hpp"

namespace loopwright::frontend {

/// Reads one expression, and stops at the first token that cannot go on with it.
ir::Expr read_expression(Tokens& tokens);

/// The same, or `[i, j]: a[...]`.
ir::Expr read_argument(Tokens& tokens);

/// Refuses anything but blank lines after the cursor.
void expect_end(Tokens& tokens);

std::optional<ir::Op> binary_operator(std::string_view spelling);
bool is_comparison(ir::Op op);

ir::Expr number(const NumberValue& number);

ir::Expr tuple(ir::Exprs items);
bool is_tuple(const ir::Expr& syntax);

/// `start:stop:step`; each may be missing.
struct Slice {
  ir::Expr start, stop, step;
};
std::optional<Slice> as_slice(const ir::Expr& syntax);

/// Gives the name `syntax` subscripts or arguments; `kind` is a load, a linear load or a call.
ir::Expr applied(const ir::Expr& syntax, ir::Kind kind, ir::Exprs operands, const Span& span);

}  // namespace loopwright::frontend
