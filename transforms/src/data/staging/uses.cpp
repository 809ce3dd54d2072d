#include "data/staging/uses.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "loopwright/analysis/accesses.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::transforms {
namespace {

using ir::Expr;
using ir::Kind;
using ir::Op;

/// Deeper sums are taken whole.
constexpr std::uint32_t tallest_sum = 64;

bool hides_a_name(const ir::KernelData& kernel, const ir::Rule& rule) {
  return any_of(rule.parameters, [&](Symbol parameter) { return kernel.is_taken(parameter); });
}

}  // namespace

Coordinate to_coordinate(const ir::KernelData& kernel, const poly::Set& domain, const Expr& expr) {
  const auto is_dimension = [&](const Expr& leaf) {
    return leaf.is(Kind::name) && analysis::is_integer_name(kernel, domain, leaf->symbol);
  };
  if (const std::optional<poly::Affine> affine = ir::to_affine(expr, is_dimension)) return {{}, *affine};
  if (!(expr.is(Op::add) || expr.is(Op::subtract)) || expr->height > tallest_sum) return {expr, {}};
  const Coordinate left = to_coordinate(kernel, domain, expr[0]);
  const Coordinate right = to_coordinate(kernel, domain, expr[1]);
  const bool adds = expr.is(Op::add);
  const poly::Affine affine = adds ? left.affine + right.affine : left.affine - right.affine;
  if (!right.offset) return {left.offset, affine};
  if (!left.offset) return {adds ? right.offset : ir::operation(Op::negate, {right.offset}), affine};
  return {ir::operation(expr->op, {left.offset, right.offset}), affine};
}

std::vector<Use> find_uses(const ir::KernelData& kernel, const StackMatch& within, const UseFinder& finder) {
  // Each use becomes an element of a made-up array, so that the analysis of accesses finds its loops and conditions.
  const Symbol marker("#use");
  ir::KernelData marked = kernel;
  std::size_t rank = 0;
  replace_uses(marked, within, finder, [&](std::size_t node, ir::Exprs subscripts) {
    rank = subscripts.size();
    subscripts.push_back(ir::integer(static_cast<std::int64_t>(node)));
    return ir::load(marker, std::move(subscripts));
  });
  marked.variables.put({.name = marker, .axes = std::vector<ir::Axis>(rank + 1)});

  std::vector<Use> uses;
  for (const ir::Statement& statement : marked.statements) {
    if (&statement == kernel.statements.find(statement.name)) continue;
    for (const analysis::Access& access : analysis::accesses_to(marker, marked, statement)) {
      const auto node = static_cast<std::size_t>(access.element[rank].as_integer().value_or(0));
      Use use{statement.name, node, access.loops.inames, access.where, access.is_write, access.is_conditional};
      for (std::size_t axis = 0; axis < rank; ++axis) {
        use.coordinates.push_back(to_coordinate(kernel, access.loops.domain, access.element[axis]));
      }
      uses.push_back(std::move(use));
    }
  }
  return uses;
}

void replace_uses(ir::KernelData& kernel, const StackMatch& within, const UseFinder& finder,
                  FunctionRef<Expr(std::size_t, const ir::Exprs&)> replace) {
  std::size_t count = 0;
  rewrite_references_within(kernel, within, [&](const Expr& node, const Place& place) {
    const std::optional<ir::Exprs> coordinates = finder(node, place);
    const Expr replacement = coordinates ? replace(count++, *coordinates) : Expr();
    return replacement ? replacement.at(node->span) : node;
  });
}

void unhide_names(ir::KernelData& kernel, const StackMatch& within, const UseFinder& finder) {
  if (!any_of(kernel.rules, [&](const ir::Rule& rule) { return hides_a_name(kernel, rule); })) return;
  std::set<Symbol> around;
  visit_within(kernel, within, [&](const Expr& node, const Place& place) {
    if (!place.invocations.empty() && finder(node, place)) around.insert(place.invocations.back()->symbol);
  });
  for (const Symbol name : around) {
    ir::Rule rule = kernel.rules.at(name);
    const auto is_taken = [&](Symbol wanted) { return kernel.is_taken(wanted) || contains(rule.parameters, wanted); };
    for (Symbol& parameter : rule.parameters) {
      if (!kernel.is_taken(parameter)) continue;
      const Symbol apart = ir::first_free_name(parameter.str(), is_taken);
      rule.body = ir::substitute(rule.body, {{parameter, ir::name(apart)}});
      parameter = apart;
    }
    kernel.rules.put(std::move(rule));
  }
}

UseFinder element_finder(const ir::KernelData& kernel, Symbol array, Symbol tag, bool with_targets) {
  std::unordered_set<Expr> passed_on;
  bool is_staged = false;
  const auto survey = [&](const Expr& node) {
    if (ir::element_of(node)->symbol != array) return;
    if (node.is(Kind::sub_array)) passed_on.insert(node[0]);
    is_staged = is_staged || node.is(Kind::staged);
  };
  for (const ir::Statement& statement : kernel.statements) {
    for (const Kind kind : {Kind::sub_array, Kind::staged}) ir::visit(statement, kind, survey);
  }

  return [=](const Expr& node, const Place& place) -> std::optional<ir::Exprs> {
    if (!node.is(is_staged ? Kind::staged : Kind::load)) return std::nullopt;
    const Expr& element = is_staged ? node[0] : node;
    if (element->symbol != array || (tag && element->tag != tag) || passed_on.contains(node)) return std::nullopt;
    if (place.statement.kind == ir::StatementKind::c_text || (place.is_target && !with_targets)) return std::nullopt;
    return element->operands;
  };
}

}  // namespace loopwright::transforms
