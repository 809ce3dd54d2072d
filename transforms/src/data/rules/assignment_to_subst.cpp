#include <algorithm>
#include <cstdlib>
#include <map>
#include <unordered_map>

#include "data/catalog.hpp"
#include "data/staging/uses.hpp"
#include "loopwright/analysis/accesses.hpp"
#include "loopwright/analysis/dependencies.hpp"
#include "loopwright/analysis/meaning.hpp"
#include "loopwright/analysis/signature.hpp"
#include "loopwright/analysis/types.hpp"
#include "loopwright/analysis/wrapping.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "shared/each_kernel.hpp"
#include "shared/edits.hpp"
#include "shared/inames.hpp"
#include "shared/known_types.hpp"
#include "shared/refusals.hpp"

namespace loopwright {
namespace transforms {
namespace {

using ir::Expr;

/// Collects like terms in the parts of `expr` that are affine in inames and parameters, so that those cancel.
Expr collect_index_terms(const ir::KernelData& kernel, const Expr& expr) {
  if (expr.is(ir::Kind::load)) return ir::map_operands(expr, ir::simplify_index);
  const auto is_index = [&](const Expr& leaf) { return !kernel.variables.contains(leaf->symbol); };
  if (expr.is(ir::Kind::apply) && ir::to_affine(expr, is_index)) return ir::simplify_index(expr);
  return ir::map_operands(expr, [&](const Expr& operand) { return collect_index_terms(kernel, operand); });
}

/// Whether `expr` has one of the inames anywhere but as a whole subscript.
bool computes_with(const Expr& expr, const Symbols& inames) {
  bool found = expr.is(ir::Kind::name) && contains(inames, expr->symbol);
  ir::for_each_operand(expr, [&](const Expr& operand) {
    found = found || (!(expr.names_element() && operand.is(ir::Kind::name)) && computes_with(operand, inames));
  });
  return found;
}

class Recomputer {
 public:
  Recomputer(ir::KernelData& kernel, const ir::Variable& variable, const AssignmentToSubstOptions& options,
             const Span& call)
      : kernel_(kernel),
        typed_(with_known_types(kernel)),
        variable_(variable),
        options_(options),
        step_{fmt::format("turning '{}' into a rule", variable.name), call},
        within_(StackMatch::parse(options.within)),
        extra_(optional_inames(kernel, options.extra_arguments, call)),
        finder_(element_finder(kernel, variable.name, {}, /*with_targets=*/false)) {}

  void run() {
    within_.require_statements(kernel_, step_.span);
    analysis::add_single_writer_dependencies(kernel_);
    unhide_names(kernel_, within_, finder_);
    const ir::KernelData before = kernel_;
    const std::vector<Use> uses = find_uses(kernel_, within_, finder_);
    if (uses.empty())
      throw impossible(step_, "{}", within_.is_everything() ? "nothing reads it" : "nothing reads it there");
    pair_with_definitions(uses);
    invoke_rules();
    for (const Symbol id : in_order_) kernel_.rules.put(make_rule(kernel_.statements.at(id), rules_.at(id)));
    for (const Use& use : uses) require_inside_free_loops(use);
    prove(before);
    remove_what_is_left();
  }

 private:
  bool assigns(const ir::Statement& statement) const {
    return contains(analysis::variables_written(statement), variable_.name);
  }

