#include "shared/known_types.hpp"

#include "loopwright/analysis/context_types.hpp"
#include "loopwright/analysis/types.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::transforms {

ir::KernelData with_known_types(const ir::KernelData& kernel) try {
  ir::KernelData typed = kernel;
  analysis::infer_types(typed, /*must_finish=*/false);
  return typed;
} catch (const Error&) {
  return kernel;  // it may call a function that is registered later
}

DType known_type_of(const ir::KernelData& kernel, Symbol variable) {
  const DType declared = kernel.variables.at(variable).dtype;
  return declared ? declared : with_known_types(kernel).variables.at(variable).dtype;
}

ir::Expr converted(const ir::KernelData& typed, const ir::Expr& value, DType dtype) {
  const bool is_sure = analysis::types_of(typed, value).at(0) == dtype && !analysis::depends_on_context(typed, value);
  return is_sure ? value : ir::cast(dtype, value).at(value->span);
}

}  // namespace loopwright::transforms
