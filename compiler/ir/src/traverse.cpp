#include "loopwright/ir/traverse.hpp"

#include "loopwright/support/stack.hpp"

namespace loopwright::ir {

namespace {

// The traversals of this file use these two directly, which spares them two indirect calls for each node.

template <class Action>
void each_operand(const Expr& expr, const Action& action) {
  // So few levels fit in what is left of any stack.
  constexpr std::uint32_t least_tall = 12;
  const auto run = [&] {
    for (const Expr& operand : expr->operands) action(operand);
  };
  return expr->height < least_tall ? run() : with_ample_stack(run);
}

template <class Action>
Expr map_each_operand(const Expr& expr, const Action& action) {
  Exprs operands;  // stays empty until one changes
  std::size_t at = 0;
  each_operand(expr, [&](const Expr& operand) {
    Expr changed = action(operand);
    if (!changed.is_same_node(operand)) {
      if (operands.empty()) operands = expr->operands;
      operands[at] = std::move(changed);
    }
    ++at;
  });
  return operands.empty() ? expr : with_operands(expr, std::move(operands));
}

}  // namespace

void for_each_operand(const Expr& expr, Visitor visitor) { each_operand(expr, visitor); }
Expr map_operands(const Expr& expr, Rewriter rewriter) { return map_each_operand(expr, rewriter); }

Expr with_operands(const Expr& expr, Exprs operands) {
  const Node& node = *expr;
  return Expr({node.kind, node.op, node.is_plain, node.symbol, node.tag, node.dtype, node.value, node.loops,
               std::move(operands), node.span});
}

Expr with_loops(const Expr& expr, Loops loops) {
  if (expr->loops && *expr->loops == loops) return expr;
  Node node = *expr;
  node.loops = std::make_shared<const Loops>(std::move(loops));
  return Expr(std::move(node));
}

void visit(const Expr& expr, Visitor visitor) {
  visitor(expr);
  each_operand(expr, [&](const Expr& operand) { visit(operand, visitor); });
}

Expr rewrite(const Expr& expr, Rewriter rule) {
  return rule(map_each_operand(expr, [&](const Expr& operand) { return rewrite(operand, rule); }));
}

void visit(const Expr& expr, Kind kind, Visitor visitor) {
  if (!expr.holds(kind)) return;
  if (expr.is(kind)) visitor(expr);
  each_operand(expr, [&](const Expr& operand) { visit(operand, kind, visitor); });
}

Expr rewrite(const Expr& expr, Kind kind, Rewriter rule) {
  if (!expr.holds(kind)) return expr;
  const Expr rebuilt = map_each_operand(expr, [&](const Expr& operand) { return rewrite(operand, kind, rule); });
  return rebuilt.is(kind) ? rule(rebuilt) : rebuilt;
}

namespace {

/// The one list of the places in a statement that hold an expression.
template <class AnyStatement, class Action>
void for_each_place(AnyStatement& statement, const Action& action) {
  for (auto& predicate : statement.predicates) action(predicate);
  if (statement.value) action(statement.value);
  for (auto& binding : statement.bindings) action(binding.value);
  for (auto& read : statement.reads) action(read);
  for (auto& target : statement.targets) action(target);
  if (statement.serves) action(statement.serves);
}

bool replace(Expr& place, Rewriter rewriter) {
  if (!place) return false;
  Expr changed = rewriter(place);
  if (changed.is_same_node(place)) return false;
  place = std::move(changed);
  return true;
}

}  // namespace

void for_each_expression(const Statement& statement, Visitor visitor) { for_each_place(statement, visitor); }

bool map_expressions(Statement& statement, Rewriter rewriter) {
  bool changed = false;
  for_each_place(statement, [&](Expr& place) { changed |= replace(place, rewriter); });
  return changed;
}

void map_expressions(KernelData& kernel, Rewriter rewriter) {
  const KernelData original = kernel;
  for (Statement statement : original.statements) {
    if (map_expressions(statement, rewriter)) kernel.statements.put(std::move(statement));
  }
  for (Rule rule : original.rules) {
    if (replace(rule.body, rewriter)) kernel.rules.put(std::move(rule));
  }
  for (Variable variable : original.variables) {
    bool changed = replace(variable.offset, rewriter);
    for (Axis& axis : variable.axes) {
      for (Expr* place : {&axis.extent, &axis.base, &axis.stride}) changed |= replace(*place, rewriter);
    }
    if (changed) kernel.variables.put(std::move(variable));
  }
}

void visit(const Statement& statement, Visitor visitor) {
  for_each_expression(statement, [&](const Expr& expr) { visit(expr, visitor); });
}

bool rewrite(Statement& statement, Rewriter rule) {
  return map_expressions(statement, [&](const Expr& expr) { return rewrite(expr, rule); });
}

void rewrite(KernelData& kernel, Rewriter rule) {
  map_expressions(kernel, [&](const Expr& expr) { return rewrite(expr, rule); });
}

void visit(const Statement& statement, Kind kind, Visitor visitor) {
  for_each_place(statement, [&](const Expr& expr) { visit(expr, kind, visitor); });
}

void rewrite(KernelData& kernel, Kind kind, Rewriter rule) {
  map_expressions(kernel, [&](const Expr& expr) { return rewrite(expr, kind, rule); });
}

bool holds(const Statement& statement, Kind kind) {
  bool found = false;
  for_each_place(statement, [&](const Expr& expr) { found = found || expr.holds(kind); });
  return found;
}

}  // namespace loopwright::ir
