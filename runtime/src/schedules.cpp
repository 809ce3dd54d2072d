#include "loopwright/runtime/schedules.hpp"

#include <algorithm>

#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/transforms/loops.hpp"

namespace loopwright::runtime {
namespace {

bool calls_builtins(const ir::KernelData& kernel) {
  bool found = false;
  for (const ir::Statement& statement : kernel.statements) {
    if (statement.kind != ir::StatementKind::assignment) return false;
    ir::visit(statement.value, [&](const ir::Expr& node) { found = found || node.is(ir::Kind::call); });
  }
  return found && kernel.c_functions.empty();
}

/// A processor's compiler vectorises a plain loop by itself, but OpenCL's not one that calls its math. That is slow
/// enough to share out small arrays too.
Kernel map_on_processor(const Kernel& kernel, const std::string& iname, Target target) {
  const Kernel groups = split_iname(kernel, iname, target == Target::c ? 16384 : 2048, {.outer_tag = "g.0"});
  if (target == Target::c || !calls_builtins(*kernel)) return groups;
  return split_iname(groups, iname + "_inner", 8, {.inner_tag = "vec"});
}

}  // namespace

Kernel schedule_map(const Kernel& kernel, const std::string& iname, const DeviceInfo& device, int unrolled) {
  if (!device.is_gpu) return map_on_processor(kernel, iname, device.target);
  const std::int64_t lanes = std::min<std::int64_t>(256, device.limits.work_items);
  const Kernel groups = split_iname(kernel, iname, unrolled * lanes, {.outer_tag = "g.0"});
  return split_iname(groups, iname + "_inner", lanes, {.outer_tag = "unr", .inner_tag = "l.0"});
}

Kernel schedule_reduction(const Kernel& kernel, const std::string& iname, const DeviceInfo& device) {
  const std::string chunk = iname + "_inner", rest = iname + "_rest", round = iname + "_round";
  if (!device.is_gpu) {
    // Each lane of a vector keeps a result of its own.
    Kernel steps = split_iname(kernel, iname, 65536, {.outer_tag = "g.0"});
    steps = split_iname(steps, chunk, 32, {.outer_iname = round, .inner_tag = "vec"});
    return split_reduction_inward(steps, round);
  }
  // Each work-item has 16 loads under way at a time.
  const std::int64_t lanes =
      device.limits.work_items >= 1024 ? 512 : std::min<std::int64_t>(256, device.limits.work_items);
  Kernel steps = split_iname(kernel, iname, 4 * 16 * lanes, {.outer_tag = "g.0"});
  steps = split_iname(steps, chunk, 16 * lanes, {.outer_iname = round, .inner_iname = rest});
  return split_iname(steps, rest, lanes, {.outer_tag = "unr", .inner_tag = "l.0"});
}

}  // namespace loopwright::runtime
