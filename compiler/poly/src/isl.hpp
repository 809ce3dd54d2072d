#pragma once

// The questions that go to isl. Each takes plain sets and gives plain answers.

#include "loopwright/poly/bounds.hpp"

namespace loopwright::poly::isl {

bool is_empty(const Conjunction& constraints);
std::optional<Point> any_point(const Conjunction& constraints);
Set project_out(const Conjunction& constraints, const Symbols& names);
Set coalesce(const Set& set);
Set last_in(const Set& set, const Symbols& order);
/// The set is not empty.
Interval range_of(const Set& set, Symbol name);
/// The formulas that the greatest `name` takes in the regions of the other symbols; none if it is unbounded.
std::vector<Affine> maxima_of(const Set& set, Symbol name);

}  // namespace loopwright::poly::isl
