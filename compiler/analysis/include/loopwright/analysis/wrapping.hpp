#pragma once

// Sets compute exactly, but narrow and unsigned integers wrap, and a cast may drop bits.

#include <optional>

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::analysis {

/// Whether it is an integer type other than int32 and int64.
bool wraps(DType dtype);
/// Whether it is a name, an element or a literal of such a type.
bool has_wrapping_type(const ir::KernelData& kernel, const ir::Expr& leaf);

/// An affine subscript never wraps: this spells out the conversions that it needs for that. Any other stays as it is.
ir::Expr exact_subscript(const ir::KernelData& kernel, const ir::Expr& subscript);

/// The points of `domain` at which a condition holds, if it is made of affine comparisons in which nothing can wrap.
/// The set may have other points besides.
std::optional<poly::Set> points_where(const ir::KernelData& kernel, const poly::Set& domain, const ir::Expr& condition);

}  // namespace loopwright::analysis
