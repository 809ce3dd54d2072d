#pragma once

// Most questions come down to whether a few dozen constraints have an integer solution. The Omega test (Pugh, 1991)
// on machine integers answers nearly all of those, far sooner than isl.

#include <initializer_list>
#include <optional>
#include <span>

#include "loopwright/poly/set.hpp"

namespace loopwright::poly {

/// A conjunction in several parts, which need not be normalized or copied together.
using Parts = std::initializer_list<std::span<const Constraint>>;

/// Whether some integer point satisfies all the constraints. There is no answer if that takes large numbers, much
/// work, or a search between the real shadow and the dark one.
std::optional<bool> omega_test(Parts parts);

}  // namespace loopwright::poly
