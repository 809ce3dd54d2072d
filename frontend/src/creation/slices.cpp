// `f(a[r, 1:9:2], w)` is short for `f([s]: a[r, 1 + 2*s], [t]: w[t])`.

#include "creation/draft.hpp"
#include "loopwright/analysis/builtins.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "syntax/expression_parser.hpp"

namespace loopwright::frontend {
namespace {

using ir::Expr;
using ir::Kind;
using poly::Affine;

class Sweeper {
 public:
  explicit Sweeper(Draft& draft) : draft_(draft) {}

  Expr sweep(const Expr& reference) {
    const ir::Variable* array = draft_.kernel.variables.find(reference->symbol);
    if (array == nullptr || array->axes.empty()) return reference;
    const bool is_whole = reference.is(Kind::name);
    const auto is_slice = [](const Expr& subscript) { return as_slice(subscript).has_value(); };
    const bool is_sliced = reference.is(Kind::load) && reference->operands.size() == array->axes.size() &&
                           any_of(reference->operands, is_slice);
    if (!is_whole && !is_sliced) return reference;

    Symbols inames;
    ir::Exprs subscripts;
    for (std::size_t axis = 0; axis < array->axes.size(); ++axis) {
      const std::optional<Slice> slice = is_whole ? Slice() : as_slice(reference[axis]);
      if (slice) inames.push_back(draft_.names.fresh(Symbol(array->name.str() + "_slice")));
      subscripts.push_back(slice ? subscript(*slice, *array, axis, inames.back(), reference->span) : reference[axis]);
    }
    const Expr element = ir::load(array->name, std::move(subscripts)).at(reference->span);
    return ir::sub_array({.inames = std::move(inames)}, element).at(reference->span);
  }

 private:
  /// Declares `iname`, which counts the elements of the slice.
  Expr subscript(const Slice& slice, const ir::Variable& array, std::size_t axis, Symbol iname, const Span& where) {
    const std::int64_t step = slice.step ? slice.step.as_integer().value_or(0) : 1;
    if (step == 0) throw error(slice.step->span, "the step of a slice is an integer other than 0");
    const Affine low = array.axes[axis].base ? affine(array.axes[axis].base) : 0;
    const auto high = [&] {
      if (const Expr& extent = array.axes[axis].extent) return low + affine(extent) - 1;
      throw error(where, "the length of '{}' is not known here", array.name)
          .help("declare its shape, or sweep it as in [i]: a[i]");
    };
    const Affine start = slice.start ? affine(slice.start) : step > 0 ? low : high();
    const Affine stop = slice.stop ? affine(slice.stop) : step > 0 ? high() + 1 : low - 1;
    const auto is_below = [&](const Affine& bound) {
      return (bound - low).is_constant() && (bound - low).constant() < 0;
    };
    if (is_below(start) || is_below(step > 0 ? stop : stop + 1)) {
      throw error(where, "a slice of '{}' cannot count from the end", array.name)
          .help("write the bound in terms of the length, as in a[0:n - 1]");
    }
    const Affine value = start + Affine(iname) * step;
    const poly::Set range = poly::at_most(0, iname) & (step > 0 ? poly::less(value, stop) : poly::less(stop, value));
    draft_.domains.add({{iname}, range, without(range.symbols(), {iname}), where});
    return ir::to_expr(value).at(where);
  }

  Affine affine(const Expr& bound) const {
    const std::optional<Affine> value = ir::to_affine(bound);
    if (value) return value->substitute(draft_.fixed_parameters);
    throw error(bound->span, "'{}' bounds a slice, but is not affine", bound).help("assign it to a temporary first");
  }

  Draft& draft_;
};

bool is_whole_array(const ir::KernelData& kernel, const Expr& syntax) {
  const ir::Variable* variable = syntax.is(Kind::name) ? kernel.variables.find(syntax->symbol) : nullptr;
  return variable != nullptr && !variable->axes.empty();
}

}  // namespace

void sweep_slices(Draft& draft) {
  Sweeper sweeper(draft);
  const auto sweep = [&](const Expr& reference) { return sweeper.sweep(reference); };
  const auto is_whole = [&](const Expr& operand) { return is_whole_array(draft.kernel, operand); };
  for (DraftStatement& drafted : draft.statements) {
    ir::Statement& statement = drafted.statement;
    if (!statement.value.is(Kind::call) || draft.kernel.rules.contains(statement.value->symbol)) continue;
    // A callee may hide a built-in function, but `out[i] = sin(a)` is far more likely to lack a subscript.
    const bool is_builtin = analysis::find_builtin(statement.value->symbol) != nullptr;
    if (is_builtin && any_of(statement.value->operands, is_whole) && !any_of(statement.targets, is_whole)) continue;
    statement.value = ir::map_operands(statement.value, sweep);
    for (Expr& target : statement.targets) target = sweep(target);
  }
}

}  // namespace loopwright::frontend
