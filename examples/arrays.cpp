// Device arrays, from `to_device` to `gemm`, with no kernel code. docs/arrays.md explains each part.
// It runs on the best device, or on the one that its argument names.

#include <cmath>
#include <complex>
#include <cstdio>
#include <vector>

#include <loopwright/loopwright.hpp>

namespace lw = loopwright;

namespace {

/// Prints the array, and throws unless it holds these values.
void expect(const char* what, const lw::Array& array, const std::vector<double>& wanted, double tolerance = 1e-5) {
  const std::vector<double> values = lw::astype(array, "float64").get<double>();
  bool agrees = values.size() == wanted.size();
  std::printf("%-28s %s %s:", what, array.dtype().str().c_str(), array.shape().str().c_str());
  for (std::size_t at = 0; at < values.size(); ++at) {
    std::printf(" %g", values[at]);
    agrees = agrees && std::abs(values[at] - wanted[at]) <= tolerance;
  }
  std::printf("\n");
  if (!agrees) throw lw::Error({}, "that is not the expected result");
}

void views_and_arithmetic(const lw::Device& device) {
  const lw::Array a = lw::to_device(device, std::vector<float>{1, 2, 3, 4, 5, 6}, {2, 3});
  const lw::Array last_row_backwards = lw::slice(a, {-1, lw::Slice{.step = -1}});
  expect("a[-1, ::-1]", last_row_backwards, {6, 5, 4});
  expect("a.T", lw::transpose(a), {1, 4, 2, 5, 3, 6});

  // One kernel, and no temporaries. The row is broadcast.
  const lw::Array chain = 2 * a + sqrt(a * a) * last_row_backwards;
  expect("a chain", chain, {8, 14, 18, 32, 35, 36});
  expect("where(a > 2, a, 0)", lw::where(a > 2, a, 0), {0, 0, 3, 4, 5, 6});

  const lw::Array x = lw::arange(device, 5);
  lw::slice(x, {lw::Slice{.start = 1}}) += lw::slice(x, {lw::Slice{.stop = -1}});
  expect("x[1:] += x[:-1]", x, {0, 1, 3, 5, 7});
  expect("stack", lw::stack({lw::full(device, {2}, 7), lw::zeros(device, {2}, "int8")}), {7, 7, 0, 0});
}

void reductions(const lw::Device& device) {
  const lw::Array a = lw::reshape(lw::arange(device, 6.0), {2, 3});
  expect("sum(a, axis=0)", lw::sum(a, {.axis = 0}), {3, 5, 7});
  expect("a / max(a)", a / lw::max(a), {0, 0.2, 0.4, 0.6, 0.8, 1});  // the maximum never leaves the device
  expect("cumsum(a, axis=1)", lw::cumsum(a, 1), {0, 1, 3, 3, 7, 12});
}

void random_numbers(const lw::Device& device) {
  lw::RandomGenerator random(device, 2024);
  const lw::Array x = random.uniform({1000000}), y = random.uniform({1000000});
  expect("pi, by throwing darts", 4 * lw::mean(x * x + y * y < 1), {3.1416}, 0.01);
  expect("the variance of normals", lw::mean(square(random.normal({1000000}, "float32"))), {1}, 0.01);
}

void products(const lw::Device& device) {
  const lw::Array a = lw::to_device(device, std::vector<float>{1, 2, 3, 4, 5, 6}, {2, 3});
  const lw::Array c = lw::gemm("N", "T", 1.0, a, a);
  expect("a @ a.T", c, {14, 32, 32, 77});
  expect("c = c - a @ a.T/2", lw::gemm("N", "T", -0.5, a, a, 1.0, c), {7, 16, 16, 38.5});
  expect("a.T @ a[:, 0]", lw::gemv("T", 1.0, a, lw::slice(a, {lw::Slice{}, 0})), {17, 22, 27});
  expect("the trace, by einsum", lw::einsum("ii", {c}), {45.5});

  const lw::Array z = a * std::complex<double>(0, 1);
  expect("z @ z.H", real(lw::gemm("N", "C", 1.0, z, z)), {14, 32, 32, 77});
}

void array_context(const lw::Device& device) {
  const lw::ArrayContext context(device);
  const lw::Kernel scale =
      lw::make_kernel("{[iel, idof]: 0<=iel<elements and 0<=idof<dofs}", "out[iel, idof] = jacobian[iel]*u[iel, idof]");
  const lw::FrozenArray jacobian = context.freeze(context.from_host(std::vector<double>{10, 100}));
  const lw::Array u = context.from_host(std::vector<double>{1, 2, 3, 4}, {2, 2});
  const lw::Outputs outputs = context.call(scale, {{"jacobian", context.thaw(jacobian)}, {"u", lw::transpose(u)}});
  expect("a kernel, on a view", outputs.at("out"), {10, 30, 200, 400});
}

}  // namespace

int main(int argc, char** argv) try {
  const lw::Device device = argc > 1 ? lw::Device::open(argv[1]) : lw::Device::best();
  views_and_arithmetic(device);
  reductions(device);
  random_numbers(device);
  products(device);
  array_context(device);
} catch (const lw::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
