// Hoisting, sharing and carrying save work, and stop where they would change a result.

#include "loopwright/ir/traverse.hpp"
#include "loopwright/lower/lower.hpp"
#include "loopwright/support/format.hpp"
#include "testing/load.hpp"
#include "testing/run.hpp"

namespace loopwright::testing {
namespace {

using lower::Tree;

Kernel kernel_of(const std::string& text) { return load_lpy(fmt::format("kernel k\n{}\nend\n", text)).kernel; }

/// How many nodes pass the test, in the trees that have at least `depth` loops around them.
int count_in(const lower::Trees& trees, int depth, FunctionRef<bool(const ir::Expr&)> test) {
  int count = 0;
  for (const Tree& tree : trees) {
    count += count_in(tree.body, depth - (tree.kind == Tree::Kind::loop ? 1 : 0), test);
    count += count_in(tree.otherwise, depth, test);
    ir::Exprs expressions = tree.targets;
    if (tree.value) expressions.push_back(tree.value);
    for (const ir::Expr& expr : expressions)
      ir::visit(expr, [&](const ir::Expr& node) { count += depth <= 0 && test(node) ? 1 : 0; });
  }
  return count;
}

int count_in(const std::string& text, Target target, int depth, FunctionRef<bool(const ir::Expr&)> test) {
  return count_in(lower::lower(*kernel_of(text), {.target = target}).launches.at(0).body, depth, test);
}

bool is_index_product(const ir::Expr& node) { return node.is(ir::Op::multiply) && node->dtype.is_integer(); }

TEST_CASE("a rule that is used twice is computed once") {
  const Target target = GENERATE(Target::c, Target::opencl, Target::cuda);
  const std::string text = R"(domain <[i]: 0<=i<n>
                              arg a: float32
                              e(x) := exp(a[x])
                              out[i] = e(i)/(1 + e(i)))";
  CHECK(count_in(text, target, 0, [](const ir::Expr& node) { return node.is(ir::Kind::call); }) == 1);
}

TEST_CASE("the inner loop of a product multiplies no index on C") {
  const std::string text = R"(domain <[i, j, k]: 0<=i<n and 0<=j<m and 0<=k<l>
                              arg a, b: float32
                              c[i, j] = sum(k, a[i, k]*b[k, j]))";
  CHECK(count_in(text, Target::c, 3, is_index_product) == 0);
}

TEST_CASE("an offset of 32 bits leaves only a loop that is sure to run") {
  const std::string text = R"(domain <[i, k]: 0<=i<n and 0<=k<m>
                              arg a: float32
                              out[i] = sum(k, a[i, k]))";
  CHECK(count_in(text, Target::cuda, 2, is_index_product) == 1);
  CHECK(count_in(text + "\nassume m >= 1", Target::cuda, 2, is_index_product) == 0);
}

TEST_CASE("a load is made again after a write") {
  const Kernel kernel = kernel_of(R"(domain <[i]: 0<=i<3>
                                     arg a: int32[3]
                                     for i
                                       a[i] = (a[i] + 1)*(a[i] + 1)  {id=first}
                                       out[i] = (a[i] + 1)*(a[i] + 1)  {dep=first}
                                     end)");
  check_close(run_on_c(kernel, {{"a", host<int>({0, 1, 2})}}).at("out"), host<int>({4, 25, 100}));
}

TEST_CASE("a load stays inside its guard and its loop") {
  // Either would be far outside the array.
  const Kernel kernel = kernel_of(R"(domain <[i]: 0<=i<2>
                                     domain <[k]: 0<=k<m>
                                     arg a: int32[2]
                                     far(x) := a[1000000000*at[x] + 1]
                                     out[i] = (far(i) + far(i) if at[i] == 0 else 7) + sum(k, far(1)*far(1)))");
  const Arguments arguments{{"a", host<int>({1, 2})}, {"at", host<int>({0, 2})}, {"m", 0}};
  check_close(run_on_c(kernel, arguments).at("out"), host<int>({4, 7}));
}

TEST_CASE("a carried offset follows a loop with a start and a step") {
  const Kernel kernel = kernel_of(R"(domain <[j, k]: 0<=j<m and j<=k<n and k mod 2 = 1>
                                     arg a: int32[n, m]
                                     out[j] = sum(k, a[n - 1 - k, j]))");
  const Array rows = host<int>({1, 2, 3, 10, 20, 30, 100, 200, 300, 1000, 2000, 3000}, {4, 3});
  check_close(run_on_c(kernel, {{"a", rows}}).at("out"), host<int>({101, 202, 3}));
}

}  // namespace
}  // namespace loopwright::testing
