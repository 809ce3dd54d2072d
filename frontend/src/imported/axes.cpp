#include "imported/axes.hpp"

#include "loopwright/poly/bounds.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::imported {
namespace {

using ir::Expr;
using ir::Exprs;
using ir::Op;
using poly::Affine;

Expr exact(Op op, const Expr& left, const Expr& right) {
  if (right.as_integer() == (op == Op::multiply ? 1 : 0)) return left;
  if (left.as_integer() == (op == Op::multiply ? 1 : 0) && op != Op::subtract) return right;
  if (op == Op::multiply && (left.as_integer() == 0 || right.as_integer() == 0)) return ir::integer(0);
  return computed(op, {left, right}, DType::int64());
}

/// `row*length + column`
struct Split {
  Expr row, column;
};

/// The subscript of the first axis in one access, and those that have been split off it.
struct Use {
  const Access* access = nullptr;
  Exprs subscripts;
};
using Uses = std::vector<Use>;

class Splitter {
 public:
  explicit Splitter(const Scope& scope) : scope_(scope) {}

  /// Returns the axes, and leaves a subscript for each in the uses.
  std::vector<Axis> run(Uses& uses) const {
    std::vector<Axis> axes(1);
    for (bool goes_on = true; goes_on;) {
      goes_on = any_of(lengths_in(uses), [&](const Expr& length) {
        if (!split_all(uses, length, [&](const Use& use) { return inside_row(use, length); })) return false;
        axes.insert(axes.begin() + 1, {.length = length});
        return true;
      });
    }
    if (axes.size() > 1) return axes;
    for (const Expr& stride : lengths_in(uses)) {
      if (split_all(uses, stride, [&](const Use& use) { return with_padding(use, stride); })) {
        return {{.stride = stride}, {.stride = ir::integer(1)}};
      }
    }
    return axes;
  }

 private:
  std::optional<Affine> size_value(const Expr& expr) const { return scope_.entry().affine(expr); }

  /// The factors that could be the length of a row: sizes first, and numbers from the smallest.
  Exprs lengths_in(const Uses& uses) const {
    std::map<std::pair<std::int64_t, Affine>, Expr> lengths;
    for (const Use& use : uses) {
      ir::visit(use.subscripts[0], [&](const Expr& node) {
        for (const Expr& factor : node.is(Op::multiply) ? node->operands : Exprs()) {
          const std::optional<Affine> value = size_value(factor);
          if (!value || (value->is_constant() && value->constant() < 2)) continue;
          lengths.emplace(std::pair(value->is_constant() ? value->constant() : 0, *value), factor);
        }
      });
    }
    return map_to_vector(lengths, [](const auto& entry) { return entry.second; });
  }

  Split split(const Expr& expr, const Expr& length) const {
    if (expr.is(Op::add) || expr.is(Op::subtract)) {
      const Split left = split(expr[0], length), right = split(expr[1], length);
      return {exact(expr->op, left.row, right.row), exact(expr->op, left.column, right.column)};
    }
    for (std::size_t at = 0; at < 2 && expr.is(Op::multiply); ++at) {
      const Expr &factor = expr[at], &other = expr[1 - at];
      if (size_value(factor) == size_value(length)) return {other, ir::integer(0)};
      const Split part = split(factor, length);
      if (part.row.as_integer() == 0) continue;
      return {exact(Op::multiply, part.row, other), exact(Op::multiply, part.column, other)};
    }
    return {ir::integer(0), expr};
  }

  /// In `a[at + n]` and `a[i*n + n - 1]`, only the range of the column tells which row is meant.
  std::optional<Split> inside_row(const Use& use, const Expr& length) const {
    const Place& place = use.access->place;
    const Split plain = split(use.subscripts[0], length);
    const std::optional<Cases> cases = place.cases_of(plain.column);
    if (!cases) return std::nullopt;
    const Affine size = *size_value(length);
    for (const std::int64_t rows : {0, 1, -1, 2, -2, 3, -3, 4, -4}) {
      const auto fits = [&](const Case& each) {
        return poly::below(each.value - size * rows, size).includes(each.where & place.where);
      };
      if (!all_of(*cases, fits)) continue;
      return Split{exact(Op::add, plain.row, ir::integer(rows)),
                   exact(Op::subtract, plain.column, exact(Op::multiply, ir::integer(rows), length))};
    }
    return std::nullopt;
  }

