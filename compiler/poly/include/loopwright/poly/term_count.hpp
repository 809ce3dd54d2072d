#pragma once

#include <cstddef>

#include "loopwright/poly/affine.hpp"

namespace loopwright::poly {

/// Its terms, and those inside its quotients. Each remainder of a remainder doubles the count.
std::size_t count_terms(const Affine& value);

}  // namespace loopwright::poly