  /// Each reader gets the last of the assignments that it waits for.
  void pair_with_definitions(const std::vector<Use>& uses) {
    const analysis::DependencyGraph graph(kernel_);
    const std::vector<std::size_t> writers =
        filtered(graph.sorted(), [&](std::size_t at) { return assigns(kernel_.statements[at]); });
    for (const Use& use : uses) {
      const std::size_t reader = kernel_.statements.position_of(use.statement);
      const std::vector<std::size_t> earlier =
          filtered(writers, [&](std::size_t writer) { return graph.depends_on(reader, writer); });
      if (earlier.empty()) {
        throw impossible(step_, "'{}' reads it without waiting for an assignment to it", use.statement)
            .note(kernel_.statements[reader].span, "it is read here");
      }
      const Symbol definition = kernel_.statements[earlier.back()].name;
      for (const std::size_t other : earlier) {
        if (other == earlier.back() || graph.depends_on(earlier.back(), other)) continue;
        throw impossible(step_, "'{}' may read it from '{}' or from '{}'", use.statement,
                         kernel_.statements[other].name, definition)
            .help("a rule stands for one assignment: write them as one, with a conditional");
      }
      definitions_.emplace(use.statement, definition);
      if (rules_.contains(definition)) continue;
      const Symbol rule = kernel_.fresh_name(variable_.name.str() + "_subst");
      kernel_.rules.put({rule, {}, ir::integer(0)});  // holds the name
      rules_.emplace(definition, rule);
    }
    for (const std::size_t at : writers) {
      if (rules_.contains(kernel_.statements[at].name)) in_order_.push_back(kernel_.statements[at].name);
    }
  }

  /// A reader's subscript in the type of the iname whose place it takes. An affine one never wraps, so each of its
  /// names is converted.
  Expr as_iname(const Expr& subscript, const Place& place) const {
    const DType index = analysis::index_type_of(kernel_);
    if (const std::optional<poly::Affine> affine = ir::to_affine(subscript); affine && affine->is_constant())
      return ir::literal(affine->constant(), index);
    const auto convert = [&](const Expr& part) {
      const Expr meant = place.in_statement_terms(part);
      const bool is_index = !meant.holds(ir::Kind::invoke) && converted(typed_, meant, index).is_same_node(meant);
      return is_index ? part : ir::cast(index, part);
    };
    return ir::to_affine(subscript) ? ir::rewrite(subscript, ir::Kind::name, convert) : convert(subscript);
  }

  void invoke_rules() {
    rewrite_within(kernel_, within_, [&](const Expr& node, const Place& place) {
      std::optional<ir::Exprs> arguments = finder_(node, place);
      const auto definition = definitions_.find(place.statement.name);
      if (!arguments || definition == definitions_.end()) return node;
      const ir::Statement& source = typed_.statements.at(definition->second);
      const ir::Exprs& subscripts = ir::element_of(source.targets[0])->operands;
      const Expr value = source.value ? ir::expand_rules(source.value, typed_.rules) : ir::integer(0);
      for (std::size_t at = 0; at < std::min(subscripts.size(), arguments->size()); ++at) {
        if (computes_with(value, ir::free_names(subscripts[at]))) (*arguments)[at] = as_iname((*arguments)[at], place);
      }
      append(*arguments, map_to_vector(extra_, ir::name));
      return ir::invoke(rules_.at(definition->second), std::move(*arguments)).at(node->span);
    });
    for (const auto& [user, definition] : definitions_) {
      const bool is_final = kernel_.statements.at(definition).dependencies_are_final;
      kernel_.statements.edit(user, [&](ir::Statement& statement) {
        // It now reads what its definition read, and must not come to wait for a later writer of that.
        statement.dependencies_are_final |= is_final;
        statement.moved_by = step_;
      });
    }
  }

  /// Adds a parameter for `subscript`, and solves `parameter = subscript` for one of the definition's inames.
  void add_parameter(const ir::Statement& definition, const Expr& subscript, ir::Rule& rule,
                     poly::Substitution& solved) const {
    const std::optional<poly::Affine> affine = ir::to_affine(subscript);
    if (!affine) throw impossible(step_, "its subscript '{}' is not affine", subscript).note(subscript->span, "here");
    const poly::Affine value = affine->substitute(solved);
    const Symbols unknowns = filtered(definition.loops.inames, [&](Symbol iname) {
      return std::abs(value.coefficient(iname)) == 1 && !value.mentions_in_quotient(iname);
    });
    const auto is_taken = [&](Symbol name) { return kernel_.is_taken(name) || contains(rule.parameters, name); };
    const Symbol parameter = ir::first_free_name(unknowns.empty() ? "index" : unknowns.back().str(), is_taken);
    rule.parameters.push_back(parameter);
    if (unknowns.empty()) return;
    const Symbol iname = unknowns.back();
    const poly::Substitution solution{{iname, iname + (parameter - value) * value.coefficient(iname)}};
    for (auto& [earlier, formula] : solved) formula = formula.substitute(solution);
    solved.insert(*solution.begin());
  }

