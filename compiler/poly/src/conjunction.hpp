#pragma once

// What can be done to one conjunction without isl. It settles boxes and tiles, and shrinks the other questions.

#include <optional>

#include "loopwright/poly/set.hpp"

namespace loopwright::poly {

/// Symbols first, then quotients; coefficients play no part.
std::strong_ordering compare_atoms(const Term& left, const Term& right);

/// Tightens, sorts and merges the constraints. Returns false if they plainly contradict each other.
bool normalize(Conjunction& constraints);

/// Both are normalized, and so is the result. There is none if they plainly contradict each other.
std::optional<Conjunction> intersection(const Conjunction& one, const Conjunction& other);

bool mentions(const Conjunction& constraints, Symbol name);
Symbols symbols_of(const Conjunction& constraints);

/// Whether a glance at normalized constraints shows that `wanted` follows. False means that it does not show.
bool plainly_implies(const Conjunction& constraints, const Constraint& wanted);

/// Projects out those of `names` for which pairing bounds (Fourier-Motzkin) is exact over the integers and cheap,
/// and strikes them from `names`. Returns false on finding that there are no points.
bool eliminate_exactly(Conjunction& constraints, Symbols& names);

/// Where two of `names` only occur as the digits of one number, as after a split, makes that number one of `names` in
/// their place. That keeps the projection. Returns false on finding that there are no points.
bool join_digits(Conjunction& constraints, Symbols& names);

/// Projects out all of `names`, perhaps gaining points. Returns false on finding that there are no points.
bool eliminate_loosely(Conjunction& constraints, Symbols names);

/// Projects out the quotients that mention `name`, perhaps gaining points, so that its bounds can be read off.
bool eliminate_quotients_of(Conjunction& constraints, Symbol name);

}  // namespace loopwright::poly
