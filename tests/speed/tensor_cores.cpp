#include <bit>
#include <cstdint>
#include <regex>
#include <string>
#include <vector>

#include "loopwright/lower/lower.hpp"
#include "loopwright/lower/walk.hpp"
#include "loopwright/support/files.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "testing/load.hpp"
#include "testing/paths.hpp"
#include "testing/run.hpp"

namespace loopwright::testing {
namespace {

/// A product with tiles of `rows` x `columns` x `depth`, and then the `steps`.
struct Product {
  std::string steps;
  int rows = 32, columns = 32, depth = 32;
  std::string dtype = "float16";
  bool is_transposed = false;  ///< both operands are
  std::string term = is_transposed ? "float32(b[j, k])*float32(a[k, i])" : "float32(a[i, k])*float32(b[k, j])";
  bool has_fixed_shapes = false;  ///< both operands are 64 x 64, wherever the loops end

  Kernel kernel() const {
    return load_lpy(fmt::format(R"(
kernel product
    domain <[i, j, k]: 0<=i<n and 0<=j<m and 0<=k<l>
    assume n, m, l >= 1{}
    arg a, b: {}{}
    c[i, j] = sum(k, {})
end
schedule tiled
    split_iname("i", {}, outer_tag="g.1")
    split_iname("j", {}, outer_tag="g.0")
    split_iname("k", {})
{}
end)",
                                has_fixed_shapes ? " and n, m, l <= 64" : "", dtype, has_fixed_shapes ? "[64, 64]" : "",
                                term, rows, columns, depth, steps))
        .kernel;
  }
};

/// Both operands in local memory, and the instruction.
std::string staged(std::string_view instruction, int row_warps, int column_warps) {
  return fmt::format(R"(
add_prefetch("a", "i_inner, k_inner", fetch_outer_inames="i_outer, j_outer, k_outer")
add_prefetch("b", "j_inner, k_inner", fetch_outer_inames="i_outer, j_outer, k_outer")
use_instruction("{0}", "i_inner, j_inner, k_inner", warps=({1}, {2}))
distribute_inames("a_dim_0, a_dim_1", [4, 8, {3}], vector=8)
distribute_inames("b_dim_0, b_dim_1", [4, 8, {3}], vector=8)
)",
                     instruction, row_warps, column_warps, row_warps * column_warps);
}

/// Small whole numbers, which both formats hold exactly.
Array halves(const std::vector<int>& values, const std::string& dtype, Shape shape) {
  const std::vector<std::uint16_t> bits = map_to_vector(values, [&](int value) {
    const auto wide = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    if (dtype == "bfloat16" || value == 0) return static_cast<std::uint16_t>(wide >> 16);
    return static_cast<std::uint16_t>((wide >> 16 & 0x8000) | (((wide & 0x7fffffff) >> 13) - ((127 - 15) << 10)));
  });
  return to_device(Device::host(), std::as_bytes(std::span(bits)), DType(dtype.c_str()), std::move(shape));
}

bool uses_instructions_on_cuda(const Kernel& kernel) {
  const auto is_instruction = [](const lower::Tree& tree) { return tree.kind == lower::Tree::Kind::instruction; };
  return lower::any_tree(lower::lower(*kernel, {.target = Target::cuda}).launches.at(0).body, is_instruction);
}

/// Each size is `extra` beyond its whole tiles, so rows are aligned if that is a multiple of 8.
void check_product(int extra, const Product& product) {
  const Kernel kernel = product.kernel();
  CHECK(uses_instructions_on_cuda(kernel));
  const int n = product.rows + extra, m = product.columns + extra, l = 5 * product.depth + extra;
  const std::vector<int> a = random_integers(std::size_t{1} * n * l, 1), b = random_integers(std::size_t{1} * l * m, 2);
  const bool flip = product.is_transposed;
  std::vector<float> expected;
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < m; ++j) {
      int sum = 0;
      for (int k = 0; k < l; ++k) sum += a[flip ? k * n + i : i * l + k] * b[flip ? j * l + k : k * m + j];
      expected.push_back(static_cast<float>(sum));
    }
  }
  const Outputs outputs = run_everywhere(kernel, {{"a", halves(a, product.dtype, flip ? Shape{l, n} : Shape{n, l})},
                                                  {"b", halves(b, product.dtype, flip ? Shape{m, l} : Shape{l, m})}});
  CHECK((outputs.at("c").get<float>() == expected));
}

