#pragma once

// A few steps that each double a kernel would make one that no later step finishes with.

#include <span>

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::transforms {

/// Refuses, at `call`, a step whose result exceeds one of the limits in docs/limits.md, and `before` too in that
/// respect. It looks only at what the two do not share.
void require_modest_growth(const ir::KernelData& before, const ir::KernelData& after, const Span& call);
/// The same for a kernel that is made of several: it may be as large as the largest.
void require_modest_growth(std::span<const ir::KernelData> parts, const ir::KernelData& after, const Span& call);

}  // namespace loopwright::transforms
