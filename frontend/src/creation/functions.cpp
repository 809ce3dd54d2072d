#include "creation/functions.hpp"

#include "creation/resolver.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "syntax/line.hpp"

namespace loopwright::frontend {
namespace {

ir::Exprs resolve_parts(const Resolver& resolver, const Expressions& parts, Symbol op) {
  return map_to_vector(parts, [&](const Expression& part) {
    ir::Expr expr = resolver.value(part.syntax());
    ir::visit(expr, [&](const ir::Expr& node) {
      if (!node.is(ir::Kind::name) || contains(resolver.parameters, node->symbol)) return;
      throw error(node->span, "the reduction operator '{}' cannot use '{}' here", op, node->symbol)
          .help("its neutral element is constant, and its result comes from its operands alone");
    });
    return expr;
  });
}

ir::ReductionOperator reduction_operator(const ReductionOperator& given, Resolver resolver) {
  const auto operand = [](const Text& name) { return require_identifier(name, "an operand"); };
  ir::ReductionOperator op{.name = require_identifier(given.name, "a reduction operator"),
                           .left = map_to_vector(given.left, operand),
                           .right = map_to_vector(given.right, operand),
                           .is_commutative = given.is_commutative,
                           .span = given.name.span()};
  op.neutral = resolve_parts(resolver, given.neutral, op.name);
  add_each_unique(resolver.parameters, op.left);
  add_each_unique(resolver.parameters, op.right);
  op.combine = resolve_parts(resolver, given.combine, op.name);
  const std::size_t width = op.left.size();
  if (width == 0 || op.right.size() != width || resolver.parameters.size() != 2 * width || op.neutral.size() != width ||
      op.combine.size() != width) {
    throw error(op.span,
                "the reduction operator '{}' needs two distinct names, a result and a neutral element for each part",
                op.name);
  }
  return op;
}

template <class T>
void add_new(ir::Table<T>& table, T entry) {
  if (table.contains(entry.name)) throw error(entry.span, "'{}' is declared twice", entry.name);
  table.put(std::move(entry));
}

}  // namespace

ir::CFunction c_function(const CFunction& given) {
  ir::CFunction function{
      require_identifier(given.name, "a function"), given.parameters, given.results, {}, given.name.span()};
  if (contains(given.parameters, DType()) || contains(given.results, DType())) {
    throw error(function.span, "the C function '{}' needs a type for each parameter and result", function.name);
  }
  for (const Target target : {Target::c, Target::opencl, Target::cuda}) {
    const auto own = given.definitions.find(target);
    if (own == given.definitions.end() && !given.definition) continue;
    const auto& [callee, preamble] = own != given.definitions.end() ? own->second : *given.definition;
    if (!callee.empty() && !is_identifier(callee)) {
      throw error(function.span, "'{}' cannot be the C name of '{}'", callee, function.name);
    }
    function.definitions[target] = {callee.empty() ? function.name.str() : callee, preamble};
  }
  if (function.definitions.empty()) throw error(function.span, "the C function '{}' has no definition", function.name);
  return function;
}

ir::CFunction c_function(const GenericFunction& given) {
  ir::CFunction function{.name = require_identifier(given.name, "a function"), .span = given.name.span()};
  if (given.family.empty() || !given.overload)
    throw error(function.span, "the generic function '{}' needs a family and its overloads", function.name);
  function.family = Symbol(given.family);
  function.overload = [given](const std::vector<DType>& arguments) -> std::optional<ir::CFunction> {
    std::optional<CFunction> chosen = given.overload(arguments);
    if (!chosen) return std::nullopt;
    if (!chosen->name) chosen->name = given.name;
    return c_function(*chosen);
  };
  return function;
}

void declare_functions(ir::KernelData& kernel, const KernelOptions& options) {
  for (const CFunction& function : options.functions) add_new(kernel.c_functions, c_function(function));
  for (const ReductionOperator& op : options.reductions) {
    add_new(kernel.reduction_operators, reduction_operator(op, {.kernel = kernel, .structs = options.types}));
  }
}

}  // namespace loopwright::frontend