lower::Program lowered(const Product& product) { return lower::lower(*product.kernel(), {.target = Target::c}); }

const std::string swizzle = "swizzle(\"a_fetch, b_fetch\")\n";
const std::string pipeline = "pipeline(\"a_fetch, b_fetch\", stages=3)\n";
const std::string bulk = "pipeline(\"a_fetch, b_fetch\", stages=3, bulk=True)\n";

}  // namespace

TEST_CASE("mma multiplies plain tiles, and swizzled and pipelined ones that lie the other way") {
  check_product(24, {.steps = staged("mma_16x16x16", 1, 1)});
  check_product(19, {.steps = staged("mma_16x16x16", 2, 2) + swizzle + pipeline,
                     .rows = 64,
                     .dtype = "bfloat16",
                     .is_transposed = true});
}

TEST_CASE("wgmma multiplies tiles that lie either way, in panels of any width") {
  check_product(24, {.steps = staged("wgmma_64x64x16", 4, 1) + swizzle + pipeline, .rows = 64, .columns = 64});
  check_product(19, {.steps = staged("wgmma_64x64x16", 4, 2) + swizzle,
                     .rows = 64,
                     .columns = 128,
                     .depth = 16,
                     .dtype = "bfloat16",
                     .is_transposed = true});
}

TEST_CASE("bulk copies feed either instruction, and give way to ordinary ones where rows are not aligned") {
  const std::string panels = "split_array_axis(\"b_fetch\", 1, 64)\ntag_array_axes(\"b_fetch\", \"N1, N2, N0\")\n";
  for (const int extra : {24, 19}) {
    check_product(extra,
                  {.steps = staged("wgmma_64x128x16", 4, 1) + panels + swizzle + bulk + "set_options(group_band=2)",
                   .rows = 64,
                   .columns = 128});
  }
  check_product(8, {.steps = staged("mma_16x16x16", 1, 1) + bulk, .depth = 16, .is_transposed = true});
}

TEST_CASE("a sum that ends before its arrays do takes in nothing from beyond") {
  const std::string steps = staged("mma_16x16x16", 1, 1) + GENERATE(pipeline, bulk);
  const Kernel kernel = Product{.steps = steps, .has_fixed_shapes = true}.kernel();
  const Array ones = halves(std::vector(64 * 64, 1), "float16", {64, 64});
  const Outputs outputs = run_everywhere(kernel, {{"a", ones}, {"b", ones}, {"n", 35}, {"m", 40}, {"l", 37}});
  CHECK((outputs.at("c").get<float>() == std::vector(35 * 40, 37.0F)));
}

bool has_local_memory_for(const Kernel& kernel, const Device& device) {
  return all_of(lower::lower(*kernel, {.target = device.target()}).launches,
                [&](const lower::Launch& launch) { return launch.local_bytes <= device.limits().local_bytes; });
}

TEST_CASE("the attention example gives the softmax of all scores, with its weights in registers on CUDA") {
  std::string text = read_file(testing::source_path("examples/attention.lpy"));
  const bool uses_mma = GENERATE(false, true);
  if (uses_mma) text = std::regex_replace(text, std::regex("wgmma_64x[0-9]+x16"), "mma_16x16x16");
  const Kernel kernel = load_lpy(text, {.schedule = "hopper", .definitions = {{"WARPS", "4"}}}).kernel;
  CHECK(lower::lower(*kernel, {.target = Target::cuda}).buffers.at(Symbol("weight")).space ==
        ir::AddressSpace::private_memory);

  const Kernel textbook = load_lpy(R"(
kernel textbook
    domain <[h, i, j, d, e]: 0<=h<heads and 0<=i<n and 0<=j<m and 0<=d,e<64>
    arg q, k, v, out: float16
    weight(h, i, j) := exp(sum(d, float64(q[h, i, d])*k[h, j, d])/8)
    out[h, i, e] = sum(j, weight(h, i, j)*v[h, j, e])/sum(j, weight(h, i, j))
end)")
                              .kernel;
  const auto tokens = [](int count, std::uint64_t seed) {
    const std::vector<int> values = random_integers(std::size_t{64} * count, seed);
    return halves(map_to_vector(values, [](int value) { return value % 3; }), "float16", {1, count, 64});
  };
  const Arguments arguments{{"q", tokens(70, 1)}, {"k", tokens(275, 2)}, {"v", tokens(275, 3)}};
  const Array expected = run_on_c(textbook, arguments).at("out");
  for (const Device& device : devices()) {
    // A processor's compiler is slow at this much unrolled code, and its loops are the same for both instructions.
    if (!device.info().is_gpu && (uses_mma || device.target() != Target::c)) continue;
    // Without the instructions the tiles need 90 KiB, and OpenCL offers a group 48 on NVIDIA's GPUs.
    if (device.target() == Target::opencl && !has_local_memory_for(kernel, device)) continue;
    CAPTURE(device.id());
    check_close(run_on(device, kernel, arguments).at("out"), expected);
  }
}

