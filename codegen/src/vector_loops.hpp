#pragma once

#include "block.hpp"

namespace loopwright::codegen {

/// Writes a loop of LoopKind::vector as operations on vectors.
void write_vector_loop(Block& block, const lower::Tree& loop);

/// The element that a load in a vector loop reaches in the first lane.
ir::Expr first_of(const ir::Expr& run, const lower::Tree& loop);

}  // namespace loopwright::codegen
