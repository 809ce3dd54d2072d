// Reductions and scans under each kind of schedule, against plain loops.

#include <algorithm>
#include <numeric>

#include "loopwright/loopwright.hpp"
#include "loopwright/support/format.hpp"
#include "testing/run.hpp"

using namespace loopwright;
using namespace loopwright::testing;

namespace {

/// The ways to run the loop `k`.
std::vector<Kernel> schedules_of(const Kernel& kernel) {
  const Kernel split = split_iname(kernel, "k", 5);
  return {kernel,
          prioritize_loops(split, "k_inner, k_outer"),
          tag_inames(split, "k_inner:l.0"),
          tag_inames(split, "k_outer:g.0"),
          tag_inames(split, "k_outer:g.0, k_inner:l.0"),
          tag_inames(split_iname(split, "k_outer", 3), "k_outer_inner:l.1, k_inner:l.0")};
}

}  // namespace

TEST_CASE("a sum is the same over loops, work-items and groups") {
  const std::vector<int> x = random_values<int>(2 * 23);
  const std::vector<int> wanted{std::accumulate(x.begin(), x.begin() + 23, 0),
                                std::accumulate(x.begin() + 23, x.end(), 0)};
  for (const Kernel& kernel : schedules_of(make_kernel("{[r, k]: 0<=r<2 and 0<=k<n}", "out[r] = sum(k, x[r, k])"))) {
    INFO(kernel.str());
    CHECK(run_everywhere(kernel, {{"x", host(x, {2, 23})}}).at("out").get<int>() == wanted);
  }
}

TEST_CASE("argmax keeps the last of equal values under every schedule") {
  const std::vector<int> x{1, 7, 0, 7, 7, 2, 7, 3, 1, 0, 2, 4};
  const char* text = GENERATE("top, at = argmax(k, x[k], k)", "top, at = argmax(k, x[k], 12 - k)");
  for (const Kernel& kernel : schedules_of(make_kernel("{[k]: 0<=k<n}", text))) {
    INFO(kernel.str());
    const Outputs outputs = run_everywhere(kernel, {{"x", host(x)}});
    CHECK(outputs.at("top").get<int>()[0] == 7);
    CHECK(outputs.at("at").get<int>()[0] == 6);
  }
}

TEST_CASE("every work-item can read the result of a reduction over work-items") {
  const Kernel centred =
      tag_inames(make_kernel("{[i, k]: 0<=i,k<3}", "out[i] = 3*x[i] - sum(k, x[k])"), "i:l.0, k:l.0");
  CHECK(run_everywhere(centred, {{"x", host<int>({1, 2, 6})}}).at("out").get<int>() == std::vector{-6, -3, 9});
  const Kernel rows = tag_inames(make_kernel("{[i, k]: 0<=i,k<3}", "out[i] = sum(k, x[i, k])"), "i:l.0, k:l.0");
  CHECK_REFUSED(run_on_c(rows, {{"x", host(random_values<int>(9), {3, 3})}}), "'i'", "'k'", "l.0");
}

TEST_CASE("an operator that is not commutative keeps its order or is refused") {
  const Kernel kernel = make_kernel("{[k]: 0<=k<7}", "out, <> seen = reduce(segmented(sum), k, x[k], flag[k])");
  const Arguments arguments{{"x", host<int>({1, 2, 4, 8, 16, 32, 64})}, {"flag", host<int>({1, 0, 1, 0, 1, 0, 0})}};
  CHECK(run_everywhere(tag_inames(kernel, "k:l.0"), arguments).at("out").get<int>()[0] == 112);
  CHECK(run_everywhere(split_iname(kernel, "k", 3), arguments).at("out").get<int>()[0] == 112);
  CHECK_REFUSED(run_on_c(split_iname(kernel, "k", 3, {.inner_tag = "l.0"}), arguments), "not commutative");
  CHECK_REFUSED(run_on_c(prioritize_loops(split_iname(kernel, "k", 3), "k_inner, k_outer"), arguments), "k_inner");
}

TEST_CASE("a scan folds only what each iteration adds") {
  const std::vector<int> x = random_values<int>(11);
  const auto scanned = [&](const char* domain, const char* tags) {
    const Kernel kernel = tag_inames(add_dtypes(make_kernel(domain, "out[i] = sum(k, x[k])",
                                                            {.kernel_data = {GlobalArg("x", "int32", "11"), "..."}}),
                                                {{"out", "int32"}}),
                                     tags);
    return run_everywhere(realize_reduction(kernel, {.force_scan = true}), {{"x", host(x)}}).at("out").get<int>();
  };
  const char* tags = GENERATE("i:for", "i:l.0");
  std::vector<int> sums(x.size());
  std::partial_sum(x.begin(), x.end(), sums.begin());
  CHECK(scanned("{[i, k]: 0<=i<11 and 0<=k<=i}", tags) == sums);
  CHECK(scanned("{[i, k]: 0<=i<4 and 0<=k<=3*i + 1}", tags) == std::vector{sums[1], sums[4], sums[7], sums[10]});
  CHECK_REFUSED(scanned("{[i, k]: 0<=i<9 and i<=k<=i + 2}", tags), "scan", "does not grow");
}

