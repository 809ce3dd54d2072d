#pragma once

// Products of vectors, matrices and tensors. Every operand is read where it lies, whatever its strides.

#include <string_view>
#include <vector>

#include "loopwright/runtime/array.hpp"

namespace loopwright {

/// `alpha * op(a) @ op(b)`, where each `op` is "N" (none), "T" (transpose) or "C" (conjugate transpose).
Array gemm(std::string_view op_a, std::string_view op_b, const Scalar& alpha, const Array& a, const Array& b);
/// Writes `alpha * op(a) @ op(b) + beta * c` to `c`, and returns it. With a `beta` of 0, `c` is not read.
Array gemm(std::string_view op_a, std::string_view op_b, const Scalar& alpha, const Array& a, const Array& b,
           const Scalar& beta, const Array& c);

/// The same for a vector `x`, and a vector `y` in the place of `c`.
Array gemv(std::string_view op_a, const Scalar& alpha, const Array& a, const Array& x);
Array gemv(std::string_view op_a, const Scalar& alpha, const Array& a, const Array& x, const Scalar& beta,
           const Array& y);

/// Sums over the last axis of `a`, and the last but one of `b` or its only one.
Array dot(const Array& a, const Array& b);
/// The sum of `conj(a) * b` over all elements.
Array vdot(const Array& a, const Array& b);
/// NumPy's `a @ b`: axes before the last two are broadcast.
Array matmul(const Array& a, const Array& b);

/// NumPy's, as in "ij,jk->ik", "ii" or "...ij,...j". Operands are contracted in pairs, from left to right.
Array einsum(std::string_view subscripts, const std::vector<Array>& operands);

}  // namespace loopwright
