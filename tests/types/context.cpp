// Values whose type depends on where they stand, and the steps that move them.

#include <cmath>
#include <string>
#include <vector>

#include "loopwright/loopwright.hpp"
#include "testing/load.hpp"
#include "testing/run.hpp"

namespace loopwright::testing {
namespace {

using Ints = std::vector<int>;

/// What the kernel stores to `out`, which has four elements. `x` is 3, 0, 5, 7, 0, 0.
template <class T>
std::vector<T> output_of(const std::string& dtype, const std::string& body, const std::string& steps = "") {
  const std::string head = "kernel k\ndomain <[i]: 0<=i<4>\ndomain <[k]: 0<=k<6>\narg x: int32[6]\narg out: " + dtype;
  const Kernel kernel = load_lpy(head + "[4]\n" + body + "\nend\nschedule s\n" + steps + "\nend").kernel;
  return run_everywhere(kernel, {{"x", host(Ints{3, 0, 5, 7, 0, 0})}}).at("out").get<T>();
}

TEST_CASE("a reduction counts truth values wherever a number is needed") {
  const std::string steps = GENERATE("", "realize_reduction()", R"(tag_inames("k:l.0"))",
                                     "split_iname('k', 4)\nsplit_reduction_inward('k_inner')");
  INFO(steps);
  CHECK(output_of<int>("int32", "out[i] = sum(k, x[k] > 2*i)", steps) == Ints{3, 3, 2, 1});
  CHECK(output_of<double>("float64", "out[i] = sum(k, x[k] > 2*i)/4", steps) == std::vector{0.75, 0.75, 0.5, 0.25});
  CHECK(output_of<int>("int32", "out[i] = max(k, (x[k] > 2*i) + (x[k] > 4*i))", steps) == Ints{2, 2, 1, 1});
  CHECK(output_of<int>("int32", "out[i] = sum(k, x[k] > 2*i) & (i > 0)", steps) == Ints{0, 1, 1, 1});
  CHECK(output_of<int>("int32", "out[i] = uint8(254) + abs(sum(k, x[k] > 2*i))", steps) == Ints{1, 1, 0, 255});
  CHECK(output_of<int>("int32", "<> seen = sum(k, x[k] > 3*i)\nout[i] = seen", steps) == Ints{1, 1, 1, 0});
}

TEST_CASE("the greatest of no counts is 0") {
  const Kernel kernel = make_kernel("{[i, k]: 0<=i<3 and 0<=k<i}", "out[i] = 1*max(k, (k >= 0) + (k > 0))");
  CHECK(run_on_c(kernel, {}).at("out").get<int>() == Ints{0, 1, 2});
}

TEST_CASE("a precomputed count of truth values still counts") {
  const std::string steps = GENERATE("", "precompute('alive', 'i')", "precompute('alive', 'i')\ninfer_unknown_types()",
                                     "precompute('alive', 'i')\nadd_prefetch('alive_0', 'i')");
  INFO(steps);
  const std::string rule = "alive(p) := (x[p] > 0) + (x[p + 1] > 0) + (x[p + 2] > 0)\n";
  CHECK(output_of<int>("int32", rule + "out[i] = alive(i)", steps) == Ints{2, 2, 2, 1});
  CHECK(output_of<int>("int32", rule + "out[i] = uint8(254) + alive(i)", steps) == Ints{0, 0, 0, 255});
  CHECK(output_of<int>("int32", rule + "out[i] = 10*alive(i) + (alive(i) & (i > 0))", steps) == Ints{20, 21, 21, 11});
}

TEST_CASE("a precomputed value has the precision that it had where it is used") {
  const std::string steps = GENERATE("", "precompute('f', 'i')", "precompute('f', 'i')\nprecompute('g', 'i')");
  INFO(steps);
  const std::string outer = "\nf(p) := g(p)\n";
  const auto sines = output_of<double>("float64", "g(p) := sin(p)" + outer + "out[i] = f(i)", steps);
  CHECK(std::abs(sines[3] - std::sin(3.0)) < 1e-15);
  CHECK(output_of<double>("float64", "g(p) := 0.5*(p + 20000001)" + outer + "out[i] = f(i) - 10000000", steps) ==
        std::vector{0.5, 1.0, 1.5, 2.0});
}

TEST_CASE("a precomputed value waits for the type of its assignee") {
  const Kernel staged = precompute(make_kernel("{[i]: 0<=i<4}", "f(p) := sin(p)\nout[i] = f(i)*x[i]"), "f", "i");
  const Outputs outputs = run_on_c(infer_unknown_types(staged), {{"x", host(std::vector(4, 1.0))}});
  CHECK(std::abs(outputs.at("out").get<double>()[3] - std::sin(3.0)) < 1e-15);
}

TEST_CASE("a temporary that becomes a rule keeps the value that it stored") {
  const std::string steps = GENERATE("", "assignment_to_subst('t')");
  INFO(steps);
  CHECK(output_of<int>("int32", "<> t = (x[i] > 1) + (x[i] > 4)\nout[i] = 2*t", steps) == Ints{2, 0, 2, 2});
  CHECK(output_of<float>("float32", "<> t = 2\nout[i] = t*float16(10000*x[i] % 65536)", steps)[2] == 99968.0F);
  CHECK(output_of<double>("float64", "<> t = 0.5*(i + 20000001)\nout[i] = t - 10000000", steps) ==
        std::vector{0.0, 1.0, 2.0, 2.0});
}

TEST_CASE("a value that a subscript converts or compares is not taken for an integer") {
  const std::string subscript = GENERATE("int32(step*i)", "i if step > 0.5 else 0");
  const Kernel kernel = make_kernel("{[i]: 0<=i<4}", "out[i] = x[" + subscript + "]",
                                    {.kernel_data = {GlobalArg("x", "float64", "4"), "..."}});
  CHECK_REFUSED(generate_code(kernel), "the type of 'step' is not known");
}

TEST_CASE("a size of type uint64 can stand in a subscript beside an iname") {
  const Kernel kernel =
      make_kernel("{[i]: 0<=i<n}", "out[n - 1 - i] = i", {.kernel_data = {ValueArg("n", "uint64"), "..."}});
  CHECK(run_everywhere(kernel, {{"n", 3}}).at("out").get<int>() == Ints{2, 1, 0});
}

TEST_CASE("round brackets and negative subscripts get a word of advice") {
  const Arguments x{{"x", host(Ints{1, 2})}};
  CHECK_REFUSED(run_on_c(make_kernel("{[i]: 0<=i<2}", "out[i] = x(i)"), x), "as a function", "square brackets");
  CHECK_REFUSED(run_on_c(make_kernel("{[i]: 0<=i<2}", "out[i] = x[-1]"), x), "does not count from the end");
}

}  // namespace
}  // namespace loopwright::testing
