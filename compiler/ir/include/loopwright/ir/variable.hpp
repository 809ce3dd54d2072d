#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "loopwright/ir/expr.hpp"
#include "loopwright/ir/loops.hpp"

namespace loopwright::ir {

enum class Role : std::uint8_t { value_argument, array_argument, temporary };

/// A temporary has a copy for each work-item (private), for each group (local), or one for all (global).
enum class AddressSpace : std::uint8_t { automatic, private_memory, local, global };

enum class AxisKind : std::uint8_t {
  plain,
  vector,    ///< `vec`: varies fastest, and a length of 3 is padded to 4
  separate,  ///< `sep`: varies slowest
};

/// Its expressions are over arguments passed by value.
struct Axis {
  Expr extent;  ///< missing if only the array that is passed can tell
  Expr base;    ///< the smallest subscript; missing means 0
  /// In elements. If missing, the axes are packed by their `nesting`.
  Expr stride;
  bool stride_from_call = false;
  bool is_extent_implicit = false;  ///< lowering has named the missing extent, which no subscript can be held against
  int nesting = 0;                  ///< 0 varies fastest
  int pad_to = 1;                   ///< a packed stride is rounded up to a multiple of this
  AxisKind kind = AxisKind::plain;
  Symbol name;
};

/// An argument or a temporary.
struct Variable {
  Symbol name;
  Role role = Role::temporary;
  DType dtype;             ///< unknown until declared, passed or inferred
  std::vector<Axis> axes;  ///< none for a scalar
  Expr offset;             ///< in elements; missing means 0
  bool offset_from_call = false;
  AddressSpace space = AddressSpace::automatic;  ///< of a temporary; array arguments are global
  std::optional<bool> is_input, is_output;       ///< as declared; lowering infers what is left open
  bool is_read_only = false;                     ///< a constant argument, or a temporary declared so
  bool for_atomic = false;
  int alignment = 0;                                          ///< in bytes; 0 leaves it to the compiler
  std::optional<std::int64_t> approximately;                  ///< the typical value of a size
  std::shared_ptr<const std::vector<std::byte>> initializer;  ///< elements of `dtype` in C order
  Symbol base_storage;                                        ///< temporaries that name the same one share memory
  /// Lowering made it, and its statements are in order by construction.
  bool is_accumulator = false;
  /// It is fetched `stages - 1` iterations ahead: a temporary into that many more copies, an argument into the caches.
  int stages = 1;
  int swizzle_bytes = 0;     ///< if not 0, each row is permuted in units of this size, against bank conflicts
  bool is_bulk = false;      ///< a pipelined fill is one bulk copy, where the device has those
  bool is_streamed = false;  ///< whole vectors are stored to this argument past the caches, where the processor can
  Span span;
  Step pipelined_by, swizzled_by;
  Step placed_by;         ///< the step that made it, or chose its address space or its storage
  Symbols labels;         ///< the user's own tags, which only travel with it
  bool is_image = false;  ///< declared an image, which is passed as an array

  bool is_temporary() const { return role == Role::temporary; }
  bool is_argument() const { return role != Role::temporary; }
};

/// Axes of the given extents, packed in C order or in Fortran order.
std::vector<Axis> packed_axes(const Exprs& extents, bool fortran_order = false);

/// The stride of each axis in elements. One is missing if it depends on an extent or a stride that is.
Exprs strides_of(const Variable& variable);

std::string_view name_of(AddressSpace space);

}  // namespace loopwright::ir
