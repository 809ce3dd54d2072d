#pragma once

// Which loops each statement is in.

#include <vector>

#include "creation/mentions.hpp"

namespace loopwright::frontend {

struct Membership {
  Symbols inames;  ///< in no order
  Symbols swept;   ///< by the statement's reductions and sub-arrays
};

/// One for each statement of the draft. Statements with `dup=` are rewritten to use their own copies of loops.
std::vector<Membership> find_memberships(Draft& draft, const MentionFinder& finder);

}  // namespace loopwright::frontend
