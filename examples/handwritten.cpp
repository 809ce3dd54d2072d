// Kernels from your own C: a line of it, or a whole source. docs/handwritten.md explains each part.
// It runs on the best device, or on the one that its argument names.

#include <array>
#include <complex>
#include <cstdio>
#include <span>
#include <vector>

#include <loopwright/loopwright.hpp>

namespace lw = loopwright;

namespace {

void expect(const char* what, bool holds) {
  std::printf("%s: %s\n", what, holds ? "right" : "WRONG");
  if (!holds) throw lw::Error({}, "that is not the expected result");
}

void elementwise(const lw::Device& device) {
  const lw::ElementwiseKernel combine("float a, float *x, float *y", "y[i] = a*x[i] + square(y[i])",
                                      {.preamble = "float square(float v) { return v*v; }"});
  const lw::Array y = lw::to_device(device, std::vector<float>{1, 2, 3});
  combine({10, lw::to_device(device, std::vector<float>{1, 0, 1}), y});
  expect("a linear combination", y.get<float>() == std::vector<float>{11, 4, 19});

  using Complex = std::complex<float>;
  const lw::ElementwiseKernel turn("cfloat_t factor, cfloat_t *z", "z[i] = cfloat_mul(factor, z[i])");
  const lw::Array z = lw::to_device(device, std::vector<Complex>{{1, 2}});
  turn({Complex(0, 1), z});
  expect("a complex product", z.item<Complex>() == Complex(-2, 1));
}

void minimum_and_maximum(const lw::Device& device) {
  const lw::DType range = lw::DType::record("range", {{"low", "float32"}, {"high", "float32"}});
  const lw::ReductionKernel extremes(
      range, "between(INFINITY, -INFINITY)", "between(fmin(a.low, b.low), fmax(a.high, b.high))", "between(x[i], x[i])",
      "const float *x", {.preamble = "range between(float low, float high) { range r = {low, high}; return r; }"});
  std::array<float, 2> found{};
  extremes({lw::to_device(device, std::vector<float>{3, -1, 4, 1, 5})}).read(std::as_writable_bytes(std::span(found)));
  expect("the minimum and the maximum in one pass", found == std::array<float, 2>{-1, 5});
}

void whole_source(const lw::Device& device) {
  const char* opencl_or_c = R"(
    __kernel void scale(float factor, __global float *a) { a[get_global_id(0)] *= factor; })";
  const char* cuda = R"(
    extern "C" __global__ void scale(float factor, float *a) { a[blockIdx.x*blockDim.x + threadIdx.x] *= factor; })";
  const lw::Program program(device, device.target() == lw::Target::cuda ? cuda : opencl_or_c);
  const lw::Array a = lw::to_device(device, std::vector<float>{1, 2, 3, 4});
  program.launch("scale", {4}, {2}, {0.5, a});
  expect("two groups of two", a.get<float>() == std::vector<float>{0.5, 1, 1.5, 2});
}

}  // namespace

int main(int argc, char** argv) try {
  const lw::Device device = argc > 1 ? lw::Device::open(argv[1]) : lw::Device::best();
  elementwise(device);
  minimum_and_maximum(device);
  whole_source(device);
} catch (const lw::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
