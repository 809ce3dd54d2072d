// Every call gets a copy of its callee's statements, which thereby take on the types and strides of what it passes.

#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "common/limits.hpp"
#include "loopwright/analysis/context_types.hpp"
#include "loopwright/analysis/types.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/ir/reindex.hpp"
#include "loopwright/lower/rewrites.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "simplify/calls/call_binding.hpp"
#include "simplify/calls/transplant.hpp"

namespace loopwright::lower {
namespace {

using ir::Expr;
using ir::Kind;
using ir::Statement;

/// Whether it reads no memory and calls nothing, so that it may be evaluated at each use.
bool is_arithmetic(const Expr& expr) {
  bool is_plain = true;
  ir::visit(expr, [&](const Expr& node) {
    is_plain &= node.is(Kind::name) || node.is(Kind::literal) || node.is(Kind::apply) || node.is(Kind::cast);
  });
  return is_plain;
}

bool bounds_a_loop(const ir::KernelData& callee, Symbol name) {
  bool found = false;
  for (const Statement& statement : callee.statements) {
    ir::for_each_nest(callee, statement, [&](const ir::Loops& nest) { found |= nest.domain.mentions(name); });
  }
  return found;
}

class Inliner {
 public:
  Inliner(ir::KernelData& kernel, Symbol only) : kernel_(kernel), before_(kernel), only_(only), names_(kernel) {}

  void run() {
    kernel_.statements = {};
    for (const Statement& statement : before_.statements) add(statement);
    extend_no_sync();
    keep_swept_inames();
  }

 private:
  void add(const Statement& statement) {
    const ir::KernelData* callee = analysis::callee_of(kernel_, statement);
    if (callee == nullptr || (only_ && callee->name != only_)) return kernel_.statements.put(statement);
    if (contains(open_calls_, callee->name))
      throw error(statement.span, "the function '{}' calls itself", callee->name);
    open_calls_.push_back(callee->name);
    const std::size_t first = kernel_.statements.size();
    for (const Statement& inlined : statements_for(statement, *callee)) add(inlined);
    open_calls_.pop_back();

    // The call's id lives on, for the statements that wait for it.
    Statement done{.name = statement.name,
                   .kind = ir::StatementKind::nop,
                   .loops = statement.loops,
                   .dependencies = statement.dependencies,
                   .dependencies_are_final = true,
                   .groups = statement.groups,
                   .conflicts = statement.conflicts,
                   .priority = statement.priority,
                   .span = statement.span};
    Symbols& body = bodies_[statement.name];
    for (std::size_t at = first; at < kernel_.statements.size(); ++at) body.push_back(kernel_.statements[at].name);
    append(done.dependencies, body);
    kernel_.statements.put(std::move(done));
  }

  std::vector<Statement> statements_for(const Statement& call, const ir::KernelData& callee) {
    CallBinding binding{call, callee};
    std::vector<Statement> evaluations;
    for (const analysis::Passed& passed : analysis::passed_by(call, callee)) {
      const bool is_sub_array = passed.given().is(Kind::sub_array);
      if (is_sub_array) swept_.push_back(call.loops.around(*passed.given()->loops));
      if (passed.parameter->role == ir::Role::value_argument ||
          (passed.parameter->axes.empty() && !passed.assignee && !is_sub_array)) {
        bind_value(binding, passed, evaluations);
      } else {
        bind_view(binding, passed);
      }
    }
    for (const ir::Iname& iname : callee.inames) binding.locals[iname.name] = names_.local(callee, iname.name);
    for (const ir::Variable& variable : callee.variables) {
      if (variable.is_temporary()) binding.locals[variable.name] = names_.local(callee, variable.name);
    }
    std::vector<Statement> body = transplant(kernel_, binding, names_, std::move(evaluations));
    check_views(kernel_, binding);
    inherit_assumptions(kernel_, binding);
    return body;
  }

  void bind_view(CallBinding& binding, const analysis::Passed& passed) {
    const ir::Variable& parameter = *passed.parameter;
    const analysis::View& view = binding.views[parameter.name] = analysis::view_of(binding.call, passed.given());
    if (!ir::element_of(view.element).is(Kind::load)) {
      throw error(passed.given()->span, "'{}' takes the array '{}' here, but is given '{}'", binding.callee.name,
                  parameter.name, passed.given())
          .help("pass a sub-array, as in [i]: a[i], or an array whose shape is declared");
    }
    if (!parameter.dtype || !view.element.is(Kind::load)) return;
    const Symbol array = view.element->symbol;
    if (const DType dtype = type_of(array); dtype && dtype != parameter.dtype) {
      throw error(passed.given()->span, "'{}' takes '{}' as {}, but '{}' is {}", binding.callee.name, parameter.name,
                  parameter.dtype, array, dtype)
          .note(parameter.span, "it is declared here");
    }
    kernel_.variables.edit(array, [&](ir::Variable& variable) { variable.dtype = parameter.dtype; });
  }

