#include "executor/strides.hpp"

#include <algorithm>

#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::runtime {
namespace {

/// Whether anything in it depends on where an element lies in memory.
bool counts_places(const ir::KernelData& kernel) {
  return any_of(kernel.statements, [&](const ir::Statement& given) {
    const ir::Statement statement = ir::expand_rules(given, kernel.rules);
    return statement.kind == ir::StatementKind::c_text || ir::holds(statement, ir::Kind::linear_load) ||
           ir::holds(statement, ir::Kind::index_of);
  });
}

}  // namespace

std::unordered_set<Symbol> arguments_of_any_stride(const ir::KernelData& kernel) {
  const bool callees_count =
      any_of(kernel.callees, [](const ir::Callee& callee) { return counts_places(*callee.kernel); });
  std::unordered_set<Symbol> names;
  for (const ir::Variable& variable : kernel.variables) {
    const auto is_spelled_out = [](const ir::Axis& axis) { return axis.stride || axis.stride_from_call; };
    if (variable.role == ir::Role::array_argument && !any_of(variable.axes, is_spelled_out))
      names.insert(variable.name);
  }
  for (const ir::Statement& given : kernel.statements) {
    const ir::Statement statement = ir::expand_rules(given, kernel.rules);
    ir::visit(statement, [&](const ir::Expr& node) {
      const bool is_pointer = statement.kind == ir::StatementKind::c_text || callees_count;
      if (is_pointer || node.is(ir::Kind::linear_load) || node.is(ir::Kind::index_of)) names.erase(node->symbol);
    });
  }
  return names;
}

bool has_packed_strides(const ir::Variable& variable, const Layout& layout) {
  if (variable.axes.size() != layout.shape.size()) return true;
  ir::Variable sized = variable;
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis)
    sized.axes[axis].extent = ir::integer(layout.shape[axis]);
  const auto value = [](const ir::Expr& stride) { return ir::evaluate(stride, {}).value_or(0); };
  return layout == Layout{layout.shape, map_to_vector(ir::strides_of(sized), value), layout.offset};
}

FreeStrides free_strides_for(Symbol array, const Layout& layout) {
  return {array, map_to_vector(layout.strides, [](std::int64_t stride) { return stride == 1; })};
}

void apply(const FreeStrides& strides, ir::KernelData& kernel) {
  kernel.variables.edit(strides.array, [&](ir::Variable& variable) {
    for (std::size_t at = 0; at < variable.axes.size(); ++at) {
      variable.axes[at].stride_from_call = !strides.is_unit[at];
      if (strides.is_unit[at]) variable.axes[at].stride = ir::integer(1);
    }
  });
}

}  // namespace loopwright::runtime
