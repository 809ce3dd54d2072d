#pragma once

// NumPy's rules for types.

#include <string_view>

#include "loopwright/arrays/elementwise.hpp"

namespace loopwright::arrays {

/// Types in the order in which each can stand for the one before.
enum class Family : std::uint8_t { truth, integer, real, complex };

/// Refuses a vector or a struct.
Family family_of(DType dtype);
DType promote(DType one, DType other);
DType type_of(const Operand& operand);
/// Whether it is a number whose type gives way to that of an array.
bool is_plain(const Operand& operand);

/// float32 for the 16-bit reals, and otherwise the type itself.
DType working_type(DType dtype);

/// Whether an integer type has that integer among its values.
bool can_hold(DType dtype, const Scalar& integer);
/// Refuses a plain number that the type cannot hold.
Scalar scalar_as(const Scalar& value, DType dtype);
/// Refuses to store a result in an array of a lower kind, such as reals in integers.
void require_same_kind(std::string_view function, DType result, DType target);

}  // namespace loopwright::arrays
