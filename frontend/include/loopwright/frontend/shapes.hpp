#pragma once

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::frontend {

/// Fills in the missing extents of `variables` from the subscripts that the statements use, whatever their conditions.
/// Each variable must have its number of axes already.
///
/// An argument's axis runs from 0 to its largest subscript; its extent stays missing if no one formula gives that.
/// A temporary's axis runs from its smallest subscript, which becomes its base if it has none, to its largest; it is an
/// error if they have no bounds.
void infer_shapes(ir::KernelData& kernel, const Symbols& variables);

}  // namespace loopwright::frontend
