// Hand-written source.

#include <numeric>
#include <vector>

#include "loopwright/loopwright.hpp"
#include "targets.hpp"
#include "testing/catch.hpp"
#include "testing/run.hpp"

namespace loopwright::testing {
namespace {

/// Lets one source serve CUDA too.
constexpr auto for_cuda = R"(
#define __global
#define restrict
#define get_global_id(axis) (axis ? blockIdx.y*blockDim.y + threadIdx.y : blockIdx.x*blockDim.x + threadIdx.x)
#define get_global_size(axis) (gridDim.x*blockDim.x)
#define get_group_id(axis) (axis ? blockIdx.y : blockIdx.x)
#define __kernel extern "C" __global__
)";

constexpr auto portable = R"(
typedef long wide;
// __kernel void commented(int x) {}
__kernel void axpy(const float a, __global const float* restrict x, __global float *y) {
  y[get_global_id(0)] += a*x[get_global_id(0)];
}
__kernel void groups(__global int out[], unsigned char scale, wide start) {
  out[get_global_id(1)*get_global_size(0) + get_global_id(0)] = start + scale*get_group_id(1) + get_group_id(0);
}
#ifdef WANTED
__kernel void wanted(void) {}
#else
__kernel void unwanted(void) {}
#endif
#define PARAMETERS(type) type x
__kernel void hidden(PARAMETERS(int)) {}
)";

Program portable_program(const Device& device) {
  return {
      device, std::string(device.target() == Target::cuda ? for_cuda : "") + portable, {.build_options = {"-DWANTED"}}};
}

TEST_CASE("hand-written kernels run on arrays, buffers and numbers") {
  for_each_target([](const Device& device) {
    const Program program = portable_program(device);
    std::vector<float> values(1001);
    std::iota(values.begin(), values.end(), 0);
    const Array x = to_device(device, values), y = zeros(device, {1001}, "float32");
    program.launch("axpy", {1001}, {}, {2, x, y});
    const Device other = device.new_queue();
    other.wait_for(device.record());
    program.on(other).launch("axpy", {1001}, {13}, {0.5, x.lend(), y.lend()});
    other.finish();
    program.launch("axpy", {0}, {}, {1, x, y});
    for (float& value : values) value *= 2.5F;
    CHECK(y.get<float>() == values);

    const Array out = empty(device, {3, 4}, "int32");
    program.launch("groups", {4, 3}, {2, 1}, {out, 10, Scalar::of("int64", std::int64_t{100})});
    CHECK(out.get<int>() == std::vector{100, 100, 101, 101, 110, 110, 111, 111, 120, 120, 121, 121});

    const Array shared = to_device(device.with_allocator(shared_memory), std::vector<float>{1, 2, 3});
    program.launch("axpy", {1}, {}, {10, shared.view({{1}, {1}, 1}), shared.view({{1}, {1}, 2})});
    CHECK(shared.get<float>() == std::vector<float>{1, 2, 23});
    CHECK(program.kernel_names() == std::vector<std::string>{"axpy", "groups", "wanted"});
  });
}

