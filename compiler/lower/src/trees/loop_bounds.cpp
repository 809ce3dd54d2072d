#include "trees/loop_bounds.hpp"

#include <limits>

#include "loopwright/poly/bounds.hpp"

namespace loopwright::lower {
namespace {

using ir::Expr;
using ir::Op;
using poly::Affine;
using poly::Conjunction;
using poly::Constraint;
using poly::Set;

Set outer_part(const Conjunction& constraints, Symbol iname) {
  return Set(filtered(constraints, [&](const Constraint& constraint) { return !constraint.value.mentions(iname); }));
}

Set bounding_part(const Conjunction& constraints, Symbol iname) {
  return Set(filtered(constraints, [&](const Constraint& constraint) {
    return constraint.value.coefficient(iname) != 0 && !constraint.value.mentions_in_quotient(iname);
  }));
}

/// One end of a loop.
struct Side {
  bool is_lower;

  std::vector<Affine> of(const Conjunction& constraints, Symbol iname) const {
    poly::Bounds bounds = poly::bounds_of(constraints, iname);
    return std::move(is_lower ? bounds.lower : bounds.upper);
  }

  Expr tightest(const std::vector<Affine>& bounds, const Set& known, Indexer& indexer) const {
    Expr result;
    for (const Affine& bound : bounds) {
      const Expr next = indexer.index(bound, known);
      result = result ? indexer.combine(is_lower ? Op::maximum : Op::minimum, {result, next}) : next;
    }
    return result;
  }