  ir::Rule make_rule(const ir::Statement& definition, Symbol name) const {
    if (definition.kind != ir::StatementKind::assignment || definition.targets.size() != 1 ||
        !definition.targets[0].is(ir::Kind::load)) {
      throw impossible(step_, "'{}' is no plain assignment to it alone", definition.name)
          .note(definition.span, "it is written here");
    }
    ir::Rule rule{.name = name, .span = definition.span};
    poly::Substitution solved;
    for (const Expr& subscript : definition.targets[0]->operands) add_parameter(definition, subscript, rule, solved);
    for (const Symbol iname : extra_) add_parameter(definition, ir::name(iname), rule, solved);
    ir::Substitution values;
    for (const auto& [iname, value] : solved) values.emplace(iname, ir::to_expr(value));
    rule.body = ir::substitute(expose(definition.value, values), values);
    if (!all_of(solved, [](const auto& entry) { return static_cast<bool>(entry.second.as_symbol()); })) {
      rule.body = collect_index_terms(kernel_, rule.body);
    }
    const Symbols unsolved = common(free_inames_of(rule), ir::free_names(definition.targets[0]));
    if (!unsolved.empty()) {
      throw impossible(step_, "the subscripts of '{}' do not tell the value of {}", definition.targets[0],
                       quote_each(unsolved))
          .note(definition.span, "it is written here");
    }
    rule.body = as_stored(rule.body, typed_.statements.at(definition.name).value);
    return rule;
  }

  /// Converts `body` if storing `value` to the variable made it something else than it would be in the place of a read.
  Expr as_stored(const Expr& body, const Expr& value) const {
    const DType dtype = typed_.variables.at(variable_.name).dtype;
    if (!dtype) return body;
    // An affine subscript never wraps. The conversion keeps the value from becoming part of one.
    const Expr plain = ir::expand_rules(value, typed_.rules);
    if (analysis::wraps(dtype) && plain.is(ir::Kind::apply) && ir::to_affine(plain) &&
        analysis::types_of(typed_, plain)[0] == dtype)
      return ir::cast(dtype, body);
    return converted(typed_, value, dtype).is_same_node(value) ? body : ir::cast(dtype, body);
  }

  /// Expands the rules that mention one of the names in `values`, so that a substitution reaches it.
  Expr expose(const Expr& expr, const ir::Substitution& values) const {
    return ir::rewrite(expr, [&](const Expr& node) {
      if (!node.is(ir::Kind::invoke)) return node;
      const Symbols inames = free_inames_of(kernel_.rules.at(node->symbol));
      return any_of(inames, [&](Symbol name) { return values.contains(name); }) ? ir::expand_rules(node, kernel_.rules)
                                                                                : node;
    });
  }

  Symbols free_inames_of(const ir::Rule& rule) const {
    ir::Substitution zeros;
    for (const Symbol parameter : rule.parameters) zeros.emplace(parameter, ir::integer(0));
    return filtered(ir::free_names(ir::expand_rules(ir::substitute(rule.body, zeros), kernel_.rules)),
                    [&](Symbol name) { return kernel_.inames.contains(name); });
  }