  DType type_of(Symbol variable) {
    if (const DType declared = kernel_.variables.at(variable).dtype) return declared;
    if (!typed_) analysis::infer_types(typed_.emplace(before_), false);
    const ir::Variable* inferred = typed_->variables.find(variable);
    return inferred != nullptr ? inferred->dtype : DType();
  }

  /// A value that is read from memory is read once, before the callee can change it.
  void bind_value(CallBinding& binding, const analysis::Passed& passed, std::vector<Statement>& evaluations) {
    const ir::Variable& parameter = *passed.parameter;
    Expr value = passed.given();
    if (passed.assignee || (value.is(Kind::sub_array) && !value->loops->inames.empty())) {
      throw error(value->span, "'{}' takes '{}' by value, but is given a part of '{}'", binding.callee.name,
                  parameter.name, ir::element_of(value)->symbol);
    }
    if (value.is(Kind::sub_array)) value = value[0];
    const bool is_bound = bounds_a_loop(binding.callee, parameter.name);
    const DType given = analysis::types_of(kernel_, value).at(0);
    if (is_bound && given && !given.is_integer()) {
      throw error(value->span, "'{}' bounds a loop by '{}', but is given the {} '{}'", binding.callee.name,
                  parameter.name, given, value);
    }
    if (is_arithmetic(value) && (!is_bound || ir::to_affine(value))) {
      // Only the conversions to int32 and int64 are affine, as a bound must be.
      const bool can_convert = !is_bound || parameter.dtype == DType::int32() || parameter.dtype == DType::int64();
      binding.values[parameter.name] =
          parameter.dtype && can_convert ? converted(value, given, parameter.dtype) : value;
      return;
    }
    const Symbol temporary = names_.local(binding.callee, parameter.name);
    kernel_.variables.put({.name = temporary, .dtype = parameter.dtype, .span = value->span});
    binding.values[parameter.name] = ir::name(temporary);
    evaluations.push_back({.name = names_.id(binding.callee, parameter.name),
                           .targets = {ir::load(temporary).at(value->span)},
                           .value = value,
                           .span = value->span});
  }

  Expr converted(const Expr& value, DType given, DType wanted) const {
    if (given == wanted && !analysis::depends_on_context(kernel_, value)) return value;
    const bool is_whole_literal = given == wanted && value.as_integer();
    return (is_whole_literal ? ir::literal(value->value, wanted) : ir::cast(wanted, value)).at(value->span);
  }

  /// What was said of a call holds for each statement that it has become.
  void extend_no_sync() {
    const auto names_a_call = [&](const ir::NoSync& entry) { return bodies_.contains(entry.statement); };
    for (const Statement& statement : ir::Table(kernel_.statements)) {
      if (!any_of(statement.no_sync, names_a_call)) continue;
      kernel_.statements.edit(statement.name, [&](Statement& edited) {
        for (const ir::NoSync& entry : filtered(statement.no_sync, names_a_call)) {
          for (const Symbol id : bodies_.at(entry.statement)) edited.no_sync.push_back({id, entry.scope});
        }
      });
    }
  }

  void keep_swept_inames() {
    std::unordered_set<Symbol> declared;
    const auto declare = [&](const ir::Loops& nest) { declared.insert(nest.inames.begin(), nest.inames.end()); };
    for (const Statement& statement : kernel_.statements) ir::for_each_nest(kernel_, statement, declare);
    for (const ir::Loops& nest : kernel_.idle_loops) declare(nest);
    for (const ir::Loops& nest : swept_) {
      const Symbols idle = filtered(nest.inames, [&](Symbol iname) { return !declared.contains(iname); });
      if (idle.empty()) continue;
      declare(kernel_.idle_loops.emplace_back(
          ir::Loops::as_written(idle, nest.domain.project_out(without(nest.inames, idle)))));
    }
  }

  ir::KernelData& kernel_;
  const ir::KernelData before_;
  Symbol only_;
  InlinedNames names_;
  std::optional<ir::KernelData> typed_;
  Symbols open_calls_;
  std::unordered_map<Symbol, Symbols> bodies_;  ///< for the id of each call, the statements that it has become
  std::vector<ir::Loops> swept_;
};

void require_whole_statements(const ir::KernelData& kernel, Symbol only) {
  const auto refuse_calls = [&](const Expr& expr) {
    ir::visit(expr, [&](const Expr& node) {
      if (!node.is(Kind::call) || !kernel.callees.contains(node->symbol) || (only && node->symbol != only)) return;
      throw error(node->span, "a call of '{}' must be the whole right-hand side of a statement", node->symbol)
          .help("assign its result to a temporary first");
    });
  };
  for (const Statement& statement : kernel.statements) ir::for_each_expression(statement, refuse_calls);
  for (const ir::Rule& rule : kernel.rules) refuse_calls(rule.body);
}

}  // namespace

void inline_calls(ir::KernelData& kernel, Symbol only) {
  if (kernel.callees.empty()) return;
  limit_inlining(kernel);
  Inliner(kernel, only).run();
  require_whole_statements(kernel, only);
  if (!only) kernel.callees = {};
}

}  // namespace loopwright::lower
