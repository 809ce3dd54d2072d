// `mma.sync`: a warp multiplies fragments of 16 x 16 elements, which `ldmatrix` deals out to its registers.

#include "instructions/families.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::lower {
namespace {

using poly::Affine;

constexpr std::int64_t run_length = 8;

/// {0} is ".trans" or nothing, and {1} the same for a name.
constexpr std::string_view load_text = R"ptx(
static __device__ __forceinline__ void lw_ldmatrix{1}(unsigned* words, const void* run) {{
  asm volatile("ldmatrix.sync.aligned.m8n8.x4{0}.shared.b16 {{%0, %1, %2, %3}}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"((unsigned)__cvta_generic_to_shared(run)) : "memory");
}})ptx";

/// {0} is the operands' type. The template takes the strides of the sums.
constexpr std::string_view multiply_text = R"ptx(
template <int octet, int row, int pair>
static __device__ __forceinline__ void lw_mma_{0}(float* sums, const unsigned* a, const unsigned* b) {{
#pragma unroll
  for (int n = 0; n < 2; ++n, sums += octet) {{
    asm("mma.sync.aligned.m16n8k16.row.col.f32.{0}.{0}.f32 "
        "{{%0, %1, %2, %3}}, {{%4, %5, %6, %7}}, {{%8, %9}}, {{%0, %1, %2, %3}};"
        : "+f"(sums[0]), "+f"(sums[pair]), "+f"(sums[row]), "+f"(sums[row + pair])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[n]), "r"(b[n + 2]));
  }}
}})ptx";

bool has_runs(const Product& product, const Operand& operand, Runs runs) {
  const Symbol direction = runs.are_across ? Operand::across() : Operand::along();
  const Affine place = modulo(Affine(direction), run_length);
  const Affine start = operand.offset.substitute({{direction, direction - place}});
  return product.is_always(operand, operand.offset, start + place) &&
         product.is_always(operand, modulo(start, run_length), 0);
}

/// A fragment is four blocks of 8 x 8, and each lane gives the address of one run of one block.
Affine run_of_lane(const Product& product, const Operand& operand, Runs runs) {
  const Affine lane = product.lanes[0].iname + Affine(product.lanes[1].iname) * product.lanes[0].count;
  const Affine run = modulo(lane, run_length), block = floor_divide(lane, run_length);
  return operand.at(modulo(block, 2) * run_length + (runs.are_across ? 0 : run),
                    floor_divide(block, 2) * run_length + (runs.are_across ? run : 0));
}

/// Adds the loads of an operand's fragments, each once for all of `loops`, and gives the fragment of one iteration.
ir::Expr add_loads(Trees& trees, const InstructionWriter& writer, const Operand& operand, Runs runs,
                   std::span<const FixedLoop> loops) {
  if (operand.is_held) return writer.add_held_fragments(trees, operand, loops);
  return writer.add_fragments(trees, operand, loops, [&](const ir::Expr& fragment) {
    const std::string suffix = runs.are_across ? "_trans" : "";
    return Trees{writer.call(fmt::format(load_text, runs.are_across ? ".trans" : "", suffix), "lw_ldmatrix" + suffix,
                             {fragment, writer.element(*operand.tile, run_of_lane(writer.product, operand, runs))})};
  });
}

}  // namespace

Runs require_runs(const Product& product, const Operand& operand) {
  if (operand.is_held) return {};
  const bool keeps_runs = operand.tile->swizzle_bytes % (run_length * 2) == 0;
  for (const Runs runs : {Runs{false}, Runs{true}}) {
    if (keeps_runs && has_runs(product, operand, runs)) return runs;
  }
  throw product.refusal(fmt::format("'{}' is not laid out in aligned runs of 8 elements", operand.tile->name))
      .help("give one axis the stride 1 and the others multiples of 8, and swizzle it by 16 bytes if at all");
}

Trees warp_product(const InstructionWriter& writer, const std::array<Runs, 2>& runs,
                   std::span<const FixedLoop> others) {
  const Product& product = writer.product;
  // Fragments are shared by the innermost loops, which go over the sums.
  std::size_t outer = others.size();
  while (outer > 0 && product.first_sum.mentions(others[outer - 1].iname)) --outer;
  Trees trees;
  ir::Exprs elements{writer.element(*product.sums, product.first_sum)};
  for (std::size_t side = 0; side < runs.size(); ++side)
    elements.push_back(add_loads(trees, writer, product.operands[side], runs[side], others.subspan(outer)));
  const Tree multiply =
      writer.call(fmt::format(multiply_text, writer.operand_type()),
                  fmt::format("lw_mma_{}<{}>", writer.operand_type(), join(product.sum_strides)), std::move(elements));
  append(trees, writer.unrolled(others.subspan(outer), {multiply}));
  return writer.unrolled(others.first(outer), std::move(trees));
}

}  // namespace loopwright::lower
