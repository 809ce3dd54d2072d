#pragma once

// The terms of a sum, and their factors.

#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/support/function_ref.hpp"

namespace loopwright::transforms {

/// Rewrites each term of a sum. `is_added` is false for those that are subtracted.
ir::Expr map_terms(const ir::Expr& sum, FunctionRef<ir::Expr(const ir::Expr& term, bool is_added)> change,
                   bool is_added = true);

/// Takes factors out of the terms of a sum, looking through signs and into numerators.
class Divider {
 public:
  using Test = FunctionRef<bool(const ir::Expr& factor)>;

  Divider(const ir::KernelData& typed, DType sum) : typed_(typed), sum_(sum) {}

  /// The term without the factors that `leaves` picks. What stays is computed in the types that it had.
  ir::Expr without(const ir::Expr& term, Test leaves) const;

 private:
  DType type_of(const ir::Expr& expr) const;
  bool can_split(const ir::Expr& product) const;
  ir::Expr rest_of(const ir::Expr& product, Test leaves) const;
  ir::Expr in_type_of(const ir::Expr& product, const ir::Expr& part) const;

  const ir::KernelData& typed_;
  DType sum_;
};

}  // namespace loopwright::transforms
