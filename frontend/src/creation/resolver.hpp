#pragma once

#include <vector>

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::frontend {

/// Turns syntax into IR by looking up its names. A name that nothing declares stays a Kind::name, and the loops of a
/// reduction or a sub-array get their inames only.
struct Resolver {
  const ir::KernelData& kernel;
  Symbols parameters;  ///< of the rule that is being read; they hide all other names
  Symbols open_loops;  ///< known to be around the expression, which tells `min(i, 3)` from a reduction
  std::vector<DType> structs;
  poly::Substitution constants;

  /// One value.
  ir::Expr value(const ir::Expr& syntax) const;
  /// The right-hand side of a statement with `count` targets.
  ir::Expr results(const ir::Expr& syntax, std::size_t count) const;
  /// A value or a sub-array.
  ir::Expr argument(const ir::Expr& syntax) const;
  /// A value or the name of a whole array, for C text.
  ir::Expr value_or_array(const ir::Expr& syntax) const;
};

}  // namespace loopwright::frontend
