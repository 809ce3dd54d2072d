#include "match/each_kernel.hpp"

#include <memory>
#include <utility>

#include "loopwright/support/ranges.hpp"

namespace loopwright::transforms {

Kernel edit_each(const Kernel& kernel, FunctionRef<bool(const ir::KernelData&)> is_concerned,
                 FunctionRef<void(ir::KernelData&)> step) {
  ir::KernelData result = *kernel;
  bool reached_a_callee = false;
  for (const ir::Callee& callee : kernel->callees) {
    if (!is_concerned(*callee.kernel)) continue;
    ir::KernelData edited = *callee.kernel;
    edited.callees = kernel->callees;
    step(edited);
    edited.callees = {};
    result.callees.put({callee.name, std::make_shared<const ir::KernelData>(std::move(edited))});
    reached_a_callee = true;
  }
  if (!reached_a_callee || is_concerned(result)) step(result);
  return result;
}

bool any_kernel(const Kernel& kernel, FunctionRef<bool(const ir::KernelData&)> test) {
  return test(*kernel) || any_of(kernel->callees, [&](const ir::Callee& callee) { return test(*callee.kernel); });
}

Kernel edit_owner(const Kernel& kernel, const Symbols& variables, FunctionRef<void(ir::KernelData&)> step) {
  const auto has_all = [&](const ir::KernelData& each) {
    return all_of(variables, [&](Symbol name) { return each.variables.contains(name); });
  };
  const bool stays_here = has_all(*kernel);
  return edit_each(kernel, [&](const ir::KernelData& each) { return !stays_here && has_all(each); }, step);
}

}  // namespace loopwright::transforms