TEST_CASE("a launch that does not fit its kernel is refused") {
  for (const Device& device : devices()) {
    CAPTURE(device.id());
    const Program program = portable_program(device);
    const Array x = zeros(device, {8}, "float32"), ints = zeros(device, {8}, "int32");
    const auto axpy = [&](const std::vector<LaunchArgument>& arguments) { program.launch("axpy", {4}, {}, arguments); };
    CHECK_REFUSED(program.launch("axpi", {1}, {}, {}), "'axpi'", "did you mean 'axpy'");
    CHECK_REFUSED(program.launch("unwanted", {1}, {}, {}), "no kernel 'unwanted'", "#if");
    CHECK_REFUSED(program.launch("hidden", {1}, {}, {1}), "cannot read the parameter 'PARAMETERS(int)'");
    CHECK_REFUSED(axpy({1, x}), "takes 3 arguments (a, x, y), but got 2");
    CHECK_REFUSED(axpy({x, x, x}), "'a' takes a single value");
    CHECK_REFUSED(axpy({1, 2, x}), "'x' takes an array");
    CHECK_REFUSED(axpy({1, ints, x}), "'x' points at float32", "int32");
    CHECK_REFUSED(axpy({1, LocalMemory{4}, x}), "'x' is not local memory");
    CHECK_REFUSED(axpy({1, x.view({{4}, {2}, 0}), x}), "'x'", "strides (2,)");
    CHECK_REFUSED(program.launch("groups", {1}, {}, {ints, 256, 0}), "'scale'", "uint8", "256");
    CHECK_REFUSED(program.launch("groups", {1}, {}, {ints, 1, 0}), "'wide'", "Scalar::of");
    CHECK_REFUSED(program.launch("wanted", {}, {}, {}), "one to three");
    CHECK_REFUSED(program.launch("wanted", {-1}, {}, {}), "negative");
    CHECK_REFUSED(program.launch("wanted", {4, 4}, {2}, {}), "number of axes");
    CHECK_REFUSED(program.launch("wanted", {10}, {4}, {}), "(4,) does not divide the global size (10,)");
    CHECK_REFUSED(program.launch("wanted", {10}, {0}, {}), "does not divide");
    if (device.target() == Target::c) continue;
    CHECK_REFUSED(program.launch("wanted", {1024, 1024}, {1024, 1024}, {}), "too large for " + device.id());
    CHECK_REFUSED(axpy({1, host(std::vector<float>(4)), x}), "'x'", "another device");
    CHECK_REFUSED(program.on(Device::host()), "built for " + device.id());
    if (device.target() == Target::opencl) CHECK_REFUSED(axpy({1, x.view({{4}, {1}, 4}), x}), "offset 4");
  }
}

TEST_CASE("a launch gives its groups local memory") {
  constexpr auto opencl = R"(
    kernel __attribute__((reqd_work_group_size(4, 1, 1))) void mirror(global int* a, local int* tile) {
      tile[get_local_id(0)] = a[get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      a[get_global_id(0)] = tile[3 - get_local_id(0)];
    })";
  constexpr auto cuda = R"(
    extern "C" __global__ void __launch_bounds__(4) mirror(int* a) {
      extern __shared__ int tile[];
      tile[threadIdx.x] = a[4*blockIdx.x + threadIdx.x];
      __syncthreads();
      a[4*blockIdx.x + threadIdx.x] = tile[3 - threadIdx.x];
    })";
  for (const Device& device : devices()) {
    if (device.target() == Target::c) continue;
    CAPTURE(device.id());
    const Program program(device, device.target() == Target::cuda ? cuda : opencl);
    const Array a = to_device(device, std::vector{0, 1, 2, 3, 4, 5, 6, 7});
    const auto most = static_cast<std::size_t>(device.limits().local_bytes);
    program.launch("mirror", {8}, {4}, {a, LocalMemory{most / 2}});
    CHECK(a.get<int>() == std::vector{3, 2, 1, 0, 7, 6, 5, 4});
    CHECK_REFUSED(program.launch("mirror", {8}, {4}, {a, LocalMemory{most + 1}}), "local memory");
    if (device.target() == Target::cuda) continue;
    CHECK_REFUSED(program.launch("mirror", {8}, {8}, {a, LocalMemory{32}}), "'mirror' in groups of (8,)");
    CHECK_REFUSED(program.launch("mirror", {8}, {4}, {a, a}), "'tile' is local memory");
  }
}

TEST_CASE("source that cannot be built is refused in the compiler's words") {
  CHECK_REFUSED(Program(Device::host(), "\n__kernel void f(int x) {}\n__kernel void g(int x) { oops; }"), "rejected",
                "oops", ":3:");
  for (const char* text : {"", "void f(int x) {}", "__kernel", "__kernel void f(", "__kernel void f() {", "kernel ("}) {
    CHECK_REFUSED(Program(Device::host(), text), "defines no kernel");
  }
}

}  // namespace
}  // namespace loopwright::testing
