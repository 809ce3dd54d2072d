#pragma once

// The integer operators of loop trees.

#include <algorithm>
#include <cstdint>
#include <stdexcept>

#include "loopwright/ir/expr.hpp"

namespace loopwright::fuzz {

inline std::int64_t fit(std::int64_t value, DType dtype) {
  if (dtype == DType::boolean()) return value != 0 ? 1 : 0;
  return dtype == DType::int32() ? static_cast<std::int32_t>(value) : value;
}

inline std::int64_t calculate(ir::Op op, std::int64_t left, std::int64_t right) {
  using ir::Op;
  const bool divides =
      op == Op::floor_divide || op == Op::modulo || op == Op::truncating_divide || op == Op::truncating_modulo;
  if (divides && right == 0) throw std::runtime_error("a division by zero");
  // clang-format off
  switch (op) {
    case Op::add: return left + right;
    case Op::subtract: return left - right;
    case Op::multiply: return left * right;
    case Op::truncating_divide: return left / right;
    case Op::truncating_modulo: return left % right;
    case Op::modulo: return ((left % right) + right) % right;
    case Op::floor_divide: return (left - calculate(Op::modulo, left, right)) / right;
    case Op::shift_left: return left << right;
    case Op::shift_right: return left >> right;
    case Op::bit_and: return left & right;
    case Op::bit_or: return left | right;
    case Op::bit_xor: return left ^ right;
    case Op::minimum: return std::min(left, right);
    case Op::maximum: return std::max(left, right);
    case Op::less: return left < right ? 1 : 0;
    case Op::less_equal: return left <= right ? 1 : 0;
    case Op::greater: return left > right ? 1 : 0;
    case Op::greater_equal: return left >= right ? 1 : 0;
    case Op::equal: return left == right ? 1 : 0;
    case Op::not_equal: return left != right ? 1 : 0;
    default: throw std::runtime_error("an operator that no random kernel has");
  }
  // clang-format on
}

}  // namespace loopwright::fuzz
