#pragma once

#include <utility>
#include <vector>

#include "loopwright/lower/program.hpp"

namespace loopwright::lower {

struct LowerOptions {
  Target target = Target::opencl;
  /// Compute offsets in 64 bits, as the C target always does. Otherwise the caller checks that every buffer has fewer
  /// than 2^31 elements.
  bool wide_offsets = false;
  /// C only: run groups and work-items from the last to the first, which shows up a race.
  bool backwards = false;
  /// Pairs of array arguments that are one array at the call. Refused if that could change the result.
  std::vector<std::pair<Symbol, Symbol>> identical_arguments;
  /// Run the IR's verifier after each pass.
  bool verify = false;
};

/// Checks the kernel and its schedule, and turns it into loop trees. The types of its inputs must be known.
Program lower(const ir::KernelData& kernel, const LowerOptions& options = {});

}  // namespace loopwright::lower
