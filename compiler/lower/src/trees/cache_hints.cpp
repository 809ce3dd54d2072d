// The requests that `fetch_ahead` makes of a processor's caches. They read nothing, so they may point past an array.

#include <algorithm>

#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/support/ranges.hpp"
#include "trees/body.hpp"

namespace loopwright::lower {
namespace {

using analysis::Access;
using poly::Affine;

/// Whether `one` is a fixed distance further into the same array, so that `other` finds its lines already fetched.
bool leads(const Access& one, const Access& other) {
  if (one.variable() != other.variable()) return false;
  std::vector<std::int64_t> distance;
  for (std::size_t axis = 0; axis < one.subscripts.size(); ++axis) {
    const Affine difference = *one.subscripts[axis] - *other.subscripts[axis];
    if (!difference.is_constant()) return false;
    distance.push_back(difference.constant());
  }
  return distance >= std::vector<std::int64_t>(distance.size());
}

/// One access for each stream through an array that is fetched ahead.
std::vector<const Access*> leading_accesses(const ir::KernelData& kernel, const std::vector<Access>& accesses) {
  std::vector<const Access*> leaders;
  for (const Access& access : accesses) {
    const ir::Variable& array = kernel.variables.at(access.variable());
    if (array.is_temporary() || array.stages < 2 || !access.element.is(ir::Kind::load) || !access.is_affine()) continue;
    if (any_of(leaders, [&](const Access* leader) { return leads(*leader, access); })) continue;
    std::erase_if(leaders, [&](const Access* leader) { return leads(access, *leader); });
    leaders.push_back(&access);
  }
  return leaders;
}

}  // namespace

void BodyBuilder::add_cache_hints(Trees& trees, std::size_t node, const poly::Set& known) {
  if (program_.target != Target::c || kernel_.options.check_bounds) return;
  const auto is_vector = [&](std::size_t at) {
    return kernel_.tag_of(nest_.nodes[at].loop).kind == ir::Tag::Kind::vector;
  };
  const analysis::LoopNest::Node& here = nest_.nodes[node];
  const analysis::LoopNest::Node& leaf = is_vector(node) ? nest_.nodes[here.children[0]] : here;
  if (leaf.loop || is_vector(here.parent)) return;
  const std::vector<std::size_t>& path = nest_.positions[leaf.statement].path;
  for (const Access* access : leading_accesses(kernel_, schedule_.placement.accesses[leaf.statement])) {
    const auto moving = std::find_if(path.rbegin(), path.rend(), [&](std::size_t loop) {
      const auto moves = [&](const std::optional<Affine>& index) { return index->mentions(nest_.nodes[loop].loop); };
      return (kind_of(loop) == LoopKind::serial || kind_of(loop) == LoopKind::unroll_hint) &&
             any_of(access->subscripts, moves);
    });
    if (moving == path.rend()) continue;
    const ir::Variable& array = kernel_.variables.at(access->variable());
    const Symbol iname = nest_.nodes[*moving].loop;
    poly::Substitution later{{iname, Affine(iname) + (array.stages - 1)}};
    if (here.loop) later.emplace(here.loop, 0);
    const ir::Exprs subscripts = map_to_vector(
        access->subscripts, [&](const std::optional<Affine>& index) { return ir::to_expr(index->substitute(later)); });
    trees.push_back({.kind = Tree::Kind::instruction,
                     .targets = {indexer_.flatten(ir::load(array.name, subscripts).typed(array.dtype), known)},
                     .text = "__builtin_prefetch"});
  }
}

}  // namespace loopwright::lower
