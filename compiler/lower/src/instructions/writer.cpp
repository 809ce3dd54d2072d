#include "instructions/families.hpp"
#include "loopwright/ir/affine_expr.hpp"

namespace loopwright::lower {

Tree InstructionWriter::call(std::string_view definition, std::string function, ir::Exprs elements) const {
  add_unique(program.preambles, std::string(definition));
  return {.kind = Tree::Kind::instruction, .targets = std::move(elements), .text = std::move(function)};
}

ir::Expr InstructionWriter::element(const ir::Variable& variable, const poly::Affine& offset) const {
  const ir::Expr load(ir::Node{.kind = ir::Kind::linear_load,
                               .symbol = variable.name,
                               .dtype = variable.dtype,
                               .operands = {ir::to_expr(offset)}});
  return indexer.flatten(load, known_);
}

Trees InstructionWriter::unrolled(std::span<const FixedLoop> loops, Trees body) const {
  if (loops.empty()) return body;
  return {{.kind = Tree::Kind::loop,
           .name = loops[0].iname,
           .lower = indexer.number(loops[0].first),
           .upper = indexer.number(loops[0].first + loops[0].count - 1),
           .count = loops[0].count,
           .loop_kind = LoopKind::unrolled,
           .body = unrolled(loops.subspan(1), std::move(body))}};
}

std::string_view InstructionWriter::operand_type() const {
  return product.operands[0].tile->dtype == DType("float16") ? "f16" : "bf16";
}

}  // namespace loopwright::lower
