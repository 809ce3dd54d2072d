#pragma once

#include "imported/scope.hpp"

namespace loopwright::imported {

/// Gives a flat argument the axes that all its subscripts have, as `a[i*n + j]` has two. `scope` holds the accesses of
/// a first writing of the routine. Returns whether anything changed.
bool recover_axes(Routine& routine, const Scope& scope);

}  // namespace loopwright::imported
