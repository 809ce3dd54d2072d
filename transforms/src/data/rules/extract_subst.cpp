#include <optional>
#include <unordered_set>

#include "data/catalog.hpp"
#include "loopwright/frontend/parse.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "match/within.hpp"
#include "shared/each_kernel.hpp"
#include "shared/refusals.hpp"

namespace loopwright {
namespace transforms {
namespace {

using ir::Expr;
using ir::Kind;

bool commutes(const Expr& expr) { return expr.is(ir::Op::add) || expr.is(ir::Op::multiply); }

bool is_same_operation(const Expr& pattern, const Expr& expr) {
  if (pattern->kind != expr->kind || pattern->op != expr->op || pattern->symbol != expr->symbol) return false;
  if (pattern->operands.size() != expr->operands.size() || (pattern->tag && pattern->tag != expr->tag)) return false;
  if (pattern->loops) return pattern->loops->inames == expr->loops->inames;
  return pattern->operands.empty() ? pattern == expr || pattern.is(Kind::load) : pattern->dtype == expr->dtype;
}

/// Matches a pattern against one expression.
class Unifier {
 public:
  Unifier(const Symbols& parameters, const Place& place) : parameters_(parameters), place_(place) {}

  /// The pattern as it occurs, with the loops and `staged` wrappers that it has there; null if it does not.
  Expr unify(const Expr& pattern, const Expr& expr) {
    if (pattern.is(Kind::name) && contains(parameters_, pattern->symbol)) return bind(pattern, expr);
    if (expr.is(Kind::staged)) {
      ir::Exprs operands = expr->operands;
      operands[0] = unify(pattern, expr[0]);
      return operands[0] ? ir::with_operands(expr, std::move(operands)) : Expr();
    }
    if (is_same_index(pattern, expr)) return pattern;
    if (!is_same_operation(pattern, expr) || is_hidden(pattern)) return {};
    if (expr->loops) append(bound_inside_, expr->loops->inames);
    const ir::Substitution before = arguments_;
    Expr found = unify_operands(pattern, expr->operands);
    if (!found && commutes(pattern)) {
      arguments_ = before;
      found = unify_operands(pattern, {expr[1], expr[0]});
    }
    return found && expr->loops ? ir::with_loops(found, *expr->loops) : found;
  }

  ir::Exprs arguments() const {
    return map_to_vector(parameters_, [&](Symbol parameter) { return arguments_.at(parameter); });
  }

 private:
  /// The parameter of a rule around the expression is not the iname or size that the pattern means.
  bool is_hidden(const Expr& pattern) const {
    return pattern.is(Kind::name) && place_.arguments.contains(pattern->symbol);
  }

  /// Steps reorder the terms of the subscripts that they rewrite.
  bool is_same_index(const Expr& pattern, const Expr& expr) const {
    if (pattern.holds(Kind::cast) || expr.holds(Kind::cast)) return false;
    const auto is_iname = [&](const Expr& leaf) {
      return leaf.is(Kind::name) && contains(place_.loops.inames, leaf->symbol) && !is_hidden(leaf);
    };
    const std::optional<poly::Affine> wanted = ir::to_affine(pattern, is_iname);
    if (!wanted || wanted->terms().size() < 2 || !common(wanted->symbols(), parameters_).empty()) return false;
    return ir::to_affine(expr, is_iname) == wanted;
  }

  Expr bind(const Expr& parameter, const Expr& expr) {
    if (!bound_inside_.empty() && !common(ir::free_names(expr), bound_inside_).empty()) return {};
    return arguments_.try_emplace(parameter->symbol, expr).first->second == expr ? parameter : Expr();
  }

  Expr unify_operands(const Expr& pattern, const ir::Exprs& operands) {
    std::size_t at = 0;
    bool matches = true;
    const Expr found = ir::map_operands(pattern, [&](const Expr& part) {
      const Expr operand = matches ? unify(part, operands[at++]) : Expr();
      matches = static_cast<bool>(operand);
      return matches ? operand : part;
    });
    return matches ? found : Expr();
  }

  const Symbols& parameters_;
  const Place& place_;
  ir::Substitution arguments_;
  Symbols bound_inside_;  ///< by the pattern's reductions; an argument cannot take them outside
};

/// The elements that cannot become invocations, because a callee or a stage's wrapper needs them as they are.
std::unordered_set<Expr> wrapped_elements(const ir::KernelData& kernel) {
  std::unordered_set<Expr> wrapped;
  const auto note = [&](const Expr& node) {
    if (node.is(Kind::sub_array) || node.is(Kind::staged)) wrapped.insert(node[0]);
  };
  for (const ir::Statement& statement : kernel.statements) ir::visit(statement, note);
  for (const ir::Rule& rule : kernel.rules) ir::visit(rule.body, note);
  return wrapped;
}

Expr parse_pattern(const ir::KernelData& kernel, const Text& text, const Symbols& parameters, const Span& call) {
  if (text.empty()) throw error(call, "extract_subst needs a template");
  Expr pattern = frontend::parse_expression(kernel, text, parameters);
  if (const Symbols missing = without(parameters, ir::free_names(pattern)); !missing.empty()) {
    throw error(call, "the template '{}' does not mention {}", text, quote_each(missing));
  }
  if (pattern.is(Kind::name) && !parameters.empty()) {
    throw error(call, "the template '{}' is a parameter, so it would match everything", text);
  }
  return pattern;
}

}  // namespace

script::Functions describe_extract_subst() {
  using namespace script;
  using Options = ExtractSubstOptions;
  return {describe<&extract_subst>(
      "extract_subst", "Makes a rule of an expression, and invokes it wherever the expression occurs.",
      Positional{"subst_name", "the new rule"}, Positional{"template", "the expression to look for"},
      Keyword{"parameters", &Options::parameters, "the names in the template that stand for any expression"},
      Keyword{"within", &Options::within, "the statements and rules to look in"},
      Example{"{[i]: 0<=i<n}", "out[i] = a[i + 1]*b[i + 1] - a[i]*b[i]",
              R"(extract_subst("flux", "a[p]*b[p]", "p"))"})};
}

}  // namespace transforms

Kernel extract_subst(const Kernel& kernel, const Text& subst_name, const Text& pattern,
                     const ExtractSubstOptions& options, const CallSite& call) {
  using namespace transforms;
  return edit_entry(kernel, call, [&](ir::KernelData& data) {
    ir::Rule rule{.name = require_free_name(data, subst_name, call), .span = call};
    add_each_unique(rule.parameters, options.parameters.symbols());
    const Expr wanted = parse_pattern(data, pattern, rule.parameters, call);
    const StackMatch within = StackMatch::parse(options.within);
    within.require_statements(data, call);

    const std::unordered_set<Expr> wrapped = wrapped_elements(data);
    rewrite_within(data, within, [&](const Expr& node, const Place& place) {
      if (place.is_target || place.statement.kind == ir::StatementKind::c_text || wrapped.contains(node)) return node;
      Unifier unifier(rule.parameters, place);
      const Expr body = unifier.unify(wanted, node);
      if (!body || (rule.body && rule.body != body)) return node;
      rule.body = body;
      return ir::invoke(rule.name, unifier.arguments()).at(node->span);
    });
    if (!rule.body) {
      throw error(call, "the template '{}' occurs nowhere{}", pattern,
                  within.is_everything() ? "" : fmt::format(" within '{}'", within))
          .help("it must be a whole subexpression: `a*b*c` holds `a*b`, but not `b*c`");
    }
    data.rules.put(std::move(rule));
  });
}

}  // namespace loopwright
