#pragma once

#include <string_view>

#include "loopwright/ir/expr.hpp"

namespace loopwright::import_c {

/// A call of the standard library's function `name`, in the terms of imported routines; null if we know no such one.
ir::Expr library_call(std::string_view name, const ir::Exprs& arguments, DType result);

}  // namespace loopwright::import_c
