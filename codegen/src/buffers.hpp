#pragma once

#include "loopwright/lower/program.hpp"

namespace loopwright::codegen {

/// Whether the source holds the buffer's values, so that it is neither declared in a function nor passed.
inline bool is_constant(const lower::Buffer& buffer) { return buffer.initializer && !buffer.is_written; }

/// Whether the caller of the launches must allocate it.
inline bool is_allocated(const lower::Buffer& buffer) {
  return buffer.space == ir::AddressSpace::global && !buffer.is_argument && !buffer.storage && !is_constant(buffer);
}

/// Whether loads of it have no subscript.
inline bool is_scalar(const lower::Buffer& buffer) {
  return !buffer.length && buffer.space != ir::AddressSpace::global;
}

}  // namespace loopwright::codegen
