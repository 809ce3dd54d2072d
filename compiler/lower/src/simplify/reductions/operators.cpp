#include "simplify/reductions/operators.hpp"

#include <cmath>
#include <limits>

#include "loopwright/analysis/context_types.hpp"
#include "loopwright/analysis/types.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::lower {
namespace {

using ir::Expr;
using ir::Exprs;
using ir::Op;
using ir::operation;

Op operator_named(std::string_view name, const Span& where) {
  for (const auto& [spelling, op] : {std::pair("sum", Op::add),
                                     {"product", Op::multiply},
                                     {"min", Op::minimum},
                                     {"max", Op::maximum},
                                     {"any", Op::logical_or},
                                     {"all", Op::logical_and}}) {
    if (name == spelling) return op;
  }
  throw error(where, "there is no reduction named '{}'", name);
}

Number extreme_of(DType type, bool greatest) {
  if (type.is_real()) return greatest ? HUGE_VAL : -HUGE_VAL;
  if (type == DType::boolean()) return std::int64_t{greatest ? 1 : 0};
  const std::uint64_t all_ones = std::numeric_limits<std::uint64_t>::max() >> (64 - 8 * type.size());
  if (type.is_unsigned()) return static_cast<std::int64_t>(greatest ? all_ones : 0);
  const auto largest = static_cast<std::int64_t>(all_ones >> 1U);
  return greatest ? largest : -largest - 1;
}

Expr neutral_of(Op op, DType type) {
  if (!type) return ir::integer(op == Op::multiply ? 1 : 0);
  if (type.kind() == DType::Kind::vector)
    return ir::construct(type, Exprs(type.fields().size(), neutral_of(op, type.element())));
  if (op == Op::minimum || op == Op::maximum) return ir::literal(extreme_of(type, op == Op::minimum), type);
  const std::int64_t value = op == Op::multiply || op == Op::logical_and ? 1 : 0;
  if (type.is_complex()) return ir::literal(as_complex(value), type);
  return type.is_real() ? ir::literal(static_cast<double>(value), type) : ir::literal(value, type);
}

void make_plain(Monoid& monoid, Op op) {
  monoid.neutral = {neutral_of(op, monoid.types[0])};
  monoid.combine = [op](const Exprs& earlier, const Exprs& later) {
    return Exprs{operation(op, {earlier[0], later[0]})};
  };
}

void make_segmented(Monoid& monoid, Op op) {
  monoid.neutral = {neutral_of(op, monoid.types[0]), neutral_of(Op::add, monoid.types[1])};
  monoid.is_commutative = false;
  monoid.combine = [op](const Exprs& earlier, const Exprs& later) {
    return Exprs{ir::select(later[1], later[0], operation(op, {earlier[0], later[0]})),
                 ir::select(later[1], later[1], earlier[1])};
  };
}

/// Of equal values the one from the last written iteration wins, in whatever order the schedule visits them. So the
/// tuple also holds that iteration, unless the index is that very iteration.
void make_extremum(Monoid& monoid, Op op, const ir::Loops& loops) {
  monoid.neutral = {neutral_of(op, monoid.types[0]), ir::cast(monoid.types[1], ir::integer(-1))};
  const Exprs iteration =
      map_to_vector(loops.origin, [](const ir::Origin& origin) { return ir::to_expr(origin.value); });
  const bool index_tells = iteration.size() == 1 && ir::to_affine(monoid.operands[1]) == loops.origin[0].value &&
                           monoid.types[1] == DType::int32() &&
                           poly::at_most(0, loops.origin[0].value).includes(loops.domain);
  if (!index_tells) {
    append(monoid.operands, iteration);
    monoid.types.resize(monoid.operands.size(), DType::int32());
    monoid.neutral.resize(monoid.operands.size(), neutral_of(Op::maximum, DType::int32()));
  }
  monoid.combine = [op, first = index_tells ? 1U : 2U](const Exprs& one, const Exprs& other) {
    Expr wins;
    for (std::size_t part = one.size(); part-- > first;) {
      const Expr is_later = operation(Op::greater, {other[part], one[part]});
      wins = wins ? ir::select(operation(Op::equal, {other[part], one[part]}), wins, is_later) : is_later;
    }
    const Expr is_better = operation(op == Op::maximum ? Op::greater : Op::less, {other[0], one[0]});
    wins = wins ? ir::select(operation(Op::equal, {other[0], one[0]}), wins, is_better) : is_better;
    Exprs combined;
    for (std::size_t part = 0; part < one.size(); ++part) combined.push_back(ir::select(wins, other[part], one[part]));
    return combined;
  };
}

void make_custom(Monoid& monoid, const ir::ReductionOperator& custom) {
  monoid.neutral = custom.neutral;
  monoid.is_commutative = custom.is_commutative;
  monoid.combine = [custom](const Exprs& earlier, const Exprs& later) {
    ir::Substitution values;
    for (std::size_t part = 0; part < earlier.size(); ++part) {
      values.emplace(custom.left[part], earlier[part]);
      values.emplace(custom.right[part], later[part]);
    }
    return map_to_vector(custom.combine, [&](const Expr& part) { return ir::substitute(part, values); });
  };
}

}  // namespace

Monoid monoid_of(const ir::KernelData& kernel, const Expr& reduction) {
  constexpr std::string_view segmented = "segmented_";
  Monoid monoid{.operands = reduction->operands, .types = analysis::types_of(kernel, reduction)};
  // A sum or a product that is realized by hand can start from a plain number, and have its type inferred later.
  if (contains(monoid.types, DType()) && reduction->symbol != "sum" && reduction->symbol != "product") {
    throw error(reduction->span, "the type of this reduction is not known yet").help("call add_dtypes first");
  }
  const bool counts = analysis::counts_truths(kernel, reduction);
  if (counts) monoid.types[0] = DType::int32();
  monoid.results = monoid.types.size();
  // The results of one inner reduction can be all of its operands, which then stands in each place.
  monoid.operands.resize(monoid.results, reduction[0]);
  const std::string_view name = reduction->symbol.str();
  if (const ir::ReductionOperator* custom = kernel.reduction_operators.find(reduction->symbol)) {
    make_custom(monoid, *custom);
  } else if (name == "argmin" || name == "argmax") {
    make_extremum(monoid, name == "argmin" ? Op::minimum : Op::maximum, *reduction->loops);
  } else if (name.starts_with(segmented)) {
    make_segmented(monoid, operator_named(name.substr(segmented.size()), reduction->span));
  } else {
    make_plain(monoid, operator_named(name, reduction->span));
  }
  if (counts && name.ends_with("max")) monoid.neutral[0] = neutral_of(Op::add, DType::int32());  // as for any bool
  return monoid;
}

}  // namespace loopwright::lower
