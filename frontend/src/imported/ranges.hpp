#pragma once

// From the head of a loop to a domain.

#include "imported/scope.hpp"

namespace loopwright::imported {

struct Range {
  Symbol iname;
  poly::Set domain;
  std::int64_t step = 1;
  ir::Expr first;                  ///< the counter's first value, in terms that the body does not change
  std::vector<Assignment> bounds;  ///< of the temporaries that the domain mentions, to be made before the loop
  Place entry, inside;             ///< after those, and in the body

  std::string domain_text() const;
};

/// None for a loop whose iterations cannot be told before it starts.
std::optional<Range> range_of(const Loop& loop, const Span& span, const Place& place, Scope& scope,
                              const Callees& callees, const WritingOptions& options);

}  // namespace loopwright::imported