  /// The loosest bound among the pieces that have points at the present iteration of the outer loops.
  Expr loosest(const Pieces& pieces, Symbol iname, const Set& known, Indexer& indexer) const {
    constexpr std::int64_t far = std::numeric_limits<std::int32_t>::max() - 1;
    ir::Exprs options;
    for (const Conjunction& piece : pieces) {
      Expr bound = tightest(of(piece, iname), known, indexer);
      if (!bound) return {};
      if (const Set applies = outer_part(piece, iname).gist(known); !applies.is_plainly_everything()) {
        bound = indexer.combine(Op::select,
                                {indexer.condition(applies, known), bound, indexer.number(is_lower ? far : -far)});
      }
      add_unique(options, bound);
    }
    // Pairing the options off keeps the expression shallow.
    for (std::size_t at = 0; at + 1 < options.size(); at += 2) {
      options.push_back(indexer.combine(is_lower ? Op::minimum : Op::maximum, {options[at], options[at + 1]}));
    }
    return options.back();
  }
};

/// A constraint that bounds the iname only through a quotient is replaced by plain bounds, which are looser.
Conjunction with_plain_bounds(Conjunction piece, Symbol iname, const Set& known) {
  const poly::Bounds direct = poly::bounds_of(piece, iname);
  if (!direct.lower.empty() && !direct.upper.empty()) return piece;
  const Set points = Set(piece) & known;
  const poly::Bounds implied = poly::bounds_in(points, iname, without(points.symbols(), {iname}));
  if (direct.lower.empty() && !implied.lower.empty()) piece.push_back({iname - implied.lower[0]});
  if (direct.upper.empty() && !implied.upper.empty()) piece.push_back({implied.upper[0] - iname});
  return piece;
}

/// Turns `iname = offset (mod step)` into a step, where the loop has a single start.
void add_stride(LoopBounds& loop, const Conjunction& constraints, Symbol iname, const Set& known, Indexer& indexer) {
  const std::vector<Affine> starts = poly::bounds_of(constraints, iname).lower;
  for (const Constraint& constraint : constraints) {
    if (!constraint.is_equality || starts.size() != 1 || !constraint.value.mentions_in_quotient(iname)) continue;
    const poly::Term& last = constraint.value.terms().back();
    const Affine rest = constraint.value - Affine(last);
    const std::int64_t sign = rest.coefficient(iname);
    if (std::abs(sign) != 1 || rest.mentions_in_quotient(iname)) continue;
    loop.step = std::abs(last.coefficient);
    const Affine offset = Affine(iname) - rest * sign;
    loop.lower = indexer.index(starts[0] + poly::modulo(offset - starts[0], loop.step), known);
    loop.known = loop.known & poly::equal(poly::modulo(iname - offset, loop.step), 0);
    return;
  }
}

}  // namespace

LoopBounds bounds_covering(const Pieces& given, Symbol iname, const Set& known, Indexer& indexer) {
  const Pieces pieces =
      map_to_vector(given, [&](const Conjunction& piece) { return with_plain_bounds(piece, iname, known); });
  Conjunction common = common_constraints(pieces, known);
  if (pieces.size() == 1) common = with_plain_bounds(std::move(common), iname, known);
  LoopBounds loop{.guard = outer_part(common, iname)};
  const Set outside = known & loop.guard;
  loop.known = outside & bounding_part(common, iname);
  for (const Side side : {Side{true}, Side{false}}) {
    const auto holds_on_all = [&](const Affine& bound) {
      return (side.is_lower ? poly::at_most(bound, iname) : poly::at_most(iname, bound)).includes(loop.known);
    };
    const std::vector<Affine> shared = side.of(common, iname);
    const bool is_tight = pieces.size() == 1 || (!shared.empty() && all_of(pieces, [&](const Conjunction& piece) {
                            return all_of(side.of(piece, iname), holds_on_all);
                          }));
    (side.is_lower ? loop.lower : loop.upper) =
        is_tight ? side.tightest(shared, outside, indexer) : side.loosest(pieces, iname, outside, indexer);
    // The common bounds may follow from a piece's only together with its conditions on the iname itself.
    if (!is_tight && !shared.empty()) {
      Expr& bound = side.is_lower ? loop.lower : loop.upper;
      const Expr limit = side.tightest(shared, outside, indexer);
      bound = bound ? indexer.combine(side.is_lower ? Op::maximum : Op::minimum, {bound, limit}) : limit;
    }
  }
  if (pieces.size() == 1) add_stride(loop, common, iname, outside, indexer);
  return loop;
}

std::optional<LoopBounds> constant_bounds_covering(const Pieces& pieces, Symbol iname, const Set& known,
                                                   Indexer& indexer) {
  const Conjunction common = common_constraints(pieces, known);
  const Set points = Set::union_of(pieces) & known;
  std::optional<poly::Window> window;
  const bool is_box = all_of(common, [&](const Constraint& constraint) {
    return !constraint.value.mentions(iname) || constraint.value.terms().size() == 1;
  });
  if (const poly::Interval box = poly::plain_range(common, iname); box.is_finite() && is_box) {
    window = poly::Window{*box.low, box.size()};
  } else {
    window = poly::constant_window(points, iname, without(points.symbols(), {iname}));
  }
  if (!window) return std::nullopt;
  LoopBounds loop{.guard = outer_part(common, iname), .count = window->size};
  loop.lower = indexer.index(window->base, known);
  loop.upper = indexer.index(window->base + (window->size - 1), known);
  loop.known = known & loop.guard & poly::below(iname - window->base, window->size);
  return loop;
}

std::vector<Set> slabs_of(const Pieces& pieces, const ir::Iname& iname, const Set& known) {
  const poly::Bounds bounds = poly::bounds_of(common_constraints(pieces, known), iname.name);
  std::vector<Set> slabs;
  Set bulk;
  if (iname.head_slab > 0 && !bounds.lower.empty()) {
    slabs.push_back(poly::less(iname.name, bounds.lower.back() + iname.head_slab));
    bulk = ~slabs.back();
  }
  if (iname.tail_slab <= 0 || bounds.upper.empty()) {
    slabs.push_back(bulk);
    return slabs;
  }
  const Set tail = poly::less(bounds.upper.back() - iname.tail_slab, iname.name);
  append(slabs, std::vector{bulk & ~tail, bulk & tail});
  return slabs;
}

}  // namespace loopwright::lower
