#pragma once

// From loops of independent iterations to operations on whole vectors.

#include "loopwright/analysis/accesses.hpp"
#include "trees/indices.hpp"

namespace loopwright::lower {

/// What takes the place of a `simd` loop. On C that is one vector loop, if it computes elementwise in one type.
/// On a GPU, which has only vector loads and stores, each aligned run of elements passes through a private buffer.
/// A loop marked asynchronous stays so only if it becomes one copy.
Trees vectorize(Tree loop, const poly::Set& known, Indexer& indexer, Program& program);

/// The sizes at which the rows of the global arrays that `accesses` walk with `iname` start on a vector's boundary.
poly::Set aligned_sizes(const ir::KernelData& kernel, const std::vector<analysis::Access>& accesses, Symbol iname);

}  // namespace loopwright::lower
