#include "simplify/calls/call_binding.hpp"

#include "loopwright/analysis/accesses.hpp"
#include "loopwright/analysis/wrapping.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::lower {
namespace {

using poly::Set;

/// The iterations at which the call may happen.
Set occasions(const ir::KernelData& kernel, const ir::Statement& call) {
  Set points = call.loops.domain & kernel.assumptions;
  for (const ir::Expr& predicate : call.predicates)
    points = points & analysis::points_where(kernel, call.loops.domain, predicate).value_or(Set());
  return points;
}

/// Whether each of the callee's `symbols` has a counterpart in the caller's sets.
bool is_translatable(const CallBinding& binding, const poly::Substitution& names, const Symbols& symbols) {
  return all_of(symbols, [&](Symbol name) { return names.contains(name) || !binding.values.contains(name); });
}

void check_rank(const CallBinding& binding, const ir::Variable& parameter, const analysis::View& view) {
  // A single element may go for an array of one, and the other way round.
  if (view.inames.size() == parameter.axes.size() || view.inames.empty() ||
      (parameter.axes.empty() &&
       all_of(view.lengths, [](const poly::Affine& length) { return length == poly::Affine(1); }))) {
    return;
  }
  throw error(view.element->span, "'{}' takes '{}' with {} axes, but this part of '{}' has {}", binding.callee.name,
              parameter.name, parameter.axes.size(), ir::element_of(view.element)->symbol, view.inames.size())
      .help("sweep one iname for each axis, or copy the elements with pack_and_unpack_args_for_call");
}

/// The inlined statements compute a view's subscripts at each access, so the call itself must not change them.
void check_stays_in_place(const ir::KernelData& kernel, const CallBinding& binding, const analysis::View& view) {
  const ir::Expr& element = ir::element_of(view.element);
  Symbols read;
  for (const ir::Expr& subscript : element->operands)
    append(read, analysis::variables_read(kernel, {.value = subscript}));
  for (const poly::Affine& first : view.first) append(read, first.symbols());
  const Symbols changed = common(analysis::variables_written(binding.call), read);
  if (changed.empty()) return;
  throw error(element->span, "this call of '{}' writes '{}', which also says where in '{}' it works",
              binding.callee.name, changed[0], element->symbol)
      .or_at(binding.call.span)
      .help("copy the subscript to a temporary before the call");
}

Error past_the_end(const CallBinding& binding, const analysis::Access& access, std::int64_t subscript,
                   std::int64_t length) {
  const analysis::View& view = binding.views.at(access.variable());
  return error(view.element->span, "'{}' needs more of '{}' than this call passes", binding.callee.name,
               view.element.is(ir::Kind::load) ? view.element->symbol.str() : view.element.str())
      .note(access.element->span,
            fmt::format("a subscript of '{}' reaches {} on an axis of length {}", access.variable(), subscript, length))
      .help(view.inames.empty() ? "pass a sub-array, as in [i]: a[i], or an array whose shape is declared"
                                : "sweep a longer range, or assume that the sizes are large enough")
      .because(Cause::out_of_bounds);
}

void check_access(const ir::KernelData& kernel, const CallBinding& binding, const analysis::Access& access,
                  const Set& when, const poly::Substitution& names) {
  const analysis::View& view = binding.views.at(access.variable());
  if (access.is_conditional || !is_translatable(binding, names, access.where.symbols())) return;
  for (std::size_t axis = 0; axis < access.subscripts.size(); ++axis) {
    if (!access.subscripts[axis] || !is_translatable(binding, names, access.subscripts[axis]->symbols())) continue;
    const poly::Affine subscript = access.subscripts[axis]->substitute(names);
    const poly::Affine length = view.inames.empty() ? 1 : view.lengths[axis];
    // Nothing is known of a bound that is read from data.
    const auto is_data = [&](Symbol name) { return kernel.is_data(name); };
    const Set outside = (when & access.where.substitute(names)) - poly::below(subscript, length);
    if (outside.is_empty() || any_of(outside.symbols(), is_data)) continue;
    const Symbol reached("#subscript"), passed("#length");
    poly::Point witness = *(outside & poly::equal(reached, subscript) & poly::equal(passed, length)).small_point();
    throw past_the_end(binding, access, witness[reached], witness[passed]);
  }
}

}  // namespace

poly::Substitution CallBinding::in_sets() const {
  poly::Substitution names(locals.begin(), locals.end());
  for (const auto& [name, value] : values) {
    if (const std::optional<poly::Affine> affine = ir::to_affine(value)) names.emplace(name, *affine);
  }
  return names;
}

void check_views(const ir::KernelData& kernel, const CallBinding& binding) {
  for (const auto& [name, view] : binding.views) {
    check_rank(binding, binding.callee.variables.at(name), view);
    check_stays_in_place(kernel, binding, view);
  }
  const Set when = occasions(kernel, binding.call);
  const poly::Substitution names = binding.in_sets();
  for (const ir::Statement& statement : binding.callee.statements) {
    for (const analysis::Access& access : analysis::accesses_of(binding.callee, statement)) {
      if (binding.views.contains(access.variable())) check_access(kernel, binding, access, when, names);
    }
  }
}

void inherit_assumptions(ir::KernelData& kernel, const CallBinding& binding) {
  const poly::Substitution names = binding.in_sets();
  const Set& wanted = binding.callee.assumptions;
  if (wanted.is_plainly_everything() || !is_translatable(binding, names, wanted.symbols())) return;
  const Set when = occasions(kernel, binding.call);
  const Set broken = (when - wanted.substitute(names)).project_out(binding.call.loops.inames);
  if (broken.is_empty() || !all_of(broken.symbols(), [&](Symbol name) { return kernel.is_size(name); })) return;
  if ((when - broken).is_empty()) {
    throw error(binding.call.value->span, "this call breaks the assumptions of '{}': {}", binding.callee.name, wanted);
  }
  kernel.assumptions = (kernel.assumptions - broken).simplify();
}

}  // namespace loopwright::lower
