// Narrow and unsigned integers and casts, where the analysis and the steps compute exactly.

#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "loopwright/loopwright.hpp"
#include "loopwright/lower/lower.hpp"
#include "testing/load.hpp"
#include "testing/run.hpp"

namespace loopwright::testing {
namespace {

using Longs = std::vector<std::int64_t>;

Array table() {
  Longs values(500);
  std::iota(values.begin(), values.end(), 0);
  return host(values);
}

/// `a[k]` is `k`. `s` and `u` are arguments of one type, and `x` holds the same two values.
template <class T>
struct Given {
  std::string dtype;
  T s, u;

  Kernel kernel(const std::string& body, const std::string& steps, bool types_last = false) const {
    const std::string types = "add_dtypes({'s,u,x': '" + dtype + "'})\n";
    return load_lpy("kernel k\ndomain <[i]: 0<=i<3>\narg a: int64[500]\narg out: int64[3]\n" + body +
                    "\n<> unused = x[1] + s + u\nend\nschedule plan\n" +
                    (types_last ? steps + "\n" + types : types + steps) + "\nend")
        .kernel;
  }

  Longs output_of(const std::string& body, const std::string& steps, bool types_last = false) const {
    INFO(body << "\n" << steps);
    const Arguments arguments{{"a", table()}, {"x", host(std::vector{s, u})}, {"s", s}, {"u", u}};
    return run_on_c(kernel(body, steps, types_last), arguments).at("out").template get<std::int64_t>();
  }
};

const Given<std::uint8_t> bytes{"uint8", 200, 100};
const Given<std::uint32_t> words{"uint32", 1, 2};
const Given<std::uint64_t> longs{"uint64", 1, 2};
const Given<float> floats{"float32", 2.5F, 1e9F};

TEST_CASE("an affine subscript does not wrap") {
  const std::string steps = GENERATE("", "fold_constants()", "add_prefetch('a', 'i')");
  CHECK(bytes.output_of("out[i] = a[s + u + i]", steps) == Longs{300, 301, 302});
  CHECK(Given<std::uint16_t>{"uint16", 1, 2}.output_of("out[i] = a[s - u + 1 + i]", steps) == Longs{0, 1, 2});
}

TEST_CASE("a subscript wraps where it is told to") {
  const std::string steps = GENERATE("", "fold_constants()");
  CHECK(words.output_of("out[i] = a[(uint32(s - u) + i) % 7]", steps) == Longs{3, 4, 5});
}

TEST_CASE("a subscript does not begin to wrap when its argument is batched") {
  const Kernel kernel = words.kernel("out[i] = a[(s - u + i) % 7]", "to_batched(1, ['s', 'out'])");
  const Arguments arguments{{"a", table()}, {"x", host(std::vector{1U, 2U})}, {"s", host(std::vector{1U})}, {"u", 2U}};
  CHECK(run_on_c(kernel, arguments).at("out").get<std::int64_t>() == Longs{6, 0, 1});
}

TEST_CASE("a condition that wraps still finds its moved data") {
  const std::string steps = GENERATE("", "add_prefetch('a', 'i')");
  CHECK(words.output_of("out[i] = a[i + 7] if i < s - u else -1", steps) == Longs{7, 8, 9});
  CHECK(longs.output_of("out[i] = a[i + 7] if i < s - 2 else -1", steps) == Longs{7, 8, 9});
  CHECK(bytes.output_of("out[i] = a[i + 7] if s + u < 100 else -1", steps) == Longs{7, 8, 9});
}

TEST_CASE("only a condition that may wrap is a condition on data") {
  const auto warns = [](const std::string& dtype, const std::string& condition, const std::string& steps = "") {
    const Kernel kernel =
        load_lpy("kernel k\ndomain <[i]: 0<=i<=n>\narg n, m: " + dtype + "\narg a: float32[n]\nout[i] = a[i] if " +
                 condition + " else m\nend\nschedule plan\n" + steps + "\nend")
            .kernel;
    return !lower::lower(*kernel, {}).warnings.empty();
  };
  CHECK(warns("uint32", "i < n - m"));
  CHECK(warns("uint64", "i < n - 1"));
  CHECK(warns("int64", "i < int32(n)"));
  CHECK_FALSE(warns("uint32", "i < n"));
  CHECK_FALSE(warns("uint32", "i < n - 1"));
  CHECK_FALSE(warns("uint32", "i < n - m", "assume('n >= m >= 0')"));
  CHECK_FALSE(warns("uint64", "i < n - 1", "assume('n >= 1')"));
  CHECK_FALSE(warns("int32", "int64(i) < int64(n)"));
}

TEST_CASE("simplifying a subscript keeps its casts and its types") {
  const std::string steps = GENERATE("fold_constants()", "simplify_indices()");
  CHECK(bytes.output_of("out[i] = a[int64(i)*2000000000 % u + int64(i)*2000000001 % s]", steps) == Longs{0, 1, 2});
  CHECK(bytes.output_of("<> t = x[0]\nout[i] = a[t + t + i]", steps) == Longs{144, 145, 146});
  CHECK(bytes.output_of("<> t = x[0]\n<> v = x[1]\nout[i] = a[int32(t) + v]", steps) == Longs{300, 300, 300});
  CHECK(floats.output_of("out[i] = a[int32(s) + i]", steps) == Longs{2, 3, 4});
}

TEST_CASE("a folded minimum is no plain literal") {
  CHECK(longs.output_of("out[i] = minimum(100, 200)*float16(1000) + i", "fold_constants()") ==
        Longs{100000, 100001, 100002});
}

TEST_CASE("a template without a cast does not match one with it") {
  CHECK(words.output_of("out[i] = sum(k, int64(i)*2000000000 + k) + sum(k, i > 0 or i*2000000000 + k > 0)\n"
                        "domain <[k]: 0<=k<1>",
                        "extract_subst('f', 'i*2000000000 + k')") == Longs{0, 2000000001, 4000000001});
}

TEST_CASE("a prefetch reads the elements that its uses did") {
  const std::string steps = "add_prefetch('a', 'i')";
  const bool types_last = GENERATE(false, true);
  CHECK(bytes.output_of("out[i] = a[x[0] + i + x[1]]", steps, types_last) == Longs{300, 301, 302});
  CHECK(bytes.output_of("out[i] = a[i + x[1] - x[0] + 105]", steps, types_last) == Longs{5, 6, 7});
  CHECK(floats.output_of("out[i] = a[int32(s) + i]", steps, types_last) == Longs{2, 3, 4});
  CHECK(longs.output_of("out[i] = a[x[1] + 1] + a[x[1]] + i", steps) == Longs{5, 6, 7});
}

TEST_CASE("a precomputed rule computes in the types of its arguments") {
  const std::string steps = GENERATE("", "precompute('f', 'i')");
  CHECK(words.output_of("f(p) := p*2000000000\nout[i] = f(int64(i))", steps) == Longs{0, 2000000000, 4000000000});
  CHECK(bytes.output_of("f(p) := 3*p\nout[i] = f(x[0] + i + x[1])", steps) == Longs{900, 903, 906});
  CHECK(bytes.output_of("f(p) := p*p\nout[i] = f(x[0]) + f(x[0] + 1) + i", steps) == Longs{40465, 40466, 40467});
  CHECK(bytes.output_of("f(p) := p*p\nout[i] = f(s) + f(s + 1) + i", steps) == Longs{40465, 40466, 40467});
  CHECK(bytes.output_of("f(p) := 2*p\nout[i] = f(s + u + i)", steps) == Longs{88, 90, 92});
}

TEST_CASE("a sum of floats is not regrouped to sweep it") {
  CHECK_REFUSED(floats.kernel("f(p) := 3*p\nout[i] = f(x[1] + i - x[1])", "precompute('f', 'i')"), "not affine");
}

TEST_CASE("an iname that is mapped through narrow or unsigned sizes keeps its values") {
  CHECK(bytes.output_of("out[i] = i", "affine_map_inames('i', 'j', ['i = s + u - j'])") == Longs{0, 1, 2});
  CHECK(words.output_of("out[i] = i", "affine_map_inames('i', 'j', ['i = s - u + j'])") == Longs{0, 1, 2});
  CHECK(longs.output_of("out[i] = (i - 1)//2", "affine_map_inames('i', 'j', ['i = u - j'])") == Longs{-1, 0, 0});
}

}  // namespace
}  // namespace loopwright::testing
