// Callees: what a call passes, what inlining keeps, and what is refused.

#include "loopwright/loopwright.hpp"
#include "testing/run.hpp"

namespace loopwright {
namespace {

using namespace testing;
using Ints = std::vector<int>;

constexpr const char* rows = "{[r, c]: 0<=r<n and 0<=c<3}";

Kernel flip() { return make_function("{[k]: 0<=k<3}", "y[k] = x[2 - k]", {.name = "flip"}); }
Array two_rows() { return host(Ints{1, 2, 3, 4, 5, 6}, {2, 3}); }

Kernel caller(const char* domain, const char* text, const Kernel& function, const KernelOptions& options = {}) {
  return merge({make_kernel(domain, text, options), function});
}

/// The same for the kernel as it is, inlined by hand, and packed.
void check_call(const Kernel& kernel, const char* function, const Arguments& arguments, const char* output,
                const Ints& expected) {
  CHECK(run_everywhere(kernel, arguments).at(output).get<int>() == expected);
  CHECK(run_on_c(inline_callable_kernel(kernel, function), arguments).at(output).get<int>() == expected);
  CHECK(run_on_c(pack_and_unpack_args_for_call(kernel, function), arguments).at(output).get<int>() == expected);
}

TEST_CASE("a sub-array starts at its inames' lower bounds, and may depend on data") {
  check_call(caller("{[r, c, d]: 0<=r<n and 1<=c<=3 and r<=d<r+3}", "[c]: out[r, c - 1] = flip([d]: a[pick[r], d - r])",
                    flip()),
             "flip", {{"a", two_rows()}, {"pick", host(Ints{1, 1, 0})}}, "out", {6, 5, 4, 6, 5, 4, 3, 2, 1});
}

TEST_CASE("slices may be open, backwards, and bounded by inames") {
  const Kernel kernel = caller("{[r]: 0<=r<2}", "out[r, :] = flip(a[r + 4:r - 1:-2])", flip(),
                               {.kernel_data = {GlobalArg("a", {}, {6}), GlobalArg("out", {}, {2, 3})}});
  check_call(kernel, "flip", {{"a", host(Ints{0, 1, 2, 3, 4, 5})}}, "out", {0, 2, 4, 1, 3, 5});
  CHECK_REFUSED(make_kernel("{:}", "out[0:3] = flip(a[1:])"), "length of 'a' is not known");
  CHECK_REFUSED(make_kernel("{:}", "out[0:3] = flip(a[0:-1])"), "cannot count from the end");
}

TEST_CASE("a value is read before the callee writes, and may bound its loops") {
  const Kernel add = make_function("{[k]: 0<=k<count and k<3}", "v[k] = v[k] + amount", {.name = "add"});
  const Kernel kernel = caller(rows, "[c]: a[r, c] = add(a[r, 0], counts[r], [c]: a[r, c])", add);
  check_call(kernel, "add", {{"a", two_rows()}, {"counts", host(Ints{3, 2})}}, "a", {2, 3, 4, 8, 9, 6});
}

TEST_CASE("a value takes the type that the callee declares") {
  const Kernel wide = make_function("{:}", "y = x*x", {.kernel_data = {ValueArg("x", "int64"), "..."}, .name = "wide"});
  const Kernel kernel = caller("{[i]: 0<=i<2}", "out[i] = wide(100000 + i)", wide);
  CHECK(run_everywhere(kernel, {}).at("out").get<std::int64_t>() ==
        std::vector<std::int64_t>{10000000000, 10000200001});
}

TEST_CASE("a callee's temporary may be sized by an iname of the call") {
  const Kernel reverse = make_function("{[k, l]: 0<=k,l<size}",
                                       "<> t[k] = v[k] {id=save, dep=*}\nv[l] = t[size - 1 - l]", {.name = "reverse"});
  const Kernel kernel = caller("{[r, c]: 0<=r<2 and 0<=c<r+2}", "[c]: a[r, c] = reverse(r + 2, [c]: a[r, c])", reverse);
  check_call(kernel, "reverse", {{"a", two_rows()}}, "a", {2, 1, 3, 6, 5, 4});
}

TEST_CASE("a callee's while loop ends where the call is skipped") {
  const Kernel halve = make_function("{:}", "<> x = start\nwhile x % 2 == 0\nx //= 2\nend\nodd = x", {.name = "halve"});
  const Kernel kernel = caller("{[i]: 0<=i<n}", "if a[i] != 0\nout[i] = halve(a[i])\nend", halve);
  CHECK(run_everywhere(kernel, {{"a", host(Ints{12, 0, 40})}}).at("out").get<int>() == Ints{3, 0, 5});
}

TEST_CASE("a transformed callee keeps its schedule in each of two calls") {
  Kernel smooth = make_function("{[k, l]: 0<=k<3 and 0<=l<3}", "y[k] = sum(l, (k + 1)*x[l])", {.name = "smooth"});
  smooth = add_prefetch(split_iname(smooth, "k", 2), "x", "l");
  const Kernel kernel =
      caller(rows, "[c]: mid[r, c] = smooth([c]: a[r, c])\n[c]: out[r, c] = smooth([c]: mid[r, c])", smooth);
  check_call(tag_inames(kernel, "r:g.0"), "smooth", {{"a", two_rows()}}, "out", {36, 72, 108, 90, 180, 270});
}

TEST_CASE("packing keeps the elements that the callee does not write") {
  const Kernel ends = make_function("{[k]: 0<=k<2}", "y[2*k] = x[k]", {.name = "ends"});
  const Kernel kernel = caller(rows, "[c]: out[r, c] = ends([c]: a[r, c])", ends,
                               {.kernel_data = {GlobalArg("out", {}, "n, 3", {.is_input = true}), "..."}});
  check_call(kernel, "ends", {{"a", two_rows()}, {"out", host(Ints(6, 9), {2, 3})}}, "out", {1, 9, 2, 4, 9, 5});
}

TEST_CASE("packing does not take a callee's size for the caller's of that name") {
  const Kernel sevens = make_function("{[k]: 0<=k<n}", "y[k] = 7", {.name = "sevens"});
  const Kernel kernel = caller("{[r]: 0<=r<n}", "[r]: out[r] = sevens(count[0])", sevens,
                               {.kernel_data = {GlobalArg("out", "int32", "n", {.is_input = true}), "..."}});
  check_call(kernel, "sevens", {{"count", host(Ints{1})}, {"out", host(Ints{1, 2, 3})}}, "out", {7, 2, 3});
}

TEST_CASE("arrays are passed by reference, so overlapping ones cannot be packed") {
  const Kernel kernel = caller(rows, "[c]: a[r, c] = flip([c]: a[r, c])", flip());
  CHECK(run_everywhere(kernel, {{"a", two_rows()}}).at("a").get<int>() == Ints{3, 2, 3, 6, 5, 6});
  CHECK_REFUSED(pack_and_unpack_args_for_call(kernel, "flip"), "cannot pack 'a'", "overlapping");
}

TEST_CASE("a callee's assumptions become the caller's") {
  const Kernel even = make_function("{[k]: 0<=k<size}", "y[k] = k", {.name = "even", .assumptions = "size mod 2 = 0"});
  const Kernel kernel = caller("{[i]: 0<=i<=n}", "[i]: out[i] = even(n + 1)", even);
  CHECK(run_on_c(kernel, {{"n", 1}}).at("out").get<int>() == Ints{0, 1});
  CHECK_REFUSED(run_on_c(kernel, {{"n", 2}}), "assum");
  CHECK_REFUSED(run_on_c(caller("{[i]: 0<=i<3}", "[i]: out[i] = even(3)", even), {}), "assumptions of 'even'");
}

TEST_CASE("a function hides the cast or the built-in function of its name") {
  const Kernel twice = make_function("{:}", "y = 2*x", {.name = "double"});
  const Kernel first = make_function("{:}", "y = a + 0*b", {.name = "max"});
  const Kernel kernel = merge({make_kernel("{:}", "p = double(3)\nq = max(1, 2)"), twice, first});
  CHECK(run_on_c(kernel, {}).at("p").get<int>() == Ints{6});
  CHECK(run_on_c(kernel, {}).at("q").get<int>() == Ints{1});
}

TEST_CASE("functions merge in any order and in steps") {
  const Kernel twice = make_function("{[j, k]: 0<=j,k<3}", "[j]: t[j] = flip([j]: x[j])\ny[k] = 2*t[k]",
                                     {.kernel_data = {TemporaryVariable("t"), "..."}, .name = "twice"});
  const Kernel kernel =
      merge({merge({flip(), twice}), make_kernel(rows, "[c]: out[r, c] = twice([c]: a[r, c])"), flip()});
  for (const char* function : {"flip", "twice"})
    check_call(kernel, function, {{"a", two_rows()}}, "out", {6, 4, 2, 12, 10, 8});
  check_call(rename_callable(kernel, "flip"), "flip_0", {{"a", two_rows()}}, "out", {6, 4, 2, 12, 10, 8});
  CHECK(rename_callable(kernel, "loopy_kernel", "main").name() == "main");

  CHECK_REFUSED(rename_callable(kernel, "flip", "twice"), "'twice' is in use");
  CHECK_REFUSED(inline_callable_kernel(kernel, "flop"), "did you mean 'flip'");
  CHECK_REFUSED(merge({flip(), make_function("{:}", "y = 1", {.name = "flip"})}),
                "two different kernels are named 'flip'");
  CHECK_REFUSED(merge({kernel, make_kernel("{:}", "y = 1", {.name = "other"})}), "none calls another");
  CHECK_REFUSED(merge({make_function("{[k]: 0<=k<3}", "[k]: y[k] = f([k]: x[k])", {.name = "f"})}), "'f' calls itself");
}

TEST_CASE("merged kernels must agree on whether an operator commutes") {
  const auto with_operator = [](const char* name, bool is_commutative) {
    return make_function("{:}", "y = 1",
                         {.name = name, .reductions = {{"plus", "a", "b", "a + b", {0}, is_commutative}}});
  };
  CHECK_REFUSED(merge({with_operator("f", true), with_operator("g", false)}), "'plus' in different ways");
}

TEST_CASE("a call that does not fit its callee is refused") {
  const auto run = [](const char* domain, const char* text, const Kernel& function) {
    return run_on_c(caller(domain, text, function), {{"a", two_rows()}});
  };
  const Kernel typed =
      make_function("{[k]: 0<=k<3}", "y[k] = x[k]", {.kernel_data = {GlobalArg("x, y", "float32")}, .name = "typed"});
  const Kernel bump = make_function("{[k]: 0<=k<3}", "v[k] += 1", {.name = "bump"});
  CHECK_REFUSED(run(rows, "[c]: out[r, c] = flip([c]: a[r, c], 1)", flip()), "'flip'", "x");
  CHECK_REFUSED(run(rows, "[c]: out[r, c] = typed([c]: a[r, c])", typed), "'x' as float32", "'a' is int32");
  CHECK_REFUSED(run(rows, "[c]: out[r, c] = bump([c]: a[r, c])", bump), "updates 'v' in place");
  CHECK_REFUSED(run(rows, "[c]: out[c] = flip([r, c]: a[r, c])", flip()), "'x' with 1 axes", "'a' has 2");
  CHECK_REFUSED(run(rows, "out[r] = 2*flip(a[r, 2])", flip()), "whole right-hand side");
  CHECK_REFUSED(run("{[r, c, d]: 0<=r,d<2 and 0<=c<3}", "[c]: out[r, c] = flip([d]: a[r, d + 1])", flip()),
                "'flip' needs more of 'a'", "reaches 2 on an axis of length 2");
  CHECK_REFUSED(run("{[r, c]: 0<=r<2 and 0<=c<3 and c != 1}", "[c]: out[r, c] = flip([c]: a[r, c])", flip()),
                "plain box");
}

}  // namespace
}  // namespace loopwright
