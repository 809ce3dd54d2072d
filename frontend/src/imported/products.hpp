#pragma once

#include "imported/walk.hpp"

namespace loopwright::imported {

/// Makes two loops, whose bounds are affine, of one over `0 <= k < n*m`. Returns the conditions under which the result
/// is the same: with `n` and `m` both below 0 it is not.
ir::Exprs split_products(Routine& routine, const Callees& callees);

}  // namespace loopwright::imported
