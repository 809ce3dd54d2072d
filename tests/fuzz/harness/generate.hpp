#pragma once

#include <optional>

#include "dice.hpp"
#include "loopwright/ir/kernel.hpp"
#include "model.hpp"

namespace loopwright::fuzz {

/// A kernel with sizes and no steps. It stays within its arrays, and reads no temporary before writing it.
Chain random_kernel(std::uint64_t seed);

/// A step that speaks of the names that `kernel`, which is the chain's after its steps, has now. It may be illegal.
std::optional<Step> random_step(const Chain& chain, const Kernel& kernel, Dice& dice);

}  // namespace loopwright::fuzz
