#pragma once

// An argument that the kernel leaves packed takes any view: for one with other strides, the kernel is built again with
// strides that are arguments.

#include <cstdint>
#include <unordered_set>
#include <vector>

#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/runtime/layout.hpp"

namespace loopwright::runtime {

/// The array arguments that have no stride spelled out, and that the kernel reaches only by their subscripts.
std::unordered_set<Symbol> arguments_of_any_stride(const ir::KernelData& kernel);

/// An argument whose strides come from the call.
struct FreeStrides {
  Symbol array;
  std::vector<bool> is_unit;  ///< for each axis, whether its stride stays the constant 1

  bool operator==(const FreeStrides&) const = default;
};

/// Whether the view has the strides that the variable would give its shape. One of another rank is refused elsewhere.
bool has_packed_strides(const ir::Variable& variable, const Layout& layout);
FreeStrides free_strides_for(Symbol array, const Layout& layout);
void apply(const FreeStrides& strides, ir::KernelData& kernel);

}  // namespace loopwright::runtime
