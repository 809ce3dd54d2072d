#pragma once

#include "imported/walk.hpp"

namespace loopwright::imported {

/// Leaves no jump but `break`, and makes a `Loop` of each `While` that ends by stepping a variable which it tests.
void structure_control(Routine& routine, const Callees& callees);

}  // namespace loopwright::imported
