#include "loopwright/analysis/context_types.hpp"

#include <array>
#include <map>
#include <set>
#include <string>

#include "loopwright/analysis/accesses.hpp"
#include "loopwright/analysis/types.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/ranges.hpp"
#include "loopwright/support/stack.hpp"
#include "types/stage_types.hpp"
#include "types/typing.hpp"

namespace loopwright::analysis {
namespace {

using ir::Expr;
using ir::Kind;
using ir::Op;

/// What is stored in each of some temporaries, with rules expanded.
using Fills = std::map<Symbol, ir::Exprs>;

/// Types expressions as if the values of `fills` stood in the places of their temporaries.
class InPlace {
 public:
  InPlace(const ir::KernelData& kernel, const Fills& fills) : kernel_(kernel), fills_(fills) {}

  Type type_of(const Expr& expr, DType assignee) {
    const bool is_opaque = expr.is(Kind::reduce) || (expr.is(Kind::call) && kernel_.callees.contains(expr->symbol));
    const DType own = is_opaque ? types_of(kernel_, expr).at(0) : DType();
    Types operands;
    ir::for_each_operand(expr, [&](const Expr& operand) {
      DType wanted = is_opaque ? DType() : assignee_of(kernel_, expr, operands.size(), assignee);
      if (expr.is(Kind::staged) && operands.empty()) wanted = assignee;
      if (expr.is(Kind::reduce)) wanted = own;  // that of its accumulator
      operands.push_back(type_of(operand, wanted));
    });
    if (expr.is(Kind::load) && fills_.contains(expr->symbol)) return {stored_type(expr->symbol, assignee)};
    if (is_opaque || !all_of(operands, [](const Type& type) { return static_cast<bool>(type.dtype); })) return {own};
    const Types results = signature_of(kernel_, expr, operands, assignee).results;
    return results.empty() ? Type() : results[0];
  }

  /// Whether a value of type bool may exceed 1.
  bool may_count(const Expr& expr) const {
    const auto counts = [&](const Expr& part) { return with_ample_stack([&] { return may_count(part); }); };
    if (expr.is(Kind::load)) return fills_.contains(expr->symbol) && any_of(fills_.at(expr->symbol), counts);
    if (expr.is(Kind::staged)) return counts(expr[0]);
    if (expr.is(Kind::reduce)) {
      const std::string& name = expr->symbol.str();
      if (kernel_.reduction_operators.contains(expr->symbol) || name == "any" || name == "all") return false;
      return name.ends_with("sum") || counts(expr[0]);
    }
    const Builtin* builtin = expr.is(Kind::call) ? find_builtin(expr->symbol) : nullptr;
    using enum Builtin::Family;
    const bool passes_on = expr.is(Op::multiply) || expr.is(Op::minimum) || expr.is(Op::maximum) ||
                           (builtin != nullptr && contains(std::array{ordering, part, conjugate}, builtin->family));
    return expr.is(Op::add) || (passes_on && any_of(expr->operands, counts));
  }

  bool depends_on_context(const Expr& expr) {
    const DType narrow = type_of(expr, DType::float32()).dtype;
    return narrow != type_of(expr, DType::float64()).dtype || (narrow == DType::boolean() && may_count(expr));
  }

  /// For each temporary, the type that holds it in all the places that have been asked about.
  const std::map<Symbol, DType>& widest() const { return widest_; }

 private:
  DType stored_type(Symbol temporary, DType assignee) {
    const auto [entry, is_new] = known_.try_emplace({temporary, assignee ? assignee.str() : ""});
    if (!is_new) return entry->second;
    for (const Expr& value : fills_.at(temporary)) {
      const DType dtype = with_ample_stack([&] { return type_of(value, assignee).dtype; });
      entry->second = entry->second ? promote(entry->second, dtype) : dtype;
    }
    DType& widest = widest_[temporary];
    widest = widest ? promote(widest, entry->second) : entry->second;
    return entry->second;
  }

