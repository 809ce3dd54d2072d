// The loop of a pipeline with S stages:
//
//     fill iterations 0 to S - 2
//     for k: await the fill of k; barrier; fill k + S - 1; do the rest of k
//     barrier
//
// Iteration k has copy k % S. The one barrier tells each work-item that all have filled k, and that all are done
// with k - 1, whose copy is filled next. Where tensor cores are still reading k - 1, the fills lead by one less.

#include "loopwright/ir/affine_expr.hpp"
#include "trees/body.hpp"
#include "trees/walk.hpp"

namespace loopwright::lower {
namespace {

using ir::Expr;
using ir::Op;

/// In elements. Each copy is aligned as the first is.
std::int64_t length_of_copy(const ir::Variable& temporary, const Buffer& buffer) {
  const std::int64_t unit = std::max(buffer.alignment / static_cast<int>(buffer.dtype.size()), 1);
  return (*ir::evaluate(length_of(temporary), {}) + unit - 1) / unit * unit;
}

}  // namespace

bool BodyBuilder::may_be_asynchronous(const Tree& copy) const {
  if (program_.target != Target::cuda || copy.kind != Tree::Kind::assign || copy.targets.size() != 1 ||
      !copy.targets[0].is(ir::Kind::load) || !copy.value.is(ir::Kind::load))
    return false;
  const Buffer& source = program_.buffers.at(copy.value->symbol);
  const std::size_t size = source.dtype.size();
  const ir::Variable& target = kernel_.variables.at(copy.targets[0]->symbol);
  return target.is_temporary() && target.stages > 1 && source.space == ir::AddressSpace::global &&
         !source.initializer && source.dtype == copy.targets[0]->dtype && size <= 16 &&
         source.dtype.alignment() == size;
}

Trees BodyBuilder::pipelined(Tree loop, std::size_t node, const Context& inside) {
  const Pipeline& pipeline = pipelines_.at(node);
  const poly::Affine copy = poly::modulo(poly::floor_divide(poly::Affine(loop.name), loop.step), pipeline.stages);
  for (const Symbol name : pipeline.temporaries) {
    const std::int64_t length = length_of_copy(kernel_.variables.at(name), program_.buffers.at(name));
    indexer_.set_start(name, ir::to_expr(copy * length));
    program_.buffers.edit(name, [&](Buffer& buffer) { buffer.length = indexer_.number(length * pipeline.stages); });
  }
  const auto later = [&](const Expr& iteration, int count) {
    return indexer_.combine(Op::add, {iteration, indexer_.number(count * loop.step)});
  };
  const int lead = pipeline.stages - (instructions_.overlaps(node) ? 2 : 1);
  const bool has_batches = program_.target == Target::cuda;
  const Expr now = indexer_.index(poly::Affine(loop.name));
  Trees fills;
  append_branch(fills, indexer_.combine(Op::less_equal, {now, loop.upper}), build(pipeline.fills, inside));
  if (has_batches) fills.push_back({.kind = Tree::Kind::commit_copies});

  Trees trees;
  trees.push_back({.kind = Tree::Kind::loop,
                   .name = loop.name,
                   .lower = loop.lower,
                   .upper = later(loop.lower, lead - 1),
                   .step = loop.step,
                   .body = fills});

  const std::vector<std::size_t>& children = nest_.nodes[node].children;
  if (has_batches) loop.body.push_back({.kind = Tree::Kind::await_copies, .count = lead - 1});
  loop.body.push_back({.kind = Tree::Kind::barrier, .fences_global = barriers_.at(children[0])});
  const Expr ahead = later(now, lead);
  for (Tree& tree : fills) {
    rewrite_expressions(tree, [&](const Expr& expr) { return expr == now ? ahead : expr; });
    loop.body.push_back(std::move(tree));
  }
  const auto is_use = [&](std::size_t child) { return !contains(pipeline.fills, child); };
  std::ranges::move(build(filtered(children, is_use), inside), std::back_inserter(loop.body));
  trees.push_back(std::move(loop));
  if (instructions_.overlaps(node)) trees.push_back(instructions_.await(node));
  // This frees the copies for a next run of the loop. PoCL miscompiles the loop if it stands before the first fills.
  trees.push_back({.kind = Tree::Kind::barrier});
  return trees;
}

}  // namespace loopwright::lower