  void require_inside_free_loops(const Use& use) const {
    Symbols needed = free_inames_of(kernel_.rules.at(rules_.at(definitions_.at(use.statement))));
    add_each_unique(needed, extra_);
    if (const Symbols outside = without(needed, use.inames); !outside.empty()) {
      throw impossible(step_, "its value depends on {}, and '{}' reads it outside", quote_each(outside), use.statement)
          .note(kernel_.statements.at(use.statement).span, "it is read here");
    }
  }

  /// A definition that reads an earlier one is judged by what it reads in the end.
  void prove(const ir::KernelData& written) const {
    std::map<Symbol, std::map<Symbol, analysis::Definition>> batches;  // by that definition, if it is such a one
    for (const auto& [user, definition] : definitions_) {
      Symbols inames = free_inames_of(kernel_.rules.at(rules_.at(definition)));
      append(inames, without(common(extra_, written.statements.at(definition).loops.inames),
                             ir::free_names(written.statements.at(definition).targets[0])));
      batches[definitions_.contains(definition) ? definition : Symbol()][user] = {definition, inames};
    }
    for (const auto& [chained, batch] : batches) {
      ir::KernelData judged = written;
      if (chained) judged.statements.put(ir::expand_rules(kernel_.statements.at(chained), kernel_.rules));
      analysis::require_recomputable(judged, variable_.name, batch, step_);
    }
  }

  void remove_what_is_left() {
    if (variable_.is_argument() && options_.force_retain_argument) return;
    Symbols writers;
    Symbols inames;
    for (const ir::Statement& statement : kernel_.statements) {
      if (contains(analysis::variables_read(kernel_, statement), variable_.name)) return;
      if (!assigns(statement)) continue;
      if (statement.targets.size() > 1) return;
      writers.push_back(statement.name);
      add_each_unique(inames, statement.loops.inames);
    }
    analysis::remove_statements(kernel_, writers);
    kernel_.variables.erase(variable_.name);
    remove_idle_inames(kernel_, inames);
    remove_unused_rules(kernel_, filtered(kernel_.rules.names(), [&](Symbol rule) {
                          return contains(analysis::variables_read(kernel_, {.value = kernel_.rules.at(rule).body}),
                                          variable_.name);
                        }));
  }

  ir::KernelData& kernel_;
  const ir::KernelData typed_;
  const ir::Variable variable_;
  const AssignmentToSubstOptions& options_;
  const ir::Step step_;
  const StackMatch within_;
  const Symbols extra_;
  const UseFinder finder_;
  std::map<Symbol, Symbol> definitions_;      ///< of each user
  std::unordered_map<Symbol, Symbol> rules_;  ///< of each definition
  Symbols in_order_;                          ///< the definitions, each after those that it reads
};

}  // namespace

script::Functions describe_assignment_to_subst() {
  using namespace script;
  using Options = AssignmentToSubstOptions;
  return {describe<&assignment_to_subst>(
      "assignment_to_subst", "Computes a variable where it is read, by the rule `t_subst`, instead of storing it.",
      Positional{"lhs_name", "the variable, which goes with its assignments once no one reads it"},
      Keyword{"extra_arguments", &Options::extra_arguments, "inames that become parameters of the rule too"},
      Keyword{"within", &Options::within, "the statements and rules that compute it anew"},
      Keyword{"force_retain_argument", &Options::force_retain_argument, "an argument stays, and is still assigned"},
      Example{"{[i, j]: 0<=i, j<8}", "<> t[i] = 2*a[i]\nout[j] = t[7 - j]", R"(assignment_to_subst("t"))"})};
}

}  // namespace transforms

Kernel assignment_to_subst(const Kernel& kernel, const Text& lhs_name, const AssignmentToSubstOptions& options,
                           const CallSite& call) {
  return transforms::edit_owner(kernel, call, {lhs_name.symbol()}, [&](ir::KernelData& owner) {
    transforms::Recomputer(owner, transforms::require_array(owner, lhs_name, call), options, call).run();
  });
}

}  // namespace loopwright
