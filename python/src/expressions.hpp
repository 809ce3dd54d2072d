#pragma once

// pymbolic's trees as the syntax of kernel text, and back. They are known by their attributes alone, so nothing here
// needs pymbolic until a tree is asked for.

#include "bridge.hpp"
#include "loopwright/ir/expr.hpp"

namespace loopwright::python {

bool is_expression_tree(nb::handle object);

/// Its leaves may also be strings. Every node gets `where` as its place.
ir::Expr to_syntax(nb::handle tree, const Span& where);

/// An integer stays an integer. Anything else is text if pymbolic is not installed.
nb::object to_tree(const ir::Expr& syntax);

/// As a `_core.Object`, which any parameter that takes an expression takes unchanged. Null is None.
nb::object to_opaque(const ir::Expr& syntax);

}  // namespace loopwright::python
