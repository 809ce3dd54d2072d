// Steps that could change the type in which a value is computed or stored.

#include <cmath>
#include <complex>
#include <cstdint>
#include <string>
#include <vector>

#include "loopwright/loopwright.hpp"
#include "testing/load.hpp"
#include "testing/run.hpp"

namespace loopwright::testing {
namespace {

using Ints = std::vector<int>;
using Reals = std::vector<double>;
using Bytes = std::vector<std::uint8_t>;

/// `i` and `j` have two values, and `k` three.
Kernel kernel_of(const std::string& body, const std::string& steps = "") {
  const std::string head = "kernel main\ndomain <[i]: 0<=i<2>\ndomain <[j]: 0<=j<2>\ndomain <[k]: 0<=k<3>\n";
  return load_lpy(head + body + "\nend\nschedule s\n" + steps + "\nend").kernel;
}

template <class T>
std::vector<T> output_of(const Kernel& kernel, const Arguments& arguments) {
  return run_on_c(kernel, arguments).at("out").get<T>();
}

/// `sum` declares `s`, which gets `term` for each `k`, and goes to `out`.
Kernel factored(const std::string& arguments, const std::string& sum, const std::string& term,
                const std::string& options = "") {
  return kernel_of(arguments + "\nfor i\n" + sum + " s = 0 {id=clear}\nfor k\ns = s + " + term + " {id=add, dep=clear" +
                       options + "}\nend\nout[i] = s {dep=add}\nend",
                   "collect_common_factors_on_increment('s')");
}

TEST_CASE("a factor stays in a sum that may hold what an earlier iteration added") {
  const auto collected = [](const std::string& clear) {
    return kernel_of("temporary s: float64[2]\nfor i\n" + clear +
                         "\ns[j] = s[j] + w[i]*a[j] {id=add, dep=clear}\nout[i] = s[0] {dep=add}\nend",
                     "collect_common_factors_on_increment('s')");
  };
  const Arguments arguments{{"w", host(Reals{2, 3})}, {"a", host(Reals{5, 7})}};
  CHECK(output_of<double>(collected("domain <[m]: 0<=m<2>\ns[m] = 0 {id=clear}"), arguments) == Reals{10, 15});
  CHECK(output_of<double>(collected("domain <[m]: i<=m<2>\ns[m] = 0 {id=clear}"), arguments) == Reals{10, 25});
}

TEST_CASE("a common factor is evaluated only where an increment has run") {
  const Array a = host(Reals{1, 2, 3});
  const Kernel gathered = factored("arg w: float64[2]\narg a: float64[3]", "<>", "w[p[i]]*a[k]", ", if=p[i]>=0");
  CHECK(output_of<double>(gathered, {{"w", host(Reals{2, 5})}, {"p", host(Ints{0, -2'000'000'000})}, {"a", a}}) ==
        Reals{12, 0});
  const Arguments weights{{"w", host(Reals{NAN, 2})}, {"a", a}};
  CHECK(output_of<double>(factored("", "<>", "w[i]*a[k]", ", if=isfinite(w[i])"), weights) == Reals{0, 12});
  CHECK(output_of<double>(factored("arg a: float64[3]", "<>", "w[i]*a[k]", ", if=k<i"), weights) == Reals{0, 2});

  const Kernel maybe_empty = factored("domain <[p]: 0<=p<n>", "<>", "w[i]*p");
  CHECK(output_of<double>(maybe_empty, {{"w", host(Reals{1, 2})}, {"n", 3}}) == Reals{9, 18});
  CHECK(output_of<double>(maybe_empty, {{"w", host(Reals{NAN, 2})}, {"n", 0}}) == Reals{0, 0});
}

TEST_CASE("what a common factor leaves behind is computed in the type that it had") {
  const Array large = host(Ints{2'000'000'000, 2'000'000'000, 0});
  CHECK(output_of<double>(factored("arg w: float64[2]\narg a: int32[3]", "<>", "w[i]*a[k]"),
                          {{"w", host(Reals{1, 2})}, {"a", large}}) == Reals{4e9, 8e9});
  CHECK(output_of<float>(factored("arg a: int32[3]", "<>", "0.5*a[k]"), {{"a", large}}) == std::vector{2e9F, 2e9F});

  const std::string narrow = "arg w: int32[2]\narg a: uint8[3]\narg out: int32[2]";
  const Arguments bytes{{"w", host(Ints{1, 2})}, {"a", host(Bytes{200, 3, 4})}};
  CHECK(output_of<int>(factored(narrow, "<>", "w[i]*a[k]*a[k]"), bytes) == Ints{40025, 80050});
  CHECK(output_of<int>(factored(narrow, "<uint8>", "w[i]*a[k]"), bytes) == Ints{207, 158});
  CHECK_REFUSED(factored(narrow, "<int32>", "a[i]*a[k]"), "share no factor");
  CHECK_REFUSED(factored(narrow, "<bool>", "w[i]*a[k]"), "truth values");
}

TEST_CASE("a table that becomes a rule computes with inames, whatever its readers' subscripts are") {
  const std::string steps = GENERATE("", "assignment_to_subst('t')");
  INFO(steps);
  const auto table = [&](const std::string& value, const std::string& read) {
    return kernel_of("domain <[p]: 0<=p<256>\n<> t[p] = " + value + "\nout[j] = " + read, steps);
  };
  CHECK(output_of<int>(table("p*p", "t[x[j]]"), {{"x", host(Bytes{3, 200})}}) == Ints{9, 40000});
  CHECK(output_of<int>(table("(p - 5)//2", "t[x[j]]"), {{"x", host(std::vector<std::uint64_t>{3, 20})}}) ==
        Ints{-1, 7});
  CHECK(output_of<float>(table("p*float16(1000)", "t[200]"), {}) == std::vector{2e5F, 2e5F});

  const Kernel wrapping = kernel_of("arg s, u: uint32\narg a: int32[7]\n<> t = s - u\nout[i] = a[(t + i) % 7]", steps);
  CHECK(output_of<int>(wrapping, {{"s", 1}, {"u", 2}, {"a", host(Ints{0, 1, 2, 3, 4, 5, 6})}}) == Ints{3, 4});
}

TEST_CASE("a buffer has the type of its array, however late that is given") {
  const std::string steps = GENERATE("", "buffer_array('out', 'i')",
                                     "buffer_array('out', 'i', init_expression='0', store_expression='base + buffer')");
  INFO(steps);
  const Kernel sums = kernel_of("for k, i\nout[i] = out[i] + x[k]\nend", steps);
  CHECK(output_of<int>(sums, {{"out", host(Ints{0, 5})}, {"x", host(Reals{0.6, 1.6, 0.6})}}) == Ints{1, 6});

  const Kernel inferred =
      kernel_of("out[j] = y[j] {id=first}\nfor k, i\nout[i] = out[i] + x[k] {id=add, dep=first}\nend",
                steps.empty() ? steps : steps.substr(0, steps.size() - 1) + ", within='id:add')");
  CHECK(output_of<double>(inferred, {{"y", host(Reals{0, 1})}, {"x", host(Ints{2'000'000'000, 2'000'000'000, 0})}}) ==
        Reals{4e9, 4e9 + 1});
}

TEST_CASE("what a stage fills cannot be buffered") {
  CHECK_REFUSED(kernel_of("f(p) := a[p] + 1\nout[i] = f(i)", "precompute('f', 'i')\nbuffer_array('f_0', 'i')"),
                "buffering 'f_0'", "fills it");
}

TEST_CASE("the parts of a split temporary keep its type") {
  const Kernel kernel = kernel_of(
      "arg a: int32[2]\narg x: float64[2]\nfor i\n<> t = a[i] {id=p}\n<> y = t*t {id=q, dep=p}\n"
      "t = x[i] {id=r, dep=q}\nout[i] = y + t {dep=r}\nend",
      "split_temporary('t')");
  CHECK(output_of<double>(kernel, {{"a", host(Ints{2, 100'000})}, {"x", host(Reals{0, 0})}}) == Reals{4, 1e10});
}

TEST_CASE("stages share a temporary only if their types agree") {
  const std::string steps = GENERATE(
      "precompute('f', temporary_name='w')\nprecompute('g', temporary_name='w')",
      "add_prefetch('a', temporary_name='w')\nadd_prefetch('x', temporary_name='w')",
      "add_dtypes({'a': 'int32'})\nprecompute('g', temporary_name='w')\nadd_prefetch('a', temporary_name='w')");
  INFO(steps);
  const std::string body = "f(p) := a[p]\ng(p) := x[p]\n<> y[i] = f(i) - 20000000\nout[j] = y[1 - j] + g(j)";
  const Array a = host(Ints{20'000'001, 20'000'003});
  CHECK(output_of<int>(kernel_of(body, steps), {{"a", a}, {"x", host(Ints{1, 1})}}) == Ints{4, 2});
  CHECK_REFUSED(run_on_c(kernel_of(body, steps), {{"a", a}, {"x", host(std::vector{1.0F, 1.0F})}}), "'w' cannot hold");
  CHECK_REFUSED(kernel_of("arg a: int32[2]\narg x: float32[2]\n" + body,
                          "add_prefetch('a', temporary_name='w')\nprecompute('g', temporary_name='w')"),
                "its values are float32");
}

TEST_CASE("a callee computes with a value in the type that it declares") {
  const auto calling = [](const std::string& domain, const std::string& value, DType dtype,
                          const std::string& argument) {
    const Kernel callee =
        make_function(domain, "r[q] = " + value,
                      {.kernel_data = {GlobalArg("r", {}, "2"), ValueArg("c", dtype), "..."}, .name = "g"});
    return merge({make_kernel("{[i]: 0<=i<2}", "[i]: out[i] = g(" + argument + ")"), callee});
  };
  const std::string both = "{[q]: 0<=q<2}";
  CHECK(output_of<float>(calling(both, "c*float16(1000)", "int32", "100"), {}) == std::vector{1e5F, 1e5F});
  const Kernel bounded = add_dtypes(calling("{[q]: 0<=q<2 and q<c}", "c*c", "int32", "s"), {{"s", "uint8"}});
  CHECK(output_of<int>(bounded, {{"s", 20}}) == Ints{400, 400});
  const Kernel rounded = add_dtypes(calling(both, "c + 0d", "float32", "0.5*s"), {{"s", "int32"}});
  CHECK(output_of<double>(rounded, {{"s", 20'000'001}}) == Reals{1e7, 1e7});
}

TEST_CASE("a packed copy has the inferred type of its temporary") {
  const Kernel square =
      make_function("{[q]: 0<=q<2}", "r[q] = v[q] {id=copy}\nr[q] = r[q]*r[q] {dep=copy}",
                    {.kernel_data = {GlobalArg("r", {}, "2", {.is_input = false}), "..."}, .name = "g"});
  const Kernel caller = make_kernel("{[i, j]: 0<=i, j<2}", "<> t[3] = 0d\n[i]: t[i] = g([i]: x[i])\nout[j] = t[j]",
                                    {.kernel_data = {GlobalArg("x", "int32", "2"), "..."}, .seq_dependencies = true});
  CHECK(output_of<double>(pack_and_unpack_args_for_call(merge({caller, square}), "g"),
                          {{"x", host(Ints{2, 100'000})}}) == Reals{4, 1e10});
}

TEST_CASE("a fixed int32 is no plain literal") {
  CHECK(output_of<float>(kernel_of("arg n: int32\nout[i] = n*float16(1000)", "fix_parameters(n=100)"), {}) ==
        std::vector{1e5F, 1e5F});
}

TEST_CASE("a kernel keeps the type of its inames when it is fused with one of wider indices") {
  const Kernel wide = make_kernel("{[i]: 0<=i<2}", "other[i] = i", {.name = "wide", .index_type = DType::int64()});
  const Outputs outputs = run_on_c(fuse_kernels({make_kernel("{[i]: 0<=i<2}", "out[i] = i*x[i]"), wide}),
                                   {{"x", host(std::vector{0.1F, 0.1F})}});
  CHECK(outputs.at("out").dtype() == DType::float32());
  CHECK(outputs.at("other").dtype() == DType::int64());
}

TEST_CASE("unsigned terms that are subtracted become a reduction") {
  const auto less_all = [](const std::string& types) {
    return kernel_of(types + "\nfor i, k\nout[i] = out[i] - x[k]\nend", "updates_to_reduction('k')");
  };
  using Words = std::vector<std::uint32_t>;
  CHECK(output_of<std::uint32_t>(less_all("arg out: uint32[2]\narg x: uint32[3]"),
                                 {{"out", host(Words{10, 5})}, {"x", host(Words{1, 2, 3})}}) == Words{4, UINT32_MAX});
  using Complex = std::complex<double>;
  const Arguments mixed{{"out", host(std::vector<Complex>{10, 5})}, {"x", host(std::vector<std::uint64_t>{1, 2, 3})}};
  CHECK(output_of<Complex>(less_all("arg out: complex128[2]\narg x: uint64[3]"), mixed) == std::vector<Complex>{4, -1});
}

}  // namespace
}  // namespace loopwright::testing
