#include <array>

#include "loopwright/frontend/syntax.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::frontend {
namespace {

using ir::Expr;
using ir::Exprs;
using ir::Kind;

constexpr std::string_view tuple_mark = "()", slice_mark = ":";
constexpr std::array<std::string_view, 6> sure_reductions = {"sum", "product", "any", "all", "argmin", "argmax"};

Expr with_kind(const Expr& expr, Kind kind) {
  return Expr({.kind = kind, .symbol = expr->symbol, .tag = expr->tag, .operands = expr->operands, .span = expr->span});
}

Exprs items_of(const Expr& syntax) { return is_tuple(syntax) ? syntax->operands : Exprs{syntax}; }

/// `node` has syntax for operands already.
Expr node_as_syntax(const Expr& node) {
  switch (node->kind) {
    case Kind::staged:
      return node[0];
    case Kind::load:
      return node->operands.empty() ? with_kind(node, Kind::name) : node;
    case Kind::invoke:
      return with_kind(node, Kind::call);
    case Kind::index_of:
      return ir::call(Symbol("indexof"), {with_kind(node, Kind::load)}).at(node->span);
    case Kind::call:
      return node->symbol == "indexof_vec" && node[0].is(Kind::call) ? ir::with_operands(node, node[0]->operands)
                                                                     : node;
    case Kind::reduce:
      return reduction({ir::name(node->symbol), node->loops->inames, node->operands}).at(node->span);
    case Kind::sub_array:
      return ir::with_loops(node, {.inames = node->loops->inames});
    default:
      return node;
  }
}

}  // namespace

Expr tuple(Exprs items) { return ir::call(Symbol(tuple_mark), std::move(items)); }
bool is_tuple(const Expr& syntax) { return syntax.is(Kind::call) && syntax->symbol == tuple_mark; }

Expr slice(const Slice& parts) {
  const auto part = [](const Expr& given) { return given ? given : tuple({}); };
  return ir::call(Symbol(slice_mark), {part(parts.start), part(parts.stop), part(parts.step)});
}

std::optional<Slice> as_slice(const Expr& syntax) {
  if (!syntax.is(Kind::call) || syntax->symbol != slice_mark) return std::nullopt;
  const auto part = [&](std::size_t at) {
    return is_tuple(syntax[at]) && syntax[at]->operands.empty() ? Expr() : syntax[at];
  };
  return Slice{part(0), part(1), part(2)};
}

Expr reduction(const WrittenReduction& parts) {
  Exprs arguments = {parts.operation, tuple(map_to_vector(parts.inames, ir::name))};
  append(arguments, parts.operands);
  return ir::call(Symbol("reduce"), std::move(arguments));
}

std::optional<WrittenReduction> as_reduction(const Expr& syntax) {
  if (!syntax.is(Kind::call)) return std::nullopt;
  const Symbol name = syntax->symbol;
  const std::size_t first = name == "reduce" || name == "simul_reduce" ? 1 : 0;
  if (syntax->operands.size() < first + 2) return std::nullopt;
  const bool is_extreme = (name == "min" || name == "max") && is_tuple(syntax[0]);
  if (first == 0 && !is_extreme && !contains(sure_reductions, name.str())) return std::nullopt;
  const Exprs inames = items_of(syntax[first]);
  if (!all_of(inames, [](const Expr& iname) { return iname.is(Kind::name); })) return std::nullopt;
  const Exprs rest(syntax->operands.begin() + static_cast<std::ptrdiff_t>(first) + 1, syntax->operands.end());
  return WrittenReduction{first == 0 ? ir::name(name) : syntax[0],
                          map_to_vector(inames, [](const Expr& iname) { return iname->symbol; }),
                          rest.size() == 1 ? items_of(rest[0]) : rest};
}

Expr applied(const Expr& syntax, Kind kind, Exprs operands, const Span& span) {
  if (syntax.is(Kind::name)) {
    return Expr(
        {.kind = kind, .symbol = syntax->symbol, .tag = syntax->tag, .operands = std::move(operands), .span = span});
  }
  if (kind == Kind::call) throw error(span, "'{}' is not the name of a function", syntax);
  throw error(span, "'{}' is not the name of an array", syntax).help("write all subscripts in one pair of brackets");
}

Expr as_syntax(const Expr& expr) { return expr ? ir::rewrite(expr, node_as_syntax) : expr; }

}  // namespace loopwright::frontend
