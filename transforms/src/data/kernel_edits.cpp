#include "data/kernel_edits.hpp"

#include <unordered_map>

#include "loops/inames.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "loopwright/transforms/loops.hpp"
#include "match/each_kernel.hpp"

namespace loopwright::transforms {

const ir::Variable& require_array(const ir::KernelData& kernel, const Text& name, const Span& call) {
  const ir::Variable& variable = kernel.require_variable(name.view(), call);
  if (variable.role == ir::Role::value_argument) {
    throw error(call, "'{}' is passed by value, and this step needs an array", variable.name);
  }
  return variable;
}

const ir::Variable& require_temporary(const ir::KernelData& kernel, const Text& name, const Span& call) {
  const ir::Variable& variable = kernel.require_variable(name.view(), call);
  if (!variable.is_temporary()) {
    throw error(call, "'{}' is an argument, and this step needs a temporary", variable.name);
  }
  return variable;
}

std::size_t require_axis(const ir::Variable& array, int axis, const Span& call) {
  if (axis < 0 || static_cast<std::size_t>(axis) >= array.axes.size()) {
    throw error(call, "'{}' has no axis {}: it has {}, counted from 0", array.name, axis, array.axes.size());
  }
  return static_cast<std::size_t>(axis);
}

Symbols optional_inames(const ir::KernelData& kernel, const Names& names, const Span& call) {
  return names.empty() ? Symbols() : require_inames(kernel, names, call);
}

Kernel edit_arrays(const Kernel& kernel, const Names& names, const Span& call,
                   FunctionRef<void(ir::KernelData&, const ir::Variable&)> edit) {
  if (names.empty()) throw error(call, "this step needs the name of an array");
  Kernel result = kernel;
  for (const Text& name : names) {
    result = edit_owner(result, {name.symbol()},
                        [&](ir::KernelData& owner) { edit(owner, ir::Variable(require_array(owner, name, call))); });
  }
  return result;
}

void rewrite_elements(ir::KernelData& kernel, Symbol array, FunctionRef<void(ir::Node&)> change) {
  ir::rewrite(kernel, [&](const ir::Expr& expr) {
    if (expr->symbol != array || !(expr.is(ir::Kind::load) || expr.is(ir::Kind::index_of))) return expr;
    ir::Node node = *expr;
    change(node);
    return ir::Expr(std::move(node));
  });
}

ir::Expr index_expression(const ir::KernelData& kernel, const poly::Affine& value) {
  return ir::rewrite(ir::to_expr(value), [&](const ir::Expr& node) {
    const bool is_stored = node.is(ir::Kind::name) && kernel.variables.contains(node->symbol);
    return is_stored && !kernel.is_size(node->symbol) ? ir::load(node->symbol) : node;
  });
}

std::unordered_set<Symbol> reachable(Symbols pending, FunctionRef<Symbols(Symbol)> neighbours) {
  std::unordered_set<Symbol> reached;
  while (!pending.empty()) {
    const Symbol current = pending.back();
    pending.pop_back();
    for (const Symbol next : neighbours(current)) {
      if (reached.insert(next).second) pending.push_back(next);
    }
  }
  return reached;
}

std::unordered_set<Symbol> ancestors_of(const ir::KernelData& kernel, const Symbols& ids) {
  return reachable(ids, [&](Symbol id) { return kernel.statements.at(id).dependencies; });
}

std::unordered_set<Symbol> descendants_of(const ir::KernelData& kernel, const Symbols& ids) {
  std::unordered_map<Symbol, Symbols> waiting;
  for (const ir::Statement& statement : kernel.statements) {
    for (const Symbol dependency : statement.dependencies) waiting[dependency].push_back(statement.name);
  }
  return reachable(ids, [&](Symbol id) { return waiting[id]; });
}

void add_dependency_to_each(ir::KernelData& kernel, const Symbols& ids, Symbol dependency) {
  for (const Symbol id : ids) {
    kernel.statements.edit(id, [&](ir::Statement& statement) { add_unique(statement.dependencies, dependency); });
  }
}

void remove_unused_rules(ir::KernelData& kernel, const Symbols& rules) {
  const std::unordered_set<Symbol> candidates(rules.begin(), rules.end());
  std::unordered_map<Symbol, Symbols> invoked;  // by each rule, and under the empty symbol by all that stays
  const auto note_for = [&](Symbol user) {
    return [&invoked, user](const ir::Expr& node) {
      if (node.is(ir::Kind::invoke)) invoked[user].push_back(node->symbol);
    };
  };
  for (const ir::Statement& statement : kernel.statements) ir::visit(statement, note_for({}));
  for (const ir::Rule& rule : kernel.rules) {
    ir::visit(rule.body, note_for(candidates.contains(rule.name) ? rule.name : Symbol()));
  }
  const auto used = reachable({Symbol()}, [&](Symbol user) { return invoked[user]; });
  kernel.rules.erase_if(
      [&](const ir::Rule& rule) { return candidates.contains(rule.name) && !used.contains(rule.name); });
}

void remove_idle_inames(ir::KernelData& kernel, const Symbols& inames) {
  const std::unordered_set<Symbol> used = inames_in_use(kernel);
  const Symbols idle = filtered(inames, [&](Symbol iname) { return !used.contains(iname); });
  if (!idle.empty()) kernel = *remove_unused_inames(kernel, idle);
}

}  // namespace loopwright::transforms
