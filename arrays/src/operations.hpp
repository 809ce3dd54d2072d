#pragma once

// What NumPy's elementwise functions and conversions are in the kernel language.

#include <string>
#include <string_view>
#include <vector>

#include "loopwright/arrays/elementwise.hpp"

namespace loopwright::arrays {

/// A function whose types are settled, with its operands. Scalars have the type in which they are used.
struct Operation {
  std::string text;  ///< an expression that needs no brackets, with `$a`, `$b` and `$c` for the operands
  std::vector<Operand> operands;
  DType dtype;
  bool is_costly = false;  ///< it calls the math library
};

Operation make_operation(std::string_view function, std::vector<Operand> operands);
Operation make_conversion(const Operand& value, DType dtype);
/// The same operation, with its result converted.
Operation converted(Operation operation, DType dtype);
/// `$a`, `$b` or `$c`.
std::string placeholder(std::size_t operand);

std::vector<Array> arrays_among(const std::vector<Operand>& operands);

std::string replaced(std::string text, std::string_view from, std::string_view to);
/// `text`, which has the type `from`, as a `to`.
std::string cast_text(const std::string& text, DType from, DType to);

}  // namespace loopwright::arrays
