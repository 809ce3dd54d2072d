// Looks up the names of a whole kernel, and completes its arguments.

#include "creation/draft.hpp"
#include "creation/resolver.hpp"
#include "creation/sorting.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::frontend {
namespace {

using ir::Expr;
using ir::Kind;

constexpr std::string_view all_the_rest = "...";

void declare_value(ir::KernelData& kernel, Symbol name, const Span& span) {
  if (!kernel.is_taken(name)) kernel.variables.put({.name = name, .role = ir::Role::value_argument, .span = span});
}

void declare_values(ir::KernelData& kernel, const Expr& expr, const Symbols& parameters) {
  ir::visit(expr, [&](const Expr& node) {
    if (node.is(Kind::name) && !contains(parameters, node->symbol)) declare_value(kernel, node->symbol, node->span);
  });
}

void declare_bounds(Draft& draft) {
  for (const auto& [name, span] : draft.domains.parameters()) {
    declare_value(draft.kernel, name, span);
    const ir::Variable* bound = draft.kernel.variables.find(name);
    if (bound == nullptr || bound->role == ir::Role::array_argument || !bound->axes.empty()) {
      throw error(span, "'{}' bounds a loop, so it must be an argument passed by value or a scalar temporary", name)
          .help("assign the bound to a temporary, declared with '<>'");
    }
    if (bound->dtype && !bound->dtype.is_integer()) {
      throw error(span, "'{}' bounds a loop, so it must be an integer, not {}", name, bound->dtype)
          .note(bound->span, "it is declared here");
    }
  }
}

/// The loops that a statement is in, whatever its value turns out to mention.
Symbols evident_loops(const Draft& draft, const DraftStatement& drafted) {
  Symbols inames = Names(drafted.options.inames).symbols();
  for (const Symbols& block : drafted.blocks) append(inames, block);
  for (const Expr& target : drafted.statement.targets) append(inames, ir::free_names(target));
  return filtered(std::move(inames), [&](Symbol name) { return draft.domains.has(name); });
}

void check_target(const ir::KernelData& kernel, const ir::Statement& statement, const Expr& target) {
  const Symbol name = ir::element_of(target)->symbol;
  const ir::Variable& variable = kernel.variables.at(name);
  if (variable.role == ir::Role::value_argument || variable.is_read_only) {
    throw error(target->span, "cannot assign to '{}', which is {}", name,
                variable.is_read_only ? "read-only" : "passed by value")
        .note(variable.span, "it is declared here");
  }
  if (target.is(Kind::sub_array) && !statement.value.is(Kind::call)) {
    throw error(target->span, "only a call can assign to a part of '{}' at once", name)
        .help("leave out the sweep: a statement runs for each value of the inames that it mentions");
  }
}

void check_atomic(ir::KernelData& kernel, const DraftStatement& drafted) {
  const ir::Statement& statement = drafted.statement;
  if (drafted.options.atomicity == ir::Atomicity::none) return;
  if (statement.kind != ir::StatementKind::assignment || statement.targets.size() != 1 ||
      statement.targets[0].is(Kind::sub_array)) {
    throw error(statement.span, "only an assignment to one element can be atomic");
  }
  const Symbol written = ir::element_of(statement.targets[0])->symbol;
  const Text& named = drafted.options.atomic_variable;
  if (named && named.symbol() != written) {
    throw error(named.span(), "the statement writes '{}', so it cannot be atomic on '{}'", written, named);
  }
  kernel.variables.edit(written, [](ir::Variable& variable) { variable.for_atomic = true; });
}

void resolve_statement(Draft& draft, DraftStatement& drafted, Resolver resolver) {
  ir::Statement& statement = drafted.statement;
  resolver.open_loops = evident_loops(draft, drafted);
  const bool is_c_text = statement.kind == ir::StatementKind::c_text;
  for (Expr& predicate : statement.predicates) predicate = resolver.value(predicate);
  if (statement.value) statement.value = resolver.results(statement.value, statement.targets.size());
  for (ir::Binding& binding : statement.bindings) binding.value = resolver.value(binding.value);
  for (Expr& read : statement.reads) read = resolver.value_or_array(read);
  for (Expr& target : statement.targets) {
    target = is_c_text ? resolver.value_or_array(target) : resolver.argument(target);
    check_target(draft.kernel, statement, target);
  }
  check_atomic(draft.kernel, drafted);
  ir::for_each_expression(statement, [&](const Expr& expr) { declare_values(draft.kernel, expr, {}); });
}

void resolve_rules(Draft& draft, Resolver resolver) {
  ir::Table<ir::Rule>& rules = draft.kernel.rules;
  for (ir::Rule rule : ir::Table(rules)) {
    resolver.parameters = rule.parameters;
    rule.body = resolver.value(rule.body);
    declare_values(draft.kernel, rule.body, rule.parameters);
    rules.put(std::move(rule));
  }
  const Sorted sorted = sort_by_needs(rules.size(), [&](std::size_t at) {
    std::vector<std::size_t> invoked;
    ir::visit(rules[at].body, [&](const Expr& node) {
      if (node.is(Kind::invoke)) invoked.push_back(rules.position_of(node->symbol));
    });
    return invoked;
  });
  const auto name_at = [&](std::size_t at) { return rules[at].name; };
  if (!sorted.cycle.empty()) {
    const ir::Rule& rule = rules[sorted.cycle[0]];
    throw error(rule.span, "the rule '{}' invokes itself: {} -> {}", rule.name,
                join(map_to_vector(sorted.cycle, name_at), " -> "), rule.name)
        .help("write a recurrence as a loop over an array");
  }
  draft.rule_order = map_to_vector(sorted.order, name_at);
}

Expr resolve_layout_part(ir::KernelData& kernel, const Resolver& resolver, const Expr& syntax, Symbol array) {
  if (!syntax) return {};
  Expr part = resolver.value(syntax);
  declare_values(kernel, part, {});
  ir::visit(part, [&](const Expr& node) {
    const bool is_arithmetic = node.is(Kind::apply) && !node.is(ir::Op::divide);
    if (is_arithmetic || node.as_integer() || (node.is(Kind::name) && kernel.is_size(node->symbol))) return;
    throw error(node->span, "the layout of '{}' cannot depend on '{}'", array, node)
        .help("shapes, strides and offsets are integer arithmetic on arguments passed by value; '//' divides");
  });
  return part;
}

void resolve_layouts(ir::KernelData& kernel, const Resolver& resolver) {
  for (ir::Variable variable : ir::Table(kernel.variables)) {
    if (variable.axes.empty() && !variable.offset) continue;
    variable.offset = resolve_layout_part(kernel, resolver, variable.offset, variable.name);
    for (ir::Axis& axis : variable.axes) {
      for (Expr* part : {&axis.extent, &axis.base, &axis.stride})
        *part = resolve_layout_part(kernel, resolver, *part, variable.name);
      if (axis.extent.as_integer().value_or(0) < 0)
        throw error(variable.span, "'{}' has a negative length", variable.name);
    }
    kernel.variables.put(std::move(variable));
  }
}

ir::Table<ir::Variable> listed_arguments(Draft& draft) {
  ir::Table<ir::Variable> listed;
  for (const Declaration& declaration : draft.options.kernel_data) {
    if (declaration.kind == Declaration::Kind::temporary) continue;
    for (const Text& name : declaration.names) {
      if (name.view() == all_the_rest || draft.fixed_parameters.contains(name.symbol())) continue;
      declare_value(draft.kernel, require_identifier(name, "an argument"), name.span());
      const ir::Variable* argument = draft.kernel.variables.find(name.symbol());
      if (argument == nullptr || argument->is_temporary()) throw error(name.span(), "'{}' is not an argument", name);
      if (listed.contains(argument->name)) throw error(name.span(), "the argument '{}' is listed twice", name);
      ir::Variable typed = *argument;
      if (declaration.dtype) typed.dtype = declaration.dtype;  // an entry whose kind is inferred may still have one
      listed.put(std::move(typed));
    }
  }
  return listed;
}

/// Those that `kernel_data` lists, then the others by name, then the temporaries. Without "...", the others may only be
/// the domains' parameters, which loopy's users leave out when they mean to fix them.
void order_variables(Draft& draft) {
  ir::Table<ir::Variable> ordered = listed_arguments(draft);
  const ir::Table<ir::Variable>& variables = draft.kernel.variables;
  Symbols rest = filtered(variables.names(),
                          [&](Symbol name) { return variables.at(name).is_argument() && !ordered.contains(name); });
  std::ranges::sort(rest);
  const auto adds_the_rest = [](const Declaration& entry) { return contains(entry.names.symbols(), all_the_rest); };
  Symbols unlisted = any_of(draft.options.kernel_data, adds_the_rest) ? Symbols() : rest;
  for (const auto& [bound, span] : draft.domains.parameters()) std::erase(unlisted, bound);
  if (!unlisted.empty()) {
    throw unknown_name(variables.at(unlisted[0]).span, "argument", unlisted[0].str(), ordered.names())
        .note({}, "with \"...\" among the kernel's data, the arguments that it does not list are inferred");
  }
  for (const Symbol name : rest) ordered.put(variables.at(name));
  for (const ir::Variable& variable : variables) {
    if (variable.is_temporary()) ordered.put(variable);
  }
  draft.kernel.variables = std::move(ordered);
}

}  // namespace

void resolve_names(Draft& draft) {
  draft.kernel.inames = draft.domains.inames();
  declare_bounds(draft);
  const Resolver resolver{.kernel = draft.kernel, .structs = draft.structs, .constants = draft.fixed_parameters};
  resolve_rules(draft, resolver);
  for (DraftStatement& drafted : draft.statements) resolve_statement(draft, drafted, resolver);
  resolve_layouts(draft.kernel, resolver);
  order_variables(draft);
}

}  // namespace loopwright::frontend
