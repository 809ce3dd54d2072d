#pragma once

// Questions about the kernel as written, for steps that rewrite what it computes and must know at once that they may.
// Each throws a refusal with a witness that blames `step`. What cannot be decided is refused too.

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::analysis {

/// Requires that wherever the statement `user` reads `variable`, the last write came from the statement `definition`,
/// and that nothing which `definition` read has been written since. Then its value can be computed again in `user`.
void require_recomputable(const ir::KernelData& kernel, Symbol variable, Symbol definition, Symbol user,
                          const ir::Step& step);

/// `after` is `before` with other subscripts on `variable`. Requires that each read sees the same write in both.
void require_same_flow(const ir::KernelData& before, const ir::KernelData& after, Symbol variable,
                       const ir::Step& step);

}  // namespace loopwright::analysis
