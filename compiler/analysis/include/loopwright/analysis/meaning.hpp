#pragma once

// Questions about the kernel as written, for steps that rewrite what it computes and must know at once that they may.
// A `require_` throws a refusal with a witness that blames `step`. What cannot be decided is refused too.

#include <map>

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::analysis {

struct Definition {
  Symbol statement;
  Symbols inames;  ///< those that its value depends on besides its subscripts
};

/// `definitions` is keyed by statements that read `variable`. Requires that each such read sees a write by its
/// definition from the same iteration of `inames`, and that nothing which that write read has been written since.
/// Then the value can be computed again where it is read.
void require_recomputable(const ir::KernelData& kernel, Symbol variable,
                          const std::map<Symbol, Definition>& definitions, const ir::Step& step);

/// `after` is `before` with other subscripts on `variable`. Requires that each read sees the same write in both.
void require_same_flow(const ir::KernelData& before, const ir::KernelData& after, Symbol variable,
                       const ir::Step& step);

/// Whether an element that `reduction`, a part of `statement`, reads in one iteration of `iname` may be written before
/// it is read again in a later one. Fills have no written time, and do not count.
bool changes_between_iterations(const ir::KernelData& kernel, Symbol statement, const ir::Expr& reduction,
                                Symbol iname);

}  // namespace loopwright::analysis
