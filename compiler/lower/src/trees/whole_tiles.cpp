#include "trees/whole_tiles.hpp"

#include "loopwright/poly/bounds.hpp"

namespace loopwright::lower {

using poly::Affine;
using poly::Constraint;
using poly::Set;

Symbols WholeTiles::loops_inside(std::size_t node, std::size_t statement) const {
  Symbols loops;
  for (const std::size_t around : nest_.positions[statement].path) {
    if (around >= node) loops.push_back(nest_.nodes[around].loop);
  }
  return loops;
}

bool WholeTiles::is_tile(std::size_t node) const {
  return all_of(outlines_.statements_in(node), [&](std::size_t statement) {
    return all_of(loops_inside(node, statement), [&](Symbol loop) {
      return all_of(outlines_.domain(statement).pieces(),
                    [&](const poly::Conjunction& piece) { return poly::plain_range(piece, loop).is_finite(); });
    });
  });
}

bool WholeTiles::is_straight(std::size_t node) const {
  const Symbol loop = nest_.nodes[node].loop;
  const ir::Tag tag = kernel_.tag_of(loop);
  return !loop || ((tag.is_interleaved() || tag.kind == ir::Tag::Kind::unroll) &&
                   all_of(nest_.nodes[node].children, [&](std::size_t child) { return is_straight(child); }));
}

/// The constraint at the corner of the tile where it is closest to failing, if it is one that cuts tiles.
std::optional<Constraint> WholeTiles::worst_case(const Constraint& constraint, const poly::Conjunction& box,
                                                 const Symbols& inner) const {
  Affine inside;
  for (const poly::Term& term : constraint.value.terms()) {
    const Symbols names = Affine(term).symbols();
    if (common(names, inner).empty()) continue;
    if (!without(names, inner).empty()) return std::nullopt;
    inside = inside + Affine(term);
  }
  const Affine outside = constraint.value - inside;
  const auto is_inner = [&](const Constraint& side) { return without(side.value.symbols(), inner).empty(); };
  // A remainder is a difference of two terms, whose ranges say little one by one.
  const bool has_quotient = inside != 0 && inside.terms().back().quotient;
  const std::optional<std::int64_t> least =
      (has_quotient ? poly::constant_range(Set(filtered(box, is_inner)), inside) : poly::plain_range(box, inside)).low;
  // A triangle's edge is a plain loop bound, not the edge of a tile.
  const auto marks_tiles = [&](const poly::Term& term) {
    return std::abs(term.coefficient) > 1 || kernel_.is_size(term.name);
  };
  const auto is_data = [&](Symbol name) { return kernel_.is_data(name); };
  if (constraint.is_equality || inside == 0 || !least || !any_of(outside.terms(), marks_tiles) ||
      any_of(outside.symbols(), is_data)) {
    return std::nullopt;
  }
  return Constraint{outside + *least};
}

Set WholeTiles::condition(std::span<const std::size_t> tiles, const Set& known) const {
  constexpr std::size_t most_copied_statements = 200;
  poly::Conjunction conditions;
  bool is_worthwhile = false;
  std::size_t count = 0;
  for (const std::size_t tile : tiles) {
    for (const std::size_t statement : outlines_.statements_in(tile)) {
      if (++count > most_copied_statements) return {};
      const Set& domain = outlines_.domain(statement);
      if (domain.pieces().size() != 1) continue;
      const Symbols loops = loops_inside(tile, statement);
      Symbols inner = loops;
      append(inner, lanes_);
      for (const Constraint& constraint : domain.pieces()[0]) {
        const std::optional<Constraint> worst = worst_case(constraint, domain.pieces()[0], inner);
        if (!worst) continue;
        const bool is_new = !contains(conditions, *worst);
        if (is_new && (Set(*worst).includes(known) || (Set(*worst) & known).is_empty())) continue;
        if (is_new) conditions.push_back(*worst);
        is_worthwhile = is_worthwhile || lanes_are_loops_ || !common(constraint.value.symbols(), loops).empty();
      }
    }
  }
  const Set whole(std::move(conditions));
  return is_worthwhile && !(whole & known).is_empty() ? whole.gist(known) : Set();
}

}  // namespace loopwright::lower
