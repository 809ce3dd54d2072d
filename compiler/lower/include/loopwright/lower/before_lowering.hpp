#pragma once

// What an executor must know before it lowers a kernel whose work-groups take their size from the call.

#include "loopwright/lower/program.hpp"

namespace loopwright::lower {

/// Whether some `l.N` loop has a length that no constant bounds.
bool has_open_groups(const ir::KernelData& kernel);

/// A program with the kernel's arguments and assumptions and nothing else, which is enough to solve for the sizes.
Program outline_of(ir::KernelData kernel);
/// Its type and layout. Whether it is an input or an output is left open.
Argument outline_of(const ir::Variable& argument);

/// As few of the sizes as must be assumed for the groups to have a constant size; none if all of them would not do.
poly::Set sizes_that_close_groups(const ir::KernelData& kernel, poly::Point sizes);

}  // namespace loopwright::lower
