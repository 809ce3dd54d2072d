// The flow of values through temporaries, and the barriers that it needs.

#include "helpers.hpp"

using namespace loopwright;
using namespace loopwright::testing;

namespace {

int count_barriers(const lower::Trees& trees) {
  int count = 0;
  for (const lower::Tree& tree : trees) {
    count += (tree.kind == lower::Tree::Kind::barrier ? 1 : 0) +
             std::max(count_barriers(tree.body), count_barriers(tree.otherwise));
  }
  return count;
}

int barriers_of(const Kernel& kernel) { return count_barriers(lowered(kernel).launches.at(0).body); }

Arguments values(std::size_t count) { return {{"x", host(random_values(count))}}; }

}  // namespace

TEST_CASE("a temporary that each iteration starts afresh may be parallel in every way") {
  const char* text = GENERATE("for i\n<> t = x[i]\nt = t*t + 1\nout[i] = t\nend",
                              "for i\n<> t = x[i]\nif x[i] > 0\nt = 1\nend\nout[i] = t\nend",
                              "for i\nif x[i] > 0\n<> t = x[i]\nelse\nt = 1\nend\nout[i] = t\nend",
                              "for i\n<> t = x[i]\nfor k\nt = 2*t + k\nend\nout[i] = t\nt = 3\nmore[i] = t\nend",
                              "for i\nfor k\n<> t[k] = k*x[i]\nend\nt[1] = t[2]\nout[i] = t[0] + t[1]\nend");
  INFO(text);
  const Kernel written = in_order("{[i, k]: 0<=i<n and 0<=k<3}", text, "x");
  check_accepted(written, on_grid(written, "i"), values(11));
  check_accepted(written, split_iname(written, "i", 3, {.inner_tag = "ilp"}), values(11));
}

TEST_CASE("a value that is carried from one iteration to the next keeps its loop sequential") {
  const Kernel running = in_order("{[i]: 0<=i<n}", "<float64> s = 0\nfor i\ns = s + x[i]\nout[i] = s\nend", "x");
  CHECK_REFUSED(lowered(split_iname(running, "i", 4, {.inner_tag = "l.0"})), "private copy of 's'", "tagging");
  CHECK_REFUSED(lowered(split_iname(running, "i", 4, {.inner_tag = "ilp"})), "'s'");
  CHECK_REFUSED(lowered(prioritize_loops(split_iname(running, "i", 4), "i_inner, i_outer")), "'s'");
  const Kernel last = in_order("{[i]: 0<=i<8}", "<> t = x[i]\nout = t {inames=}", "x");
  CHECK_REFUSED(lowered(tag_inames(last, "i:l.0")), "'t'");
}

TEST_CASE("a sum into a temporary may be reordered") {
  const Kernel total = in_order("{[i]: 0<=i<n}", "<float64> s = 0\ns = s + x[i]\nout = s", "x");
  check_accepted(total, prioritize_loops(split_iname(total, "i", 4), "i_inner, i_outer"), values(11));
  CHECK_REFUSED(lowered(on_grid(total, "i")), "'s'");
}

TEST_CASE("a priority that cuts a loop in two gives its temporaries a value for each iteration") {
  const Kernel rows = in_order("{[i, k]: 0<=i<n and 0<=k<3}", "for i\n<> t = x[i]\nout[i] = t*sum(k, t + k)\nend", "x");
  check_accepted(rows, prioritize_loops(rows, "k, i"), values(7));
}

TEST_CASE("reading what was never or only partly written is refused") {
  const auto reading = [](const char* text) {
    return lowered(in_order("{[i, j]: 0<=i<3 and 0<=j<4}", text, "x", {TemporaryVariable("t", "float64", "4"), "..."}));
  };
  CHECK_REFUSED(reading("t[i] = x[i]\nout[j] = t[j]"), "'t'", "read before it is written", "t[3]");
  CHECK_REFUSED(reading("t[j] = x[j]\nout[j] = t[3 - j]"), "'t'", "read before it is written");
  CHECK_REFUSED(reading("out[j] = t[j] + x[j]"), "'t'", "no statement writes it");
}

