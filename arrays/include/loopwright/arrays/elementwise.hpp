#pragma once

// NumPy's elementwise operations, with its broadcasting and its promotion. Each returns at once, and a chain of them
// runs as one kernel when its result is first needed. docs/arrays.md has the rules.

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "loopwright/runtime/array.hpp"

namespace loopwright {

/// An array or a number. A C++ integer, `double` or `std::complex<double>` adapts to the arrays, as Python's do.
using Operand = std::variant<Scalar, Array>;

/// Applies the function that NumPy calls `name`. At least one operand is an array.
Array elementwise(std::string_view name, std::vector<Operand> operands);
/// The same with NumPy's `out=`. The operands may overlap `target` in any way.
void elementwise_into(const Array& target, std::string_view name, std::vector<Operand> operands);

struct ElementwiseFunction {
  std::string name;
  int arity = 0;
};
/// All that `elementwise` knows.
std::vector<ElementwiseFunction> elementwise_functions();

/// NumPy's `target[...] = value`, which converts as `astype` does. The two may overlap in any way.
void assign(const Array& target, const Operand& value);

/// A new array of another type. A real loses its fraction, and a complex number its imaginary part.
Array astype(const Array& array, DType dtype);

/// Queues the chain that gives the array now, and does not wait for it.
inline void evaluate(const Array& array) { array.buffer(); }

/// The type in which NumPy combines the operands.
DType result_type(const std::vector<Operand>& operands);

inline Array where(const Operand& condition, const Operand& a, const Operand& b) {
  return elementwise("where", {condition, a, b});
}

inline Array operator-(const Array& a) { return elementwise("negative", {a}); }
inline Array operator~(const Array& a) { return elementwise("invert", {a}); }
inline Array operator+(const Operand& a, const Operand& b) { return elementwise("add", {a, b}); }
inline Array operator-(const Operand& a, const Operand& b) { return elementwise("subtract", {a, b}); }
inline Array operator*(const Operand& a, const Operand& b) { return elementwise("multiply", {a, b}); }
inline Array operator/(const Operand& a, const Operand& b) { return elementwise("divide", {a, b}); }
inline Array operator%(const Operand& a, const Operand& b) { return elementwise("remainder", {a, b}); }
inline Array operator&(const Operand& a, const Operand& b) { return elementwise("bitwise_and", {a, b}); }
inline Array operator|(const Operand& a, const Operand& b) { return elementwise("bitwise_or", {a, b}); }
inline Array operator^(const Operand& a, const Operand& b) { return elementwise("bitwise_xor", {a, b}); }
inline Array operator<<(const Operand& a, const Operand& b) { return elementwise("left_shift", {a, b}); }
inline Array operator>>(const Operand& a, const Operand& b) { return elementwise("right_shift", {a, b}); }
inline Array operator==(const Operand& a, const Operand& b) { return elementwise("equal", {a, b}); }
inline Array operator!=(const Operand& a, const Operand& b) { return elementwise("not_equal", {a, b}); }
inline Array operator<(const Operand& a, const Operand& b) { return elementwise("less", {a, b}); }
inline Array operator<=(const Operand& a, const Operand& b) { return elementwise("less_equal", {a, b}); }
inline Array operator>(const Operand& a, const Operand& b) { return elementwise("greater", {a, b}); }
inline Array operator>=(const Operand& a, const Operand& b) { return elementwise("greater_equal", {a, b}); }

// These write the elements, which every copy and view of `a` sees.
inline void operator+=(const Array& a, const Operand& b) { elementwise_into(a, "add", {a, b}); }
inline void operator-=(const Array& a, const Operand& b) { elementwise_into(a, "subtract", {a, b}); }
inline void operator*=(const Array& a, const Operand& b) { elementwise_into(a, "multiply", {a, b}); }
inline void operator/=(const Array& a, const Operand& b) { elementwise_into(a, "divide", {a, b}); }
inline void operator%=(const Array& a, const Operand& b) { elementwise_into(a, "remainder", {a, b}); }
inline void operator&=(const Array& a, const Operand& b) { elementwise_into(a, "bitwise_and", {a, b}); }
inline void operator|=(const Array& a, const Operand& b) { elementwise_into(a, "bitwise_or", {a, b}); }
inline void operator^=(const Array& a, const Operand& b) { elementwise_into(a, "bitwise_xor", {a, b}); }
inline void operator<<=(const Array& a, const Operand& b) { elementwise_into(a, "left_shift", {a, b}); }
inline void operator>>=(const Array& a, const Operand& b) { elementwise_into(a, "right_shift", {a, b}); }

inline Array abs(const Array& a) { return elementwise("absolute", {a}); }
inline Array sign(const Array& a) { return elementwise("sign", {a}); }
inline Array square(const Array& a) { return elementwise("square", {a}); }
inline Array conj(const Array& a) { return elementwise("conjugate", {a}); }
inline Array real(const Array& a) { return elementwise("real", {a}); }
inline Array imag(const Array& a) { return elementwise("imag", {a}); }
inline Array floor(const Array& a) { return elementwise("floor", {a}); }
inline Array ceil(const Array& a) { return elementwise("ceil", {a}); }
inline Array trunc(const Array& a) { return elementwise("trunc", {a}); }
inline Array rint(const Array& a) { return elementwise("rint", {a}); }
inline Array sqrt(const Array& a) { return elementwise("sqrt", {a}); }
inline Array cbrt(const Array& a) { return elementwise("cbrt", {a}); }
inline Array exp(const Array& a) { return elementwise("exp", {a}); }
inline Array exp2(const Array& a) { return elementwise("exp2", {a}); }
inline Array expm1(const Array& a) { return elementwise("expm1", {a}); }
inline Array log(const Array& a) { return elementwise("log", {a}); }
inline Array log2(const Array& a) { return elementwise("log2", {a}); }
inline Array log10(const Array& a) { return elementwise("log10", {a}); }
inline Array log1p(const Array& a) { return elementwise("log1p", {a}); }
inline Array sin(const Array& a) { return elementwise("sin", {a}); }
inline Array cos(const Array& a) { return elementwise("cos", {a}); }
inline Array tan(const Array& a) { return elementwise("tan", {a}); }
inline Array arcsin(const Array& a) { return elementwise("arcsin", {a}); }
inline Array arccos(const Array& a) { return elementwise("arccos", {a}); }
inline Array arctan(const Array& a) { return elementwise("arctan", {a}); }
inline Array sinh(const Array& a) { return elementwise("sinh", {a}); }
inline Array cosh(const Array& a) { return elementwise("cosh", {a}); }
inline Array tanh(const Array& a) { return elementwise("tanh", {a}); }
inline Array arcsinh(const Array& a) { return elementwise("arcsinh", {a}); }
inline Array arccosh(const Array& a) { return elementwise("arccosh", {a}); }
inline Array arctanh(const Array& a) { return elementwise("arctanh", {a}); }
inline Array erf(const Array& a) { return elementwise("erf", {a}); }
inline Array erfc(const Array& a) { return elementwise("erfc", {a}); }
inline Array isnan(const Array& a) { return elementwise("isnan", {a}); }
inline Array isinf(const Array& a) { return elementwise("isinf", {a}); }
inline Array isfinite(const Array& a) { return elementwise("isfinite", {a}); }
inline Array signbit(const Array& a) { return elementwise("signbit", {a}); }
inline Array logical_not(const Array& a) { return elementwise("logical_not", {a}); }

inline Array floor_divide(const Operand& a, const Operand& b) { return elementwise("floor_divide", {a, b}); }
inline Array power(const Operand& a, const Operand& b) { return elementwise("power", {a, b}); }
inline Array minimum(const Operand& a, const Operand& b) { return elementwise("minimum", {a, b}); }
inline Array maximum(const Operand& a, const Operand& b) { return elementwise("maximum", {a, b}); }
inline Array fmod(const Operand& a, const Operand& b) { return elementwise("fmod", {a, b}); }
inline Array arctan2(const Operand& a, const Operand& b) { return elementwise("arctan2", {a, b}); }
inline Array hypot(const Operand& a, const Operand& b) { return elementwise("hypot", {a, b}); }
inline Array copysign(const Operand& a, const Operand& b) { return elementwise("copysign", {a, b}); }
inline Array logical_and(const Operand& a, const Operand& b) { return elementwise("logical_and", {a, b}); }
inline Array logical_or(const Operand& a, const Operand& b) { return elementwise("logical_or", {a, b}); }
inline Array logical_xor(const Operand& a, const Operand& b) { return elementwise("logical_xor", {a, b}); }
inline Array clip(const Array& a, const Operand& low, const Operand& high) { return minimum(maximum(a, low), high); }

}  // namespace loopwright