TEST_CASE("a scan is refused if an element changes after it has been folded") {
  const auto in_loop = [](const std::string& body) {
    return make_kernel("{[r, i, k]: 0<=r<2 and 0<=k<=i<4}", body,
                       {.kernel_data = {GlobalArg("x", "int32", "4"), "..."}, .seq_dependencies = true});
  };
  const Arguments x{{"x", host<int>({1, 2, 3, 4})}};
  const Kernel cleared = in_loop("out[i] = sum(k, x[k])\nx[i] = 0 {id=clear}");
  for (const Kernel& kernel : {in_loop("x[i] = sum(k, x[k])"), cleared, add_prefetch(cleared, "x", "k"),
                               duplicate_inames(cleared, "i", "id:clear"),
                               in_loop("for i\nfor r\nx[i] = x[i] + 1\nout[i, r] = sum(k, x[k])\nend\nend")}) {
    INFO(kernel.str());
    CHECK_REFUSED(realize_reduction(kernel, {.force_scan = true}), "the loop 'i' writes what it reads");
  }
  const Kernel left_alone = realize_reduction(in_loop("x[i] = sum(k, x[k])"), {.automagic_scans_ok = true});
  CHECK(run_on_c(left_alone, x).at("x").get<int>() == std::vector{1, 3, 7, 15});
  const Kernel ahead = in_loop("for r\nfor i\nx[i] = 2*x[i]\nout[r, i] = sum(k, x[k])\nend\nend");
  CHECK(run_on_c(realize_reduction(ahead, {.force_scan = true}), x).at("out").get<int>() ==
        std::vector{2, 6, 12, 20, 4, 12, 24, 40});
}

TEST_CASE("the scalars of a realized reduction may be made local, unless work-items would share them") {
  const Kernel search =
      add_dtypes(make_kernel("{[i, k]: 0<=i<2 and 0<=k<3}", "top[i], at[i] = argmax(k, x[i, k], k)"), {{"x", "int32"}});
  const Kernel local = set_temporary_address_space(realize_reduction(search), "combined", "local");
  const Arguments x{{"x", host<int>({1, 9, 3, 8, 5, 6}, {2, 3})}};
  CHECK(run_everywhere(local, x).at("at").get<int>() == std::vector{1, 0});
  CHECK_REFUSED(run_on_c(tag_inames(local, "i:l.0"), x), "race on 'combined'");
}

TEST_CASE("a reduction can take a value that a statement in its loop computes") {
  const Kernel kernel = make_kernel("{[k]: 0<=k<n}", "<> square = x[k]*x[k]\nout = sum(k, square)");
  for (const Kernel& scheduled : schedules_of(kernel)) {
    INFO(scheduled.str());
    CHECK(run_everywhere(scheduled, {{"x", host<int>({1, 2, 3, 4, 5, 6, 7})}}).at("out").get<int>()[0] == 140);
  }
}

TEST_CASE("reductions stay apart where their statements' ids and inames spell the same") {
  const Kernel kernel =
      make_kernel("{[i_j, j]: 0<=i_j,j<3}", "p = sum(i_j, x[i_j]) {id=s}\nq = sum(j, 2*x[j]) {id=s_i}");
  const Outputs outputs = run_on_c(kernel, {{"x", host<int>({1, 2, 4})}});
  CHECK(outputs.at("p").get<int>()[0] == 7);
  CHECK(outputs.at("q").get<int>()[0] == 14);
}

TEST_CASE("reductions may nest deeply, up to the limit on loops") {
  const auto nested = [](int sums, int loops_in_each) {
    std::vector<Text> domains{"{[k]: 0<=k<3}"};
    std::string value = "sum(k, x[k])";
    for (int sum = 0; sum < sums; ++sum) {
      std::vector<std::string> inames;
      for (int loop = 0; loop < loops_in_each; ++loop) inames.push_back(fmt::format("i{}_{}", sum, loop));
      domains.emplace_back(fmt::format("{{[{0}]: 0<={0}<1}}", join(inames)));
      value = fmt::format("sum([{}], {})", join(inames), value);
    }
    return run_on_c(make_kernel(domains, "out = " + value), {{"x", host<int>({1, 2, 4})}}).at("out").get<int>()[0];
  };
  CHECK(nested(60, 1) == 7);
  CHECK_REFUSED(nested(60, 4), "nest more than 240 deep");
}