TEST_CASE("work-items may exchange what a sequential loop would read too early") {
  const Kernel mirror = tag_inames(in_order("{[i]: 0<=i<6}", "<> t[i] = x[i]\nout[i] = t[5 - i]", "x"), "i:l.0");
  CHECK(lowered(mirror).has_only_parallel_meaning);
  CHECK(run_everywhere(mirror, {{"x", host<double>({1, 2, 3, 4, 5, 6})}}).at("out").get<double>() ==
        std::vector<double>{6, 5, 4, 3, 2, 1});
  CHECK_REFUSED(lowered(set_temporary_address_space(mirror, "t", "private")), "'t'");
}

TEST_CASE("a barrier that the user asks for orders the parallel loop around it") {
  const Kernel shift = in_order("{[i]: 0<=i<4}", "for i\n<> t = x[(i + 3) % 4]\n... lbarrier\nx[i] = t\nend", "x");
  const Arguments arguments{{"x", host<double>({1, 2, 3, 4})}};
  CHECK(run_everywhere(tag_inames(shift, "i:l.0"), arguments).at("x").get<double>() == std::vector<double>{4, 1, 2, 3});
  CHECK_REFUSED(lowered(tag_inames(shift, "i:g.0")), "race on 'x'");
}

TEST_CASE("a private value does not outlive a global barrier") {
  CHECK_REFUSED(
      lowered(on_grid(in_order("{[i]: 0<=i<n}", "for i\n<> t = x[i]\n... gbarrier\nx[n - 1 - i] = t\nend", "x"), "i")),
      "'t'", "global barrier", "save_and_reload_temporaries");
}

TEST_CASE("barriers stand only where work-items share an element") {
  const auto staged = [](const char* text) {
    return tag_inames(in_order("{[s, i, j]: 0<=s<n and 0<=i,j<8}", text, "x"), "i:l.0, j:l.0");
  };
  CHECK(barriers_of(staged("<> t[i] = x[i]\nout[j] = t[j]")) == 0);
  CHECK(barriers_of(staged("<> t[i] = x[i]\n<> w[i] = x[i]\nout[j] = t[7 - j]\nmore[j] = w[7 - j]")) == 1);
  // The next round must not overwrite what is still being read, unless it has a row of its own.
  CHECK(barriers_of(staged("for s\n<> t[i] = x[s, i]\nout[s, j] = t[7 - j]\nend")) == 2);
  CHECK(barriers_of(staged("for s\n<> t[s % 2, i] = x[s, i]\nout[s, j] = t[s % 2, 7 - j]\nend")) == 1);
}

TEST_CASE("a loop with a stride has a barrier on its back edge, although it skips every other number") {
  const Kernel rounds = in_order("{[s, i, j]: 0<=s<n and 0<=i,j<8}", "for s\nout[s, j] = x[7 - j]\nx[i] = s\nend", "x");
  CHECK(barriers_of(affine_map_inames(tag_inames(rounds, "i:l.0, j:l.0"), "s", "twice", "twice = 2*s")) == 2);
}

TEST_CASE("a loop is empty where the temporary that bounds it was not written") {
  const Kernel masked =
      make_kernel({"{[i]: 0<=i<n}", "{[j]: 0<=j<stop}"},
                  "for i\nif x[i] > 0\n<int32> stop = x[i]\nfor j\nout[i] = out[i] + j\nend\nend\nend");
  const Arguments arguments{{"x", host(std::vector{-1, 4, 0, 3})}, {"out", host(std::vector{0, 0, 0, 0})}};
  for (const Kernel& kernel : {masked, on_grid(masked, "i"), set_temporary_address_space(masked, "stop", "local"),
                               set_temporary_address_space(masked, "stop", "global")})
    CHECK(run_everywhere(kernel, arguments).at("out").get<int>() == std::vector{0, 6, 0, 3});
}

TEST_CASE("a loop with a barrier is run by the whole group, whatever each work-item needs of it") {
  const Kernel triangle = in_order("{[i, k]: 0<=k<=i<n}", "out[i] = sum(k, x[k])", "x");
  const Kernel tiled = add_prefetch(split_iname(on_grid(triangle, "i"), "k", 4), "x", "k_inner",
                                    {.default_tag = "l.auto", .fetch_outer_inames = "i_outer, k_outer"});
  check_accepted(triangle, tiled, values(10));
}

TEST_CASE("a barrier in a loop that work-items leave at different times is refused") {
  const Kernel ragged = in_order({"{[i]: 0<=i<4}", "{[k]: 0<=k<stop}"},
                                 "for i\n<int32> stop = x[i]\nfor k\nx[i] = x[i] + 1\n... lbarrier\nend\nend", "x");
  CHECK_REFUSED(lowered(tag_inames(ragged, "i:l.0")), "barrier", "'k'", "different times");
}

