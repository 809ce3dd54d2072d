// A matrix product from C++: write it, schedule it for the best device, check it, and call it.

#include <cstdio>
#include <vector>

#include <loopwright/loopwright.hpp>

namespace lw = loopwright;

namespace {

/// A group of 16 x 16 work-items computes 128 x 128 results. Each work-item keeps 2 x 2 blocks of 4 x 4 in registers.
lw::Kernel for_gpu(lw::Kernel knl, bool is_cuda) {
  knl = lw::split_iname(knl, "i", 128, {.outer_tag = "g.1"});
  knl = lw::split_iname(knl, "j", 128, {.outer_tag = "g.0"});
  knl = lw::split_iname(knl, "i_inner", 64, {.outer_iname = "i_block", .inner_iname = "i_rest", .outer_tag = "ilp"});
  knl = lw::split_iname(knl, "j_inner", 64, {.outer_iname = "j_block", .inner_iname = "j_rest", .outer_tag = "ilp"});
  knl = lw::split_iname(knl, "i_rest", 4,
                        {.outer_iname = "y", .inner_iname = "row", .outer_tag = "l.1", .inner_tag = "ilp"});
  knl = lw::split_iname(knl, "j_rest", 4,
                        {.outer_iname = "x", .inner_iname = "column", .outer_tag = "l.0", .inner_tag = "ilp"});
  knl = lw::split_iname(knl, "k", is_cuda ? 32 : 16, {.inner_tag = "unr"});

  // Both operands pass through local memory. The tile of a is stored transposed, and padded against bank conflicts.
  const char* const per_tile = "i_outer, j_outer, k_outer";
  knl =
      lw::add_prefetch(knl, "a", "i_block, y, row, k_inner", {.default_tag = "l.auto", .fetch_outer_inames = per_tile});
  knl = lw::tag_inames(knl, "a_dim_*_outer:unr");
  knl = lw::tag_array_axes(knl, "a_fetch", "stride:1, stride:132");
  knl = lw::add_prefetch(knl, "b", "j_block, x, column, k_inner", {.fetch_outer_inames = per_tile});
  knl = lw::distribute_inames(knl, "b_dim_0, b_dim_1", {16, 16}, {.vector = 4});
  if (is_cuda) knl = lw::pipeline(knl, "a_fetch, b_fetch");
  return lw::set_options(knl, {.resident_groups = 2});
}

/// A thread computes 512 x 512 results from operands that it packs for the caches, 8 x 32 at a time in vectors.
lw::Kernel for_cpu(lw::Kernel knl) {
  knl = lw::split_iname(knl, "i", 512, {.outer_tag = "g.1"});
  knl = lw::split_iname(knl, "j", 512, {.outer_tag = "g.0"});
  knl = lw::split_iname(knl, "k", 256);
  knl = lw::split_iname(knl, "i_inner", 8, {.outer_iname = "i_block", .inner_iname = "row", .inner_tag = "ilp"});
  knl = lw::split_iname(knl, "j_inner", 32, {.outer_iname = "j_block", .inner_iname = "j_rest"});
  knl = lw::split_iname(knl, "j_rest", 16,
                        {.outer_iname = "j_vector", .inner_iname = "lane", .outer_tag = "ilp", .inner_tag = "vec"});
  knl = lw::add_prefetch(knl, "a", "i_block, row, k_inner", {.fetch_outer_inames = "i_outer, j_outer, k_outer"});
  knl = lw::add_prefetch(knl, "b", "j_vector, lane, k_inner",
                         {.fetch_outer_inames = "i_outer, j_outer, k_outer, j_block"});
  return lw::prioritize_loops(knl, "k_outer, j_block, i_block, k_inner");
}

}  // namespace

int main() try {
  const lw::Kernel ref =
      lw::make_kernel("<[i, j, k]: 0<=i<n and 0<=j<m and 0<=k<l>", "c[i, j] = sum(k, a[i, k]*b[k, j])",
                      {.name = "matmul", .assumptions = "n, m, l >= 1"});
  const lw::Device device = lw::Device::best();
  const bool is_cpu = device.target() == lw::Target::c;
  const lw::Kernel knl =
      lw::add_dtypes(is_cpu ? for_cpu(ref) : for_gpu(ref, device.target() == lw::Target::cuda), {{"a, b", "float32"}});

  // Against the unscheduled kernel, at sizes that no tile divides. This throws if they differ.
  lw::auto_test_vs_ref(ref, knl, device, {.parameters = {{"n", 301}, {"m", 277}, {"l", 263}}});

  const lw::Array a = lw::to_device(device, std::vector<float>{1, 2, 3, 4}, {2, 2});
  const std::vector<float> c = lw::Executor(knl, device)({{"a", a}, {"b", a}}).at("c").get<float>();
  std::printf("[[1, 2], [3, 4]] squared is [[%g, %g], [%g, %g]]\n", c[0], c[1], c[2], c[3]);

  if (device.target() == lw::Target::opencl) return 0;
  const int size = is_cpu ? 2048 : 4096;
  const lw::Measurement speed =
      lw::benchmark(knl, device, {.parameters = {{"n", size}, {"m", size}, {"l", size}}, .quiet = true});
  std::printf("%d cubed: %s\n", size, speed.str().c_str());
} catch (const lw::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
