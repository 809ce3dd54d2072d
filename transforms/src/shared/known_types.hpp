#pragma once

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::transforms {

/// A copy of the kernel with the types that follow from those which are given so far.
ir::KernelData with_known_types(const ir::KernelData& kernel);

/// The declared type of a variable, or else the one that it is known to get.
DType known_type_of(const ir::KernelData& kernel, Symbol variable);

/// `value` in the type `dtype` wherever it comes to stand. It is left alone if it is sure to be that already.
ir::Expr converted(const ir::KernelData& typed, const ir::Expr& value, DType dtype);

}  // namespace loopwright::transforms