TEST_CASE("a statement that differs from the instruction's loop is refused on every target") {
  const std::string steps = staged("mma_16x16x16", 1, 1);
  CHECK_REFUSED(lowered({.steps = steps, .dtype = "float32"}), "cannot use mma_16x16x16", "two float16");
  CHECK_REFUSED(lowered({.steps = steps, .term = "float32(a[i, k]) + float32(b[k, j])"}), "no float32 sum of products");
  CHECK_REFUSED(lowered({.steps = steps, .term = "float32(a[i, k]*b[k, j])"}), "no float32 sum of products");
  CHECK_REFUSED(lowered({.steps = R"(use_instruction("mma_16x16x16", "i_inner, j_inner, k_inner"))"}),
                "'a' is not in local memory", "add_prefetch");
  CHECK_REFUSED(lowered({.steps = R"(
add_prefetch("a", "i_inner, j_inner, k_inner", fetch_outer_inames="i_outer, j_outer, k_outer")
use_instruction("mma_16x16x16", "i_inner, j_inner, k_inner")
distribute_inames("a_dim_0, a_dim_1", [4, 8, 1]))",
                         .term = "float32(a[i + j, k])*float32(a[i + j, k])"}),
                "'a_fetch' varies with the column");
}

TEST_CASE("a layout that the instruction cannot read is refused") {
  CHECK_REFUSED(
      lowered({.steps = staged("mma_16x16x16", 1, 1) + R"(tag_array_axes("a_fetch", "stride:36, stride:1"))"}),
      "'a_fetch'", "aligned runs of 8");
  CHECK_REFUSED(lowered({.steps = staged("wgmma_64x64x16", 4, 1), .rows = 64, .columns = 64}), "'a_fetch'", "swizzle");
  CHECK_REFUSED(lowered({.steps = staged("wgmma_64x128x16", 4, 1) + swizzle, .rows = 64, .columns = 128}), "'b_fetch'",
                "split_array_axis");
}

TEST_CASE("use_instruction and distribute_inames refuse what they cannot split") {
  const auto step = [](const std::string& text) { return Product{.steps = text}.kernel(); };
  CHECK_REFUSED(step(R"(use_instruction("mma", "i_inner, j_inner, k_inner"))"), "no instruction", "'mma_16x16x16'");
  CHECK_REFUSED(step(R"(use_instruction("mma_16x16x16", "i_inner, j_inner"))"), "covers 3 loops");
  CHECK_REFUSED(step(R"(use_instruction("mma_16x16x16", "i_inner, j_inner, k_outer"))"), "'k_outer'", "constant");
  CHECK_REFUSED(step(R"(use_instruction("mma_16x16x16", "i_outer, j_inner, k_inner"))"), "'i_outer'", "tagged");
  CHECK_REFUSED(step(staged("mma_16x16x16", 4, 1)), "'i_inner'", "multiple of 64");
  CHECK_REFUSED(step(staged("wgmma_64x64x16", 2, 1)), "2 x 1 warps", "multiple of 4");
  CHECK_REFUSED(step(R"(use_instruction("mma_16x16x16", "j_inner, k_inner"))"), "covers 3 loops");
  CHECK_REFUSED(step(R"(distribute_inames("i_inner", [2, 2, 2, 2]))"), "1 to 3 axes");
}

}  // namespace loopwright::testing
