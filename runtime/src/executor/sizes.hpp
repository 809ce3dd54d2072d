#pragma once

// The integer arguments of a call: those that were passed, and those that the arrays imply.

#include <map>
#include <string>

#include "executor/arguments.hpp"
#include "loopwright/lower/program.hpp"

namespace loopwright::runtime {

struct Sizes {
  poly::Point values;
  std::map<Symbol, std::string> sources;  ///< for one that was not passed: "the length of axis 0 of 'a'"

  std::int64_t evaluate(const ir::Expr& formula) const;
  Layout layout_of(const lower::Argument& array) const;
  /// Adds a note for each of `names` that was not passed, to say where its value came from.
  Error explain(Error refusal, const Symbols& names) const;
};

enum class Strides : bool {
  as_passed,
  free,  ///< the arrays will be copied, so only their shapes count
};

/// Finds every integer argument, or refuses. It checks the arrays' ranks, but not that they fit what it finds.
/// A stride or an offset that nothing fixes is that of a packed array.
Sizes solve_sizes(const lower::Program& program, const Passed& passed, Strides strides);

}  // namespace loopwright::runtime
