#pragma once

// An argument with the tag `pointer` takes any packed array that is long enough, as a pointer in C does.

#include "executor/arguments.hpp"

namespace loopwright::runtime {

/// Replaces the array for each such argument by a view with the declared shape, if the sizes that were passed tell it.
void view_pointers(const ir::KernelData& kernel, Passed& passed);

}  // namespace loopwright::runtime
