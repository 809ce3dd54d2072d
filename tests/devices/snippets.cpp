// ElementwiseKernel and ReductionKernel.

#include <algorithm>
#include <complex>
#include <numeric>
#include <vector>

#include "loopwright/loopwright.hpp"
#include "targets.hpp"
#include "testing/catch.hpp"
#include "testing/run.hpp"

namespace loopwright::testing {
namespace {

using Floats = std::vector<float>;
using Ints = std::vector<int>;
using Complex = std::complex<double>;

constexpr std::size_t several_groups = 70'001;

TEST_CASE("a snippet runs for each element, with numbers, a preamble and C's functions") {
  const ElementwiseKernel kernel("const uint step, float *in, float * out, int64_t *index, double unused", R"(
      index[i] = n - i*(int64_t)step;
      if (in[i] < 0) continue;  // in[i] = 0
      out[i] += min(TWICE(first_of(in + i)), sqrt(16.0f)) + (in[i] < FLT_MAX))",
                                 {.preamble = "#define TWICE(x) (2*(x))\n"
                                              "float first_of(__global const float *x) { return *x; }"});
  const Floats in = random_values<float>(several_groups);
  Floats expected(in.size());
  std::vector<std::int64_t> indices;
  for (std::size_t at = 0; at < in.size(); ++at) {
    expected[at] = in[at] < 0 ? in[at] : in[at] + std::min(2 * in[at], 4.0F) + 1;
    indices.push_back(std::ssize(in) - 3 * static_cast<std::int64_t>(at));
  }
  for_each_target([&](const Device& device) {
    const Array out = to_device(device, in), index = empty(device, {in.size()}, "int64");
    kernel({3, to_device(device, in), out, index, 0});
    CHECK(out.get<float>() == expected);
    CHECK(index.get<std::int64_t>() == indices);
    const Array nothing = empty(device, {0}, "float32");
    kernel({3, nothing, nothing, empty(device, {0}, "int64"), 0});
  });
}

TEST_CASE("a snippet takes any view, and may work in place") {
  const ElementwiseKernel add("int *x, int *y", "y[i] += 10*x[i] + i");
  for (const Device& device : devices()) {
    CAPTURE(device.id());
    const auto after = [&](const Layout& x, const Layout& y) {
      const Array whole = to_device(device, Ints{1, 2, 3, 4, 5, 6});
      add({whole.view(x), whole.view(y)});
      return whole.get<int>();
    };
    CHECK(after({{2}, {1}, 1}, {{2}, {1}, 4}) == Ints{1, 2, 3, 4, 25, 37});
    CHECK(after({{2}, {1}, 1}, {{2}, {1}, 1}) == Ints{1, 22, 34, 4, 5, 6});
    CHECK(after({{3}, {0}, 0}, {{3}, {-2}, 5}) == Ints{1, 14, 3, 15, 5, 16});
    CHECK(after({{2, 3}, {1, 2}}, {{2, 3}, {1, 2}}) == Ints{11, 23, 35, 47, 59, 71});
    CHECK(after({{}, {}, 0}, {{}, {}, 1}) == Ints{1, 12, 3, 4, 5, 6});
    CHECK_REFUSED(after({{2}, {1}, 0}, {{2}, {1}, 1}), "'x'", "'y'", "overlap");
    CHECK_REFUSED(after({{2}, {1}, 0}, {{2}, {0}, 4}), "'y'", "broadcast");
  }
}

TEST_CASE("a snippet may read and write other elements than its own") {
  const ElementwiseKernel scatter("int *out, const int *place, int *x", "out[place[i]] = x[i + 1] - x[i]");
  const WarningLog log;
  const ReductionKernel variation("int32", "0", "a + b", "i > 0 ? abs(x[i] - x[i - 1]) : 0", "int *x");
  for (const Device& device : devices()) {
    CAPTURE(device.id());
    const Array out = zeros(device, {4}, "int32"), x = to_device(device, Ints{1, 5, 2});
    scatter({out, to_device(device, Ints{3, 0}), x});
    CHECK(out.get<int>() == Ints{-3, 0, 0, 4});
    CHECK(variation({x}).item<int>() == 7);
  }
  CHECK(log.warnings().empty());
}

TEST_CASE("a snippet has PyOpenCL's complex functions") {
  const Complex z(0.5, -1.25), w(2, 0.75);
  const std::vector<std::pair<std::string, Complex>> cases{
      {"new(1, 2)", {1, 2}},
      {"fromreal(cdouble_abs(z))", std::abs(z)},
      {"neg(z)", -z},
      {"new(cdouble_imag(z), cdouble_real(z))", {z.imag(), z.real()}},
      {"add(z, w)", z + w},
      {"fromreal(cdouble_abs_squared(z))", std::norm(z)},
      {"addr(z, 3)", z + 3.0},
      {"radd(3, z)", z + 3.0},
      {"sub(z, w)", z - w},
      {"mul(z, w)", z * w},
      {"mulr(z, 3)", z * 3.0},
      {"rmul(3, z)", z * 3.0},
      {"divide(z, w)", z / w},
      {"divider(z, 3)", z / 3.0},
      {"rdivide(3, z)", 3.0 / z},
      {"pow(z, w)", std::pow(z, w)},
      {"powr(z, 3)", z * z * z},
      {"rpow(3, z)", std::pow(3.0, z)},
      {"conj(z)", std::conj(z)},
      {"sqrt(z)", std::sqrt(z)},
      {"exp(z)", std::exp(z)},
      {"log(z)", std::log(z)},
      {"sin(z)", std::sin(z)},
      {"cos(z)", std::cos(z)},
      {"tan(z)", std::tan(z)},
      {"sinh(z)", std::sinh(z)},
      {"cosh(z)", std::cosh(z)},
      {"tanh(z)", std::tanh(z)}};
  std::string code;
  std::vector<Complex> expected;
  for (const auto& [text, value] : cases) {
    code += "if (i == " + std::to_string(expected.size()) + ") out[i] = cdouble_" + text + ";\n";
    expected.push_back(value);
  }
  const ElementwiseKernel kernel("cdouble_t z, cdouble_t w, cdouble_t *out", code);
  for_each_target([&](const Device& device) {
    const Array out = zeros(device, {cases.size()}, "complex128");
    kernel({z, w, out});
    check_close(out, host(expected));
  });
}

TEST_CASE("a reduction folds numbers and structs, and gives its neutral element for none") {
  struct Best {
    float value;
    std::int64_t place;
  };
  const ReductionKernel dot("float64", "0", "a + b", "scale*x[i]*a[i]", "float scale, const float *x, const float *a");
  const ReductionKernel first_largest(
      DType::record("best", {{"value", "float32"}, {"place", "int64"}}), "at(-INFINITY, -1)",
      "a.value > b.value || (a.value == b.value && a.place < b.place) ? a : b", "at(x[i], i)", "float *x",
      {.preamble = "best at(float value, long place) { best both = {value, place}; return both; }"});
  Floats x = random_values<float>(several_groups);
  x[40'000] = x[69'000] = 9;
  for_each_target([&](const Device& device) {
    const Array array = to_device(device, x);
    const auto best_of = [&](const Array& values) {
      Best best{};
      first_largest({values}).read(std::as_writable_bytes(std::span(&best, 1)));
      return std::pair(best.value, best.place);
    };
    const auto best = best_of(array);
    CHECK(best == std::pair(9.0F, std::int64_t{40'000}));
    CHECK(dot({2, array, array}).item<double>() == 2 * std::inner_product(x.begin(), x.end(), x.begin(), 0.0));
    CHECK(best_of(empty(device, {0}, "float32")).second == -1);
  });
}

TEST_CASE("a snippet that cannot be right is refused") {
  CHECK_REFUSED(ElementwiseKernel("float *", "x[i] = 1"), "cannot read the parameter 'float *'");
  CHECK_REFUSED(ElementwiseKernel("x", "x[i] = 1"), "cannot read the parameter 'x'");
  CHECK_REFUSED(ElementwiseKernel("float *x,, int k", "x[i] = 1"), "missing");
  CHECK_REFUSED(ElementwiseKernel("float *x, int x", "x[i] = 1"), "two parameters named 'x'");
  CHECK_REFUSED(ElementwiseKernel("flaot *x", "x[i] = 1"), "'flaot'", "types");
  CHECK_REFUSED(ElementwiseKernel("half *x", "x[i] = 1"), "half precision");
  CHECK_REFUSED(ElementwiseKernel("float *x, int i", "x[i] = 1"), "'i' is the index");
  CHECK_REFUSED(ElementwiseKernel("float a", "a = 1"), "needs an array");
  CHECK_REFUSED(ElementwiseKernel("const float *x", "++x[i]"), "'x' is const");
  CHECK_REFUSED(ElementwiseKernel("float *x", " // nothing"), "operation is empty");
  CHECK_REFUSED(ReductionKernel("int32", "", "a + b", "x[i]", "int *x"), "neutral element is empty");
  CHECK_REFUSED(ReductionKernel(DType(), "0", "a + b", "x[i]", "int *x"), "dtype");

  const ElementwiseKernel scale("int k, float *x, float *y", "y[i] = k*x[i]", {.name = "scale"});
  const Array two = host(Floats{1, 2});
  CHECK_REFUSED(scale({1, two}), "'scale' takes 3 arguments (k, x, y), but got 2");
  CHECK_REFUSED(scale({1, 2, two}), "'x' is an array");
  CHECK_REFUSED(scale({1, two, host(Floats{1, 2, 3})}), "'y' has 3 elements, but 'x' has 2");
  CHECK_REFUSED(scale({1, two, host(Ints{1, 2})}), "'y'", "float32", "int32");
  CHECK_REFUSED(scale({0.5, two, two}), "'k'", "0.5");
  if (devices().size() > 1)
    CHECK_REFUSED(scale({1, two, to_device(devices()[1], Floats{1, 2})}), "'y'", devices()[1].id());
  CHECK_REFUSED(ElementwiseKernel("float *x", "x[i] = oops")({two}), "rejected", "oops");
  CHECK_REFUSED(ElementwiseKernel("float *x", "CLEAR(x[i])", {.preamble = "#define CLEAR(v) v = 0"})({two}),
                "rejected");
  CHECK(two.get<float>() == Floats{1, 2});
}

}  // namespace
}  // namespace loopwright::testing
