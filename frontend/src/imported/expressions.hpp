#pragma once

// From the source's expressions to the kernel language's, with a conversion wherever the two would differ and nowhere
// else. Each function notes in the scope what is read and written.

#include "imported/scope.hpp"

namespace loopwright::imported {

/// A value that is assigned to a `dtype`, which converts it.
ir::Expr write_value(const ir::Expr& expr, DType dtype, const Place& place, Scope& scope);
/// A value of exactly that type.
ir::Expr write_converted(const ir::Expr& expr, DType dtype, const Place& place, Scope& scope);
ir::Expr write_condition(const ir::Expr& condition, const Place& place, Scope& scope);
ir::Expr write_subscript(const ir::Expr& subscript, const Place& place, Scope& scope);
ir::Expr write_target(const ir::Expr& target, const Place& place, Scope& scope);

/// The definition of one of `scope.rules`.
std::string rule_text(ir::Op op, Symbol name);

}  // namespace loopwright::imported
