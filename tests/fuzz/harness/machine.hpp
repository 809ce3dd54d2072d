#pragma once

// Runs loop trees directly, which is far quicker than compiling them. It checks each offset, and on the GPU targets
// that no two work-items race.

#include "loopwright/lower/program.hpp"
#include "reference.hpp"

namespace loopwright::fuzz {

/// The arguments after the program has run. `backwards` also reverses the loops that it calls independent.
/// Throws `Race`, or std::runtime_error if it leaves a buffer, uses an unknown name or does not end.
Tables execute(const lower::Program& program, const Bindings& sizes, const Tables& arguments, bool backwards);

}  // namespace loopwright::fuzz