TEST_CASE("a temporary of run-time size has a slice for each work-item") {
  const Kernel rows =
      in_order("{[r, p, q]: 0<=r<5 and 0<=p,q<n}", "for r\n<> t[p] = r*x[p]\nout[r, q] = t[n - 1 - q]\nend", "x");
  check_accepted(rows, on_grid(rows, "r", 2), values(7));
}

TEST_CASE("idle work-items stay out of a while loop that holds a register tile") {
  const Kernel written =
      in_order("{[i, c, k]: 0<=i<n and 0<=c,k<2}",
               "for i\n<> t = x[i]\nwhile t < 20\nout[i, c] = sum(k, t + k*c)\nt = t + 9\nend\nend", "x");
  check_same_results(written, tag_inames(on_grid(written, "i"), "c:ilp"), values(5));
}

TEST_CASE("aliasing does not cut a loop in two so that temporaries can take turns") {
  const Kernel written = make_kernel("{[i, k]: 0<=i,k<3}", R"(
    <> table[i] = i
    for k
      <> t = 2*x[k] {id=read, dep=*}
      x[k] = t {id=write, dep=read}
      out[k] = x[2 - k] + table[k] {dep=write}
    end)");
  CHECK_REFUSED(lowered(add_dtypes(alias_temporaries(written, "t, table"), {{"x", "int32"}})), "aliasing",
                "overwrite 'table'");
}

TEST_CASE("a temporary is not saved across a barrier that cuts its loop in two") {
  const Kernel cut = in_order("{[i]: 0<=i<3}", "<> t = x[i]\n... gbarrier\nout[i] = t", "x");
  CHECK_REFUSED(save_and_reload_temporaries(cut), "'t'", "for each 'i'", "privatize");
  const Kernel saved = save_and_reload_temporaries(privatize_temporaries_with_inames(cut, "i"));
  CHECK(run_everywhere(saved, {{"x", host<double>({1, 2, 3})}}).at("out").get<double>() ==
        std::vector<double>{1, 2, 3});
}

TEST_CASE("a fetch that leaves a parallel loop out of its sweep takes the blame for the race") {
  const Kernel rows = tag_inames(in_order("{[i, k]: 0<=i,k<4}", "out[i] = sum(k, x[i, k])", "x"), "i:l.0");
  CHECK_REFUSED(lowered(add_prefetch(rows, "x", "k", {.temporary_address_space = "local"})), "prefetch",
                "race on 'x_fetch'", "sweep this loop too");
}

TEST_CASE("saving a temporary does not cut a loop that the kernel runs as one") {
  const Kernel written = in_order("{[i]: 0<=i<5}", "<> t = 1\nu[i + 1] = t\nu[2*i] = x[1] + t", "x");
  const Kernel staged = add_prefetch(written, "x", {}, {.temporary_address_space = "global"});
  CHECK_REFUSED(lowered(save_and_reload_temporaries(staged)), "'t'", "cut in two");
}

TEST_CASE("a reduction that is repeated along an axis is repeated whole") {
  const Kernel written =
      in_order({"{[i]: 0<=i<1}", "{[j]: 0<=j<4}", "{[k]: 0<=k<3}"}, "one[i] = 1\n<> t = sum(k, x[k])\nout[j] = t", "x");
  check_accepted(written, tag_inames(add_inames_for_unused_hw_axes(tag_inames(written, "i:l.0"), "writes:t"), "j:l.0"),
                 values(3));
}

TEST_CASE("a use may not run while its fill is half done") {
  const Kernel written = in_order("{[i, j]: 0<=i,j<2}", "out[i, j] = x[i, 0]*x[i, 1]", "x");
  const Kernel fused = rename_iname(add_prefetch(written, "x", "j"), "j", "x_dim_1", {.existing_ok = true});
  CHECK_REFUSED(lowered(join_inames(fused, "x_dim_1, i")), "'x_fetch'");
}

TEST_CASE("a loop that a buffer's store cuts in two is checked against the uncut one") {
  const Kernel written = make_kernel("{[j]: 0<=j<3}", R"(
    a[0] = 1 {id=first}
    <> t = x[j] {id=take, dep=first}
    out[j] = t {dep=take}
    a[0] = t {dep=take, inames=})");
  CHECK_REFUSED(run_on_c(buffer_array(written, "a", {}), values(3)), "'t'", "another value");
}
