#pragma once

// The primitive behind every loop transformation.

#include "loopwright/ir/traverse.hpp"

namespace loopwright::ir {

/// A one-to-one change of loop variables: `for i: S(i)` becomes `for new...: S(values[i])`.
struct Reindexing {
  poly::Substitution values;  ///< each old iname in terms of the new ones, other inames and sizes
  /// Outermost first. They take the place of the outermost old iname. One that the kernel has already is shared
  /// with its present users, which fuses the loops; one may also be an old iname itself.
  std::vector<Iname> inames;
  poly::Set constraints;  ///< what makes the change one-to-one, such as `0 <= inner < length`
  Step step;
};

/// Applies the change to the chosen statements: their loops, reductions, expressions and origins, and the rules that
/// they use. A rule that other statements use too is copied. Each `Loops` must hold all of the old inames or none.
/// Priorities that name an old iname come to name the new ones, and an old iname that no one uses now is removed.
/// Returns how many statements changed.
int reindex(KernelData& kernel, const Reindexing& change, FunctionRef<bool(const Statement&)> is_chosen);
int reindex(KernelData& kernel, const Reindexing& change);

/// Calls `visitor` on the statement's own loops and, with all that is around them, on those of each reduction and
/// sub-array in it, looking into rules.
void for_each_nest(const KernelData& kernel, const Statement& statement, FunctionRef<void(const Loops&)> visitor);

/// Every point at which something runs inside all of `inames`, over those and `given` and the sizes. If nothing
/// does, the declared domain.
poly::Set domain_of(const KernelData& kernel, const Symbols& inames, const Symbols& given = {});

}  // namespace loopwright::ir
