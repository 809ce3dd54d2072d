#pragma once

#include <optional>

#include "loopwright/frontend/make_kernel.hpp"
#include "loopwright/ir/variable.hpp"

namespace loopwright::frontend {

/// The variable that `declaration` describes under one of its names. Its expressions are still syntax.
/// `used_rank` is the number of subscripts that the text gives it, if it mentions the variable at all.
ir::Variable declared_variable(const Declaration& declaration, Symbol name, const Span& span,
                               std::optional<std::size_t> used_rank, const KernelOptions& kernel_options);

}  // namespace loopwright::frontend
