#pragma once

#include "loopwright/lower/program.hpp"

namespace loopwright::lower {

/// Hoists index arithmetic out of loops, computes repeated expressions once, and turns an offset's multiplications
/// into additions. It takes time in proportion to the program's size, and changes no result.
void optimize(Program& program);

}  // namespace loopwright::lower
