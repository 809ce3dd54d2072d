#include "loopwright/analysis/callees.hpp"

#include <unordered_set>

#include "loopwright/analysis/accesses.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/poly/bounds.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::analysis {
namespace {

using ir::Expr;

void require_count(const Expr& call, const ir::KernelData& callee, const Symbols& wanted, std::size_t given,
                   std::string_view what) {
  if (wanted.size() == given) return;
  throw error(call->span, "the {} of '{}' are ({}), but this call has {}", what, call->symbol, join(wanted), given)
      .note(callee.span, "the function is made here")
      .help(
          "its arguments are what it reads and its results what it writes; an array that is both stands on both sides");
}

bool is_same_part(const ir::Statement& call, const Expr& one, const Expr& other) {
  const View left = view_of(call, one), right = view_of(call, other);
  ir::Exprs subscripts;
  while (subscripts.size() < left.inames.size())
    subscripts.push_back(ir::name(Symbol(fmt::format("#{}", subscripts.size()))));
  return left.lengths == right.lengths && left.at(subscripts) == right.at(subscripts);
}

}  // namespace

Interface interface_of(const ir::KernelData& callee) {
  std::unordered_set<Symbol> read, written;
  for (const ir::Statement& statement : callee.statements) {
    for (const Symbol name : variables_read(callee, statement)) read.insert(name);
    for (const Symbol name : variables_written(statement)) written.insert(name);
  }
  Interface interface;
  for (const ir::Variable& variable : callee.variables) {
    if (variable.is_temporary()) continue;
    const bool is_output = variable.is_output.value_or(written.contains(variable.name));
    if (variable.is_input.value_or(read.contains(variable.name) || !is_output))
      interface.inputs.push_back(variable.name);
    if (is_output) interface.outputs.push_back(variable.name);
  }
  return interface;
}

const ir::KernelData* callee_of(const ir::KernelData& kernel, const ir::Statement& statement) {
  const ir::Callee* callee =
      statement.value.is(ir::Kind::call) ? kernel.callees.find(statement.value->symbol) : nullptr;
  return callee != nullptr ? callee->kernel.get() : nullptr;
}

std::vector<Passed> passed_by(const ir::Statement& call, const ir::KernelData& callee) {
  const Interface interface = interface_of(callee);
  require_count(call.value, callee, interface.inputs, call.value->operands.size(), "arguments");
  require_count(call.value, callee, interface.outputs, call.targets.size(), "results");
  std::vector<Passed> all;
  std::size_t operands = 0, assignees = 0;
  for (const ir::Variable& parameter : callee.variables) {
    Passed passed{&parameter};
    if (contains(interface.inputs, parameter.name)) passed.operand = call.value[operands++];
    if (contains(interface.outputs, parameter.name)) passed.assignee = call.targets[assignees++];
    if (passed.operand && passed.assignee && !is_same_part(call, passed.operand, passed.assignee)) {
      throw error(passed.assignee->span, "'{}' updates '{}' in place, but this call reads '{}' and assigns '{}'",
                  callee.name, parameter.name, passed.operand, passed.assignee)
          .help("give the same elements on both sides");
    }
    if (passed.given()) {
      all.push_back(std::move(passed));
    } else if (parameter.is_argument()) {
      throw error(parameter.span, "'{}' is neither an input nor an output of '{}'", parameter.name, callee.name);
    }
  }
  return all;
}

Expr View::at(const ir::Exprs& subscripts) const {
  ir::Substitution values;
  for (std::size_t axis = 0; axis < inames.size(); ++axis)
    values.emplace(inames[axis], ir::to_expr(first[axis]) + subscripts[axis]);
  const Expr reached = ir::substitute(element, values);
  return reached.is(ir::Kind::load)
             ? ir::map_operands(reached, [](const Expr& subscript) { return ir::simplify_index(subscript); })
             : reached;
}

View view_of(const ir::Statement& call, const Expr& given) {
  if (!given.is(ir::Kind::sub_array)) return {given};
  View view{given[0], given->loops->inames};
  const poly::Set points = call.loops.domain & given->loops->domain;
  if (points.is_empty()) {
    view.first = view.lengths = std::vector<poly::Affine>(view.inames.size());
    return view;
  }
  const Symbols outside = without(points.symbols(), view.inames);
  poly::Set box = points.project_out(view.inames);
  for (const Symbol iname : view.inames) {
    const std::optional<poly::Affine> first = poly::minimum(points, iname, outside),
                                      last = poly::maximum(points, iname, outside);
    if (!first || !last) break;
    view.first.push_back(*first);
    view.lengths.push_back(*last - *first + 1);
    box = box & poly::below(poly::Affine(iname) - *first, view.lengths.back());
  }
  if (view.first.size() == view.inames.size() && points.includes(box)) return view;
  throw error(given->span, "the inames {} of this part of '{}' do not run over a plain box", quote_each(view.inames),
              ir::element_of(given)->symbol)
      .help("give each one lower and one upper bound, and put any stride into the subscript");
}

}  // namespace loopwright::analysis