  const ir::KernelData& kernel_;
  const Fills& fills_;
  std::map<std::pair<Symbol, std::string>, DType> known_;  ///< by temporary and assignee
  std::map<Symbol, DType> widest_;
};

/// Those of the temporaries that only fills write, and whose values depend on their context.
Fills fills_in_context(const ir::KernelData& kernel, const Symbols& temporaries) {
  const std::set<Symbol> wanted(temporaries.begin(), temporaries.end());
  Fills fills;
  for (const ir::Statement& statement : kernel.statements) {
    if (statement.duty != ir::Duty::fill) continue;
    const Symbol name = ir::element_of(statement.targets[0])->symbol;
    if (wanted.contains(name) && kernel.variables.at(name).dtype)
      fills[name].push_back(ir::expand_rules(statement.value, kernel.rules));
  }
  if (fills.empty()) return fills;
  for (const ir::Statement& statement : kernel.statements) {
    for (const Symbol name : statement.duty == ir::Duty::fill ? Symbols() : variables_written(statement))
      fills.erase(name);
  }
  InPlace in_place(kernel, fills);
  Fills found;
  for (const auto& [name, values] : fills) {
    if (any_of(values, [&](const Expr& value) { return in_place.depends_on_context(value); })) found[name] = values;
  }
  return found;
}

/// Converts each operand that counts to the type in which it is used, if an int32 in its place would be used in
/// another.
Expr with_counts_pinned(const ir::KernelData& kernel, const Fills& fills, const Expr& node) {
  InPlace in_place(kernel, fills);
  const bool is_operation = node.is(Kind::apply) || (node.is(Kind::call) && !kernel.callees.contains(node->symbol));
  const auto counts = [&](const Expr& operand) {
    return in_place.may_count(operand) && in_place.type_of(operand, {}).dtype == DType::boolean();
  };
  if (!is_operation || !any_of(node->operands, counts) || counts(node)) return node;
  const Types given = map_to_vector(node->operands, [&](const Expr& operand) { return in_place.type_of(operand, {}); });
  if (any_of(given, [](const Type& type) { return !type.dtype; })) return node;
  const std::vector<DType> parameters = signature_of(kernel, node, given).parameters;
  Types widened = given;
  for (std::size_t at = 0; at < given.size(); ++at) {
    if (counts(node[at])) widened[at] = {DType::int32()};
  }
  if (signature_of(kernel, node, widened).parameters == parameters) return node;
  ir::Exprs operands = node->operands;
  for (std::size_t at = 0; at < given.size(); ++at) {
    if (counts(node[at])) operands[at] = ir::cast(parameters[at].element(), node[at]);
  }
  return ir::with_operands(node, std::move(operands));
}

/// Returns whether there was anything to pin.
bool pin_counts(const ir::KernelData& kernel, const Fills& fills, ir::Statement& statement) {
  return ir::rewrite(statement, [&](const Expr& node) { return with_counts_pinned(kernel, fills, node); });
}

}  // namespace

/// That of a condition or a subscript has nothing to do with the assignee.
DType assignee_of(const ir::KernelData& kernel, const Expr& expr, std::size_t operand, DType assignee) {
  if (expr.is(Kind::cast) || expr.is(Kind::construct)) return expr->dtype;
  if (expr.is(Kind::call)) return kernel.c_functions.contains(expr->symbol) ? DType() : assignee;
  if (!expr.is(Kind::apply) || ir::gives_truth(expr->op)) return {};
  return expr.is(Op::select) && operand == 0 ? DType() : assignee;
}

bool counts_truths(const ir::KernelData& kernel, const Expr& expr) {
  const Fills none;
  return InPlace(kernel, none).may_count(expr) && types_of(kernel, expr).at(0) == DType::boolean();
}

bool depends_on_context(const ir::KernelData& kernel, const Expr& expr) {
  const Fills none;
  const Expr expanded = ir::expand_rules(expr, kernel.rules);
  InPlace in_place(kernel, none);
  return in_place.type_of(expanded, {}).plain || in_place.depends_on_context(expanded);
}

void pin_counts(const ir::KernelData& kernel, ir::Statement& statement) {
  bool has_count = false;
  ir::visit(statement, Kind::reduce, [&](const Expr& node) { has_count = has_count || counts_truths(kernel, node); });
  if (has_count) pin_counts(kernel, {}, statement);
}

void fit_stages_to_uses(ir::KernelData& kernel, const Symbols& inferred) {
  const Fills fills = fills_in_context(kernel, inferred);
  if (fills.empty()) return;
  const auto retype = [&](Symbol name, DType dtype) {
    kernel.variables.edit(name, [&](ir::Variable& temporary) { temporary.dtype = dtype; });
  };
  if (any_of(kernel.variables, [](const ir::Variable& variable) { return !variable.dtype; })) {
    for (const auto& [name, values] : fills) retype(name, {});
    return;
  }
  const bool has_counts =
      any_of(fills, [&](const auto& entry) { return is_bool(kernel.variables.at(entry.first).dtype); });
  InPlace in_place(kernel, fills);
  for (const Symbol id : kernel.statements.names()) {
    ir::Statement plain = ir::expand_rules(kernel.statements.at(id), kernel.rules);
    if (has_counts && pin_counts(kernel, fills, plain)) kernel.statements.put(plain);
    if (plain.duty == ir::Duty::fill && fills.contains(ir::element_of(plain.targets[0])->symbol)) continue;
    const DType assignee = plain.targets.size() == 1 ? types_of(kernel, plain.targets[0]).at(0) : DType();
    ir::for_each_expression(plain, [&](const Expr& expr) {
      if (&expr != &plain.serves) in_place.type_of(expr, &expr == &plain.value ? assignee : DType());
    });
  }
  for (const auto& [name, dtype] : in_place.widest()) retype(name, counting(dtype));
}

}  // namespace loopwright::analysis
