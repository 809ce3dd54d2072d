#pragma once

#include <cstdint>
#include <map>

#include "executor/sizes.hpp"

namespace loopwright::runtime {

/// What follows from the layouts and integers of a call. It is the same for all calls that agree in them.
struct Plan {
  Sizes sizes;
  std::map<Symbol, Layout> layouts;             ///< of every array argument
  std::map<Symbol, std::size_t> scratch_bytes;  ///< of the global temporaries
  bool needs_wide_offsets = false;
};

void check_assumptions(const lower::Program& program, const Sizes& sizes);

/// Refuses arguments that do not fit the program or its assumptions. Inputs may be missing.
Plan make_plan(const lower::Program& program, const Passed& passed, Strides strides);

}  // namespace loopwright::runtime
