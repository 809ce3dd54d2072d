#include "gemm_schedules.hpp"

#include <algorithm>

#include "loopwright/support/format.hpp"
#include "loopwright/transforms/data.hpp"
#include "loopwright/transforms/instructions.hpp"
#include "loopwright/transforms/program.hpp"

namespace loopwright::arrays {
namespace {

constexpr int gpu_tile = 128;
constexpr int processor_tile = 512;

/// The elements that one load from local memory takes.
int run_of(std::size_t element_size) { return std::min(4, static_cast<int>(16 / element_size)); }

/// Each of the 16 work-items along `local` takes a run of results from each block.
Kernel split_for_gpu(Kernel kernel, const std::string& iname, int tile, int run, const char* group, const char* local) {
  kernel = split_iname(kernel, iname, tile, {.outer_tag = group});
  kernel = split_iname(kernel, iname + "_inner", std::int64_t{16} * run,
                       {.outer_iname = iname + "_block", .inner_iname = iname + "_rest", .outer_tag = "ilp"});
  return split_iname(
      kernel, iname + "_rest", run,
      {.outer_iname = iname + "_lane", .inner_iname = iname + "_run", .outer_tag = local, .inner_tag = "ilp"});
}

/// In local memory a tile always runs along the results, as the work-items read it. `iname` is `i` or `j`.
Kernel stage_on_gpu(Kernel kernel, const std::string& array, const std::string& iname, ProductForm::Factor factor,
                    int tile) {
  const bool is_left = iname == "i";
  const std::string along_k = array + "_k", along_results = array + "_result";
  PrefetchOptions options{.dim_arg_names = is_left ? Names{along_results, along_k} : Names{along_k, along_results},
                          .fetch_outer_inames = "i_outer, j_outer, k_outer"};
  if (factor.runs_along_k) options.default_tag = "l.auto";
  kernel = add_prefetch(kernel, array, fmt::format("{0}_block, {0}_lane, {0}_run, k_inner", iname), options);

  // A tile that is turned on the way in is padded against bank conflicts.
  const int run = run_of(factor.element_size), pitch = factor.runs_along_k ? tile + run : tile;
  kernel =
      tag_array_axes(kernel, array + "_fetch",
                     is_left ? fmt::format("stride:1, stride:{}", pitch) : fmt::format("stride:{}, stride:1", pitch));
  if (factor.runs_along_k) return tag_inames(kernel, array + "_*_outer:unr", {.ignore_nonexistent = true});
  return distribute_inames(kernel, {along_k, along_results}, {16, 16}, {.vector = run});
}

/// A group of 16 x 16 work-items keeps a tile of results in registers.
Kernel schedule_for_gpu(Kernel kernel, const ProductForm& form, bool is_cuda) {
  const int tile = form.is_small || form.sum_size > 8 ? gpu_tile / 2 : gpu_tile;
  kernel = split_for_gpu(kernel, "i", tile, run_of(form.sum_size), "g.1", "l.1");
  kernel = split_for_gpu(kernel, "j", tile, run_of(form.sum_size), "g.0", "l.0");
  // OpenCL promises only 32 KB of local memory.
  kernel = split_iname(kernel, "k", (is_cuda ? 32 : 16) / (form.sum_size > 4 ? 2 : 1), {.inner_tag = "unr"});
  kernel = stage_on_gpu(kernel, "a", "i", form.a, tile);
  kernel = stage_on_gpu(kernel, "b", "j", form.b, tile);
  if (is_cuda) kernel = pipeline(kernel, "a_fetch, b_fetch");
  return set_options(kernel, {.resident_groups = form.sum_size > 4 && tile == gpu_tile ? 1 : 2});
}

/// A thread computes a tile of results from operands that it packs for the caches, some rows of two vectors at a time.
Kernel schedule_for_processor(Kernel kernel, const ProductForm& form, Target target) {
  // The sums and the packed operands must fit on the stack, which is short on OpenCL.
  const bool is_c = target == Target::c;
  const auto width = static_cast<std::int64_t>(std::max<std::size_t>(form.sum_size, 4));
  const int tile = !is_c ? 64 : form.is_small ? 128 : width > 4 ? processor_tile / 2 : processor_tile;
  const std::int64_t lanes = 64 / width;
  kernel = split_iname(kernel, "i", tile, {.outer_tag = "g.1"});
  kernel = split_iname(kernel, "j", tile, {.outer_tag = "g.0"});
  kernel = split_iname(kernel, "k", is_c ? 256 : 1024 / width);
  kernel = split_iname(kernel, "i_inner", form.is_complex ? 4 : 8,
                       {.outer_iname = "i_block", .inner_iname = "row", .inner_tag = "ilp"});
  kernel = split_iname(kernel, "j_inner", 2 * lanes, {.outer_iname = "j_block", .inner_iname = "j_rest"});
  // PoCL vectorises a plain loop, but not one that is unrolled already.
  kernel = split_iname(
      kernel, "j_rest", lanes,
      {.outer_iname = "j_vector", .inner_iname = "lane", .outer_tag = "ilp", .inner_tag = is_c ? "vec" : "ilp.seq"});
  kernel = add_prefetch(kernel, "a", "i_block, row, k_inner", {.fetch_outer_inames = "i_outer, j_outer, k_outer"});
  kernel = add_prefetch(kernel, "b", "j_vector, lane, k_inner",
                        {.fetch_outer_inames = "i_outer, j_outer, k_outer, j_block"});
  return prioritize_loops(kernel, "k_outer, j_block, i_block, k_inner");
}

}  // namespace

std::string ProductForm::str() const {
  return fmt::format("{} {} {} {} {} {} {}", a.element_size, a.runs_along_k, b.element_size, b.runs_along_k, sum_size,
                     is_complex, is_small);
}

bool is_small_product(std::int64_t rows, std::int64_t columns, const DeviceInfo& device) {
  const int tile = device.is_gpu ? gpu_tile : processor_tile;
  return (rows / tile) * (columns / tile) < device.compute_units;
}

Kernel schedule_product(const Kernel& kernel, const ProductForm& form, const DeviceInfo& device) {
  return device.is_gpu ? schedule_for_gpu(kernel, form, device.target == Target::cuda)
                       : schedule_for_processor(kernel, form, device.target);
}

}  // namespace loopwright::arrays
