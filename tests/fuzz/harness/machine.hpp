#pragma once

// Runs the loop trees of the C target directly, which is far quicker than compiling them, and checks each offset.

#include "loopwright/lower/program.hpp"
#include "reference.hpp"

namespace loopwright::fuzz {

/// The arguments after the program has run. `backwards` also reverses the loops that it calls independent.
/// Throws std::runtime_error if it leaves a buffer, uses an unknown name or does not end.
Tables execute(const lower::Program& program, const Bindings& sizes, Tables arguments, bool backwards);

}  // namespace loopwright::fuzz
