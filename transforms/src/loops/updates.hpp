#pragma once

#include <optional>

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::transforms {

/// A statement `x = x op term`, whose terms may be combined first and in any order.
struct Update {
  ir::Op op = ir::Op::add;
  Symbol reduction;  ///< the operator's name as a reduction
  ir::Expr term;     ///< in the type in which the statement computes
};

/// The kernel's types have been inferred. There is no update while one that matters is unknown.
std::optional<Update> as_update(const ir::KernelData& typed, const ir::Statement& statement);

}  // namespace loopwright::transforms