  /// `a[i*lda + j]`, where nothing ties `lda` to the range of `j`.
  std::optional<Split> with_padding(const Use& use, const Expr& stride) const {
    const Place& place = use.access->place;
    const Split plain = split(use.subscripts[0], stride);
    const Symbols names = size_value(stride)->symbols();
    const auto is_apart = [&](const Expr& subscript) {
      const std::optional<Affine> value = place.affine(subscript);
      if (!value || !place.is_never_negative(subscript)) return false;
      const std::optional<Affine> last = poly::maximum(place.where, *value, scope_.sizes());
      return last && !contains_any(last->symbols(), names);
    };
    return !names.empty() && is_apart(plain.row) && is_apart(plain.column) ? std::optional(plain) : std::nullopt;
  }

  bool split_all(Uses& uses, const Expr& length, FunctionRef<std::optional<Split>(const Use&)> splitter) const {
    Uses changed = uses;
    bool has_columns = false, has_rows = false;
    for (Use& use : changed) {
      const std::optional<Split> parts = splitter(use);
      if (!parts) return false;
      has_columns |= !size_value(parts->column);
      has_rows |= !size_value(parts->row);
      use.subscripts[0] = parts->column;
      use.subscripts.insert(use.subscripts.begin(), parts->row);
    }
    // `a[2*i]` is better left as it is.
    if (!has_rows || (!has_columns && size_value(length)->is_constant())) return false;
    uses = std::move(changed);
    return true;
  }

  const Scope& scope_;
};

using Replacements = std::map<const ir::Node*, Exprs>;

/// None if a node that two places share would be split in two ways.
std::optional<Replacements> replacements_for(const Uses& uses) {
  Replacements replacements;
  for (const Use& use : uses) {
    if (replacements.emplace(&*use.access->element, use.subscripts).first->second != use.subscripts)
      return std::nullopt;
  }
  return replacements;
}

Expr replaced(const Expr& expr, const Replacements& replacements) {
  const auto found = replacements.find(&*expr);
  return ir::map_operands(found == replacements.end() ? expr : ir::with_operands(expr, found->second),
                          [&](const Expr& operand) { return replaced(operand, replacements); });
}

/// Not so if a loop that became a `while` has copied its expressions, or one that never runs has hidden them.
bool are_all_replaced(Statements& body, Symbol array, const Replacements& replacements) {
  bool are_all = true;
  edit(body, [&](Statement& statement) {
    for (const Expr* expr : expressions_of(statement)) {
      ir::visit(*expr, [&](const Expr& node) {
        if (node->symbol == array && !node.is(ir::Kind::call)) are_all &= replacements.contains(&*node);
      });
    }
  });
  return are_all;
}

}  // namespace

bool recover_axes(Routine& routine, const Scope& scope) {
  Replacements all;
  for (Variable& array : routine.variables) {
    if (array.axes.size() != 1) continue;
    const Expr length = array.axes[0].length;
    if (length ? scope.entry().affine(exact_form(length)).has_value() : array.role == Variable::Role::local) continue;
    Uses uses;
    for (const Access& access : scope.accesses) {
      if (access.element->symbol == array.name) uses.push_back({&access, {exact_form(access.element[0])}});
    }
    std::vector<Axis> axes = Splitter(scope).run(uses);
    std::optional<Replacements> own = axes.size() > 1 ? replacements_for(uses) : std::nullopt;
    if (!own || !are_all_replaced(routine.body, array.name, *own)) continue;
    const auto is_affine = [](const Use& use) { return use.access->place.affine(use.subscripts[0]).has_value(); };
    if (length && (axes[0].stride || !all_of(uses, is_affine))) continue;
    array.axes = std::move(axes);
    all.merge(*own);
  }
  edit(routine.body, [&](Statement& statement) {
    for (Expr* expr : expressions_of(statement)) *expr = replaced(*expr, all);
  });
  return !all.empty();
}

}  // namespace loopwright::imported
