#include "data/staging/uses.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "data/staging/request.hpp"
#include "loopwright/analysis/accesses.hpp"
#include "loopwright/analysis/types.hpp"
#include "loopwright/analysis/wrapping.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/support/ranges.hpp"
#include "shared/edits.hpp"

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

/// Takes the affine terms out of a sum, and leaves the others to compute in the types that they did.
class Splitter {
 public:
  Splitter(const ir::KernelData& kernel, const poly::Set& domain) : kernel_(kernel), domain_(domain) {}

  Coordinate of_subscript(const Expr& expr) const {
    if (const std::optional<poly::Affine> affine = to_affine(expr)) return {{}, *affine};
    Coordinate parts = split(expr);
    // Beside an iname, it would become a float64.
    if (parts.offset && type_of(parts.offset) == DType::integer(8, false))
      parts.offset = ir::cast(DType::int64(), parts.offset);
    return parts;
  }

  /// `operations` compute with the argument, which they call `parameter`.
  Coordinate of_argument(const Expr& expr, Symbol parameter, const ir::Exprs& operations) const {
    const auto keeps_types = [&](const Coordinate& parts) {
      const Expr place = index_expression(kernel_, parts.affine) + ir::name(Symbol("#iname"));
      const Expr filled = parts.offset ? parts.offset + place : place;
      if (type_of(filled) == type_of(expr) && !expr.as_integer()) return true;
      return all_of(operations, [&](const Expr& operation) {
        const DType written = type_of(ir::substitute(operation, {{parameter, expr}}));
        return !written || !written.is_integer() ||
               written == type_of(ir::substitute(operation, {{parameter, filled}}));
      });
    };
    Coordinate parts = split(expr);
    if (parts.offset && type_of(expr)) parts.offset = as_wide_as(expr, parts.offset);
    if (keeps_types(parts)) return parts;
    if (const std::optional<poly::Affine> affine = exact_affine(expr); affine && type_of(expr) == DType::int64())
      return {ir::literal(std::int64_t{0}, DType::int64()), *affine};
    return {expr, {}};
  }

 private:
  DType type_of(const Expr& expr) const {
    try {
      return analysis::types_of(kernel_, expr)[0];
    } catch (const Error&) {
      return {};  // a function may be registered later
    }
  }

  std::optional<poly::Affine> to_affine(const Expr& expr) const {
    return ir::to_affine(expr, [&](const Expr& leaf) {
      return leaf.is(Kind::name) && analysis::is_integer_name(kernel_, domain_, leaf->symbol);
    });
  }

  /// Only a whole subscript is safe from wrapping.
  std::optional<poly::Affine> exact_affine(const Expr& expr) const {
    std::optional<poly::Affine> affine = to_affine(expr);
    if (!affine) return affine;
    ir::visit(expr, [&](const Expr& node) {
      if (analysis::has_wrapping_type(kernel_, node)) affine.reset();
    });
    return affine;
  }

  Coordinate whole(const Expr& expr) const {
    const std::optional<poly::Affine> affine = exact_affine(expr);
    return affine ? Coordinate{{}, *affine} : Coordinate{expr, {}};
  }

  Coordinate split(const Expr& expr) const {
    Coordinate all = whole(expr);
    if (!all.offset || !(expr.is(Op::add) || expr.is(Op::subtract)) || expr->height > tallest_sum) return all;
    const DType dtype = type_of(expr);
    // A float is rounded after each operation, so only the last one can be taken apart.
    const bool rounds = dtype && !dtype.is_integral();
    const Coordinate left = rounds ? whole(expr[0]) : split(expr[0]);
    const Coordinate right = rounds ? whole(expr[1]) : split(expr[1]);
    const bool adds = expr.is(Op::add);
    const poly::Affine affine = adds ? left.affine + right.affine : left.affine - right.affine;
    if (!right.offset) return {left.offset, affine};
    if (!left.offset)
      return {adds ? right.offset : ir::operation(Op::subtract, {ir::integer(0), right.offset}), affine};
    return {ir::operation(expr->op, {as_wide_as(expr[0], left.offset), as_wide_as(expr[1], right.offset)}), affine};
  }

  /// A zero widens the offset as the affine terms of `sum` did, whatever type it is given later.
  Expr as_wide_as(const Expr& sum, const Expr& offset) const {
    const bool is_as_wide = offset == sum || (type_of(offset) && type_of(offset) == type_of(sum));
    return is_as_wide ? offset : ir::operation(Op::add, {offset, ir::integer(0)});
  }

  const ir::KernelData& kernel_;
  const poly::Set& domain_;
};

/// Adds the nodes of `expr` that have `name` for an operand, outside any subscript.
void collect_operations(const Expr& expr, const Expr& name, ir::Exprs& operations) {
  if (expr.names_element() || expr.is(Kind::staged)) return;
  if (contains(expr->operands, name)) add_unique(operations, expr);
  ir::for_each_operand(expr, [&](const Expr& operand) { collect_operations(operand, name, operations); });
}

/// For each coordinate, what computes with it.
std::vector<ir::Exprs> operations_in(const Expr& value, std::size_t rank) {
  return map_to_vector(coordinate_names(rank), [&](const Expr& name) {
    ir::Exprs operations;
    if (value == name) operations.push_back(name);
    if (value) collect_operations(value, name, operations);
    return operations;
  });
}

}  // namespace

Coordinate to_coordinate(const ir::KernelData& kernel, const poly::Set& domain, const Expr& expr) {
  return Splitter(kernel, domain).of_subscript(expr);
}

std::vector<Use> find_uses(const ir::KernelData& kernel, const StackMatch& within, const UseFinder& finder,
                           const Expr& value) {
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

  const std::vector<ir::Exprs> operations = operations_in(value, rank);
  std::vector<Use> uses;
  for (const ir::Statement& statement : marked.statements) {
    if (&statement == kernel.statements.find(statement.name)) continue;
    for (const analysis::Access& access : analysis::accesses_to(marker, marked, statement)) {
      const auto node = static_cast<std::size_t>(access.element[rank].as_integer().value_or(0));
      Use use{statement.name, node, access.loops.inames, access.where, access.is_write, access.is_conditional};
      const Splitter splitter(marked, access.loops.domain);
      for (std::size_t axis = 0; axis < rank; ++axis) {
        const Expr& given = access.element[axis];
        use.coordinates.push_back(operations[axis].empty()
                                      ? splitter.of_subscript(given)
                                      : splitter.of_argument(given, coordinate_name(axis), operations[axis]));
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
