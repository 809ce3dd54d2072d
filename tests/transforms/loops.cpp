// Splitting, joining, tagging, nesting and mapping loops.

#include "answers.hpp"
#include "loopwright/ir/reindex.hpp"
#include "loopwright/transforms/data.hpp"

namespace loopwright::testing {
namespace {

/// Each element needs the one above and to the right of it, so the loops cannot be swapped.
Kernel drift(const char* opening, const char* closing) {
  return make_kernel("{[i, j]: 1<=i<6 and 0<=j<6}", std::string(opening) + "t[i, j] = t[i, j] + t[i-1, j+1]" + closing);
}

Ints drifted(Ints t, bool rows_first) {
  for (int outer = 0; outer < 6; ++outer) {
    for (int inner = 0; inner < 6; ++inner) {
      const auto [i, j] = rows_first ? std::pair(outer, inner) : std::pair(inner, outer);
      if (i > 0) t[(7 * i) + j] += t[(7 * (i - 1)) + j + 1];
    }
  }
  return t;
}

TEST_CASE("split_iname names and tags its parts, and runs each iteration once") {
  const Kernel split = split_iname(stamps(), "i", 4, {.outer_tag = "g.0", .inner_tag = "l.0"});
  CHECK(tag_of(split, "i_outer") == "g.0");
  CHECK(tag_of(split, "i_inner") == "l.0");
  CHECK_FALSE(has_iname(split, "i"));
  check_stamps(split);
  const Kernel peeled = split_iname(stamps(), "i", 3, {.outer_iname = "tile", .inner_iname = "row", .slabs = {1, 1}});
  for (const int n : {0, 2, 11}) check_stamps(prioritize_loops(peeled, "tile, j, row"), n);
}

TEST_CASE("a split within some statements leaves the old loop to the others") {
  const Kernel split = split_iname(two_stages(), "i", 4, {.within = "id:first"});
  CHECK(find_instructions(split, "iname:i") == std::vector<std::string>{"second"});
  check_two_stages(split);
  CHECK(has_iname(split_iname(split, "i", 2), "i_outer_0"));
}

TEST_CASE("split_iname says why it cannot split") {
  CHECK_REFUSED(split_iname(stamps(), "ii", 4), "'ii'", "did you mean 'i'");
  CHECK_REFUSED(split_iname(split_iname(stamps(), "i", 2), "i", 2), "split into 'i_outer' and 'i_inner'");
  CHECK_REFUSED(split_iname(stamps(), "i", 0), "'i'", "length 0");
  CHECK_REFUSED(split_iname(stamps(), "i", 2, {.inner_iname = "a"}), "'a' is already the name of a variable");
  CHECK_REFUSED(split_iname(stamps(), "i", 2, {.inner_iname = "x; y"}), "cannot be a name");
  CHECK_REFUSED(split_iname(stamps(), "i", 2, {.outer_iname = "p", .inner_iname = "p"}), "both be named 'p'");
  CHECK_REFUSED(split_iname(stamps(), "i", 2, {.slabs = {-1, 0}}), "negative");
  CHECK_REFUSED(split_iname(two_stages(), "i", 2, {.within = "id:frist"}), "no statement matches", "'id:first'");
  const Kernel unrolled = tag_inames(stamps(), "j:unr");
  CHECK_REFUSED(split_iname(unrolled, "j", 2), "'j'", "already tagged unr");
  CHECK(tag_of(split_iname(unrolled, "j", 2, {.do_tagged_check = false}), "j_inner") == "unr");
}

TEST_CASE("chunk_iname makes runs of consecutive iterations, the longer ones first") {
  const Kernel chunked = chunk_iname(stamps(), "j", 3, {.outer_tag = "l.0"});
  const poly::Set parts = ir::domain_of(*chunked, {Symbol("j_outer"), Symbol("j_inner")});
  const auto length = [&](int chunk) {
    int count = 0;
    for (int inner = -9; inner < 9; ++inner) {
      count += parts.holds_at({{Symbol("n"), 1}, {Symbol("j_outer"), chunk}, {Symbol("j_inner"), inner}}) ? 1 : 0;
    }
    return count;
  };
  CHECK(tabulate(4, length) == Ints{2, 2, 1, 0});
  check_stamps(chunked);
  for (const int n : {2, 11}) check_stamps(chunk_iname(stamps(), "i", 4, {.outer_tag = "g.0"}), n);

  const Kernel scan = make_kernel("{[i]: 0<=i<n}", "total[i+1] = total[i] + i");
  CHECK(output(chunk_iname(scan, "i", 3), "total", {{"total", host(Ints(12))}}) ==
        tabulate(12, [](int i) { return i * (i - 1) / 2; }));
  CHECK(output(chunk_iname(scan, "i", 1000), "total", {{"total", host(Ints(1500))}}) ==
        tabulate(1500, [](int i) { return i * (i - 1) / 2; }));
  check_stamps(chunk_iname(stamps(), "i", 64, {.outer_tag = "g.0"}), 150);
  CHECK_REFUSED(chunk_iname(stamps(), "i", 0), "'i'", "0 chunks");
}

TEST_CASE("join_inames counts through a nest, whatever its first values") {
  const Kernel joined = join_inames(stamps(), "i, j");
  check_stamps(split_iname(joined, "j_and_i", 8, {.outer_tag = "g.0", .inner_tag = "l.0"}));

  const Kernel triangle = make_kernel("{[r, c]: 2<=r<6 and 1<=c<=r}", "<> base = 10*r\nt[r, c] = t[r, c] + base + c");
  CHECK(output(join_inames(triangle, "r, c", {.new_iname = "cell", .tag = "l.0"}), "t",
               {{"t", host(Ints(36), {6, 6})}}) ==
        tabulate(6, 6, [](int r, int c) { return r >= 2 && c >= 1 && c <= r ? (10 * r) + c : 0; }));

  CHECK_REFUSED(join_inames(stamps(), "j, i"), "length of 'i' is not constant");
  CHECK_REFUSED(join_inames(stamps(), "i"), "nothing to join 'i' with");
  CHECK_REFUSED(join_inames(stamps(), "j, j"), "'j' is listed twice");
  const Kernel sums = make_kernel("{[i, k]: 0<=i, k<4}", "s[i] = sum(k, a[i, k])");
  CHECK_REFUSED(join_inames(sums, "i, k"), "all of 'i', 'k' or in none");
}

TEST_CASE("tag_inames takes patterns and likenesses, and one tag for each loop") {
  const Kernel split = split_iname(split_iname(stamps(), "i", 4), "j", 2);
  const Kernel tagged = tag_inames(split, {{"i_outer", "g.0"}, {"?_inner", "unr"}, {"j_outer", "like.i_inner"}});
  CHECK(tag_of(tagged, "j_inner") == "unr");
  CHECK(tag_of(tagged, "j_outer") == "unr");
  check_stamps(tagged);
  CHECK(tag_of(tag_inames(tagged, "i_outer:for, i_outer:g.0"), "i_outer") == "g.0");
  CHECK(tag_of(tag_inames(split, "absent:l.0, i_inner:vec", {.ignore_nonexistent = true}), "i_inner") == "vec");
  CHECK_REFUSED(tag_inames(tagged, "i_outer:l.0"), "'i_outer'", "already tagged g.0");
  CHECK_REFUSED(tag_inames(split, "k*:unr"), "no iname named 'k*'");
  CHECK_REFUSED(tag_inames(split, "i_inner:unroll"), "'unroll' is not a tag");
  CHECK_REFUSED(tag_inames(split, "i_inner"), "as in 'i:g.0'");
}

TEST_CASE("a name that only l.auto would have made suggests it") {
  const Kernel fetched = add_prefetch(split_iname(two_stages(), "i", 4), "a", "i_inner");
  CHECK_REFUSED(tag_inames(fetched, "a_dim_0_outer:unr"), "'a_dim_0_outer'", "default_tag=\"l.auto\"");
}

TEST_CASE("untag_inames frees an axis, which find_unused_axis_tag then finds") {
  const Kernel tagged = tag_inames(stamps(), "i:g.0, j:l.0");
  CHECK(find_unused_axis_tag(tagged, "l") == "l.1");
  const Kernel freed = untag_inames(tagged, "j", "LocalInameTag");
  CHECK(find_unused_axis_tag(freed, "l") == "l.0");
  check_stamps(tag_inames(freed, {{"j", find_unused_axis_tag(freed, "g")}}));
  CHECK_REFUSED(untag_inames(tagged, "i", "LocalInameTag"), "'i' is tagged g.0");
  CHECK_REFUSED(untag_inames(freed, "j"), "'j' has no tag");
  CHECK_REFUSED(untag_inames(tagged, "j", "LocalTag"), "'LocalTag'");
  CHECK_REFUSED(find_unused_axis_tag(tagged, "x"), "no kind of hardware axis");
}

TEST_CASE("the first priority on loops that no block nests is part of the meaning, and any other is checked") {
  const Ints t = random_integers(42, 3);
  const Arguments arguments{{"t", host(t, {6, 7})}};
  const Kernel open = drift("", "");
  CHECK(output(open, "t", arguments) == drifted(t, true));
  CHECK(output(prioritize_loops(open, "j, i"), "t", arguments) == drifted(t, false));
  CHECK(output(duplicate_inames(prioritize_loops(open, "j, i"), "i, j", ""), "t", arguments) == drifted(t, false));

  CHECK_REFUSED(run_on_c(prioritize_loops(drift("for i\nfor j\n", "\nend\nend"), "j, i"), arguments), "'t'");
  CHECK_REFUSED(run_on_c(prioritize_loops(split_iname(open, "j", 2), "j_outer, i"), arguments), "'t'");
  const Kernel copied = duplicate_inames(prioritize_loops(open, "i, j"), "i, j", "");
  CHECK_REFUSED(run_on_c(prioritize_loops(copied, "j_0, i_0"), arguments), "'t'");
}

TEST_CASE("priorities that contradict each other are refused") {
  const Kernel split = prioritize_loops(prioritize_loops(split_iname(stamps(), "i", 4), "i_outer, j"), "j, i_inner");
  CHECK_REFUSED(prioritize_loops(split, "i_inner, i_outer"), "cannot nest 'i_inner' outside 'i_outer'",
                "'i_outer', 'j'");
}

TEST_CASE("affine_map_inames shifts, reverses, stretches and skews") {
  check_stamps(affine_map_inames(stamps(), "i", "back", "back = n - 1 - i"));
  check_stamps(affine_map_inames(stamps(), "j", "odd", "odd = 2*j + 1"));
  check_stamps(affine_map_inames(stamps(), "j", "slant", "slant = j - i"));
  check_stamps(affine_map_inames(stamps(), "i, j", "plus, minus", {"plus = i + j", "minus = i - j"}));
  CHECK_REFUSED(affine_map_inames(stamps(), "i, j", "s", "s = i + j"), "not one-to-one");
  CHECK_REFUSED(affine_map_inames(stamps(), "i", "p, q", "i = p + q"), "not one-to-one", "several values of 'p'");
  CHECK_REFUSED(affine_map_inames(stamps(), "j", "half", "2*half = j"), "would drop the iteration j=1");
  CHECK_REFUSED(affine_map_inames(stamps(), "j", "s", "s = j + m"), "no iname or size named 'm'");
}

TEST_CASE("map_domain takes any one-to-one map") {
  check_stamps(
      tag_inames(map_domain(stamps(), "{[i] -> [row, lane]: i = 4*row + lane and 0 <= lane < 4}"), "lane:l.0"));
  check_stamps(map_domain(stamps(), "{[i, j] -> [flat]: flat = 5*i + j}"));
  CHECK_REFUSED(map_domain(stamps(), "{[i] -> [few]: few = i and few < 3}"), "would drop the iteration i=3");
  CHECK_REFUSED(map_domain(stamps(), "{[i, j] -> [j, i]}"), "changes nothing");
}

TEST_CASE("a loop that a break ends can be renamed, and nothing else") {
  const Kernel search = make_kernel("{[i]: 0<=i<n}", "for i\nif a[i] < 0\nbreak\nend\nout[i] = a[i]  {id=copy}\nend",
                                    {.seq_dependencies = true});
  CHECK(output(rename_iname(search, "i", "at"), "out", {{"a", host(Ints{3, 4, -1, 5})}}) == Ints{3, 4, 0, 0});
  CHECK_REFUSED(split_iname(search, "i", 2), "'break'", "'i'");
  CHECK_REFUSED(split_iname(search, "i", 2, {.within = "id:copy"}), "'break'", "'i'");
  CHECK_REFUSED(duplicate_inames(search, "i", "id:copy"), "'break'", "'i'");
}

TEST_CASE("steps reach the loops of callees") {
  const Kernel twice = make_function("{[p]: 0<=p<4}", "y[p] = 2*x[p]", {.name = "twice"});
  const Kernel caller = make_kernel({"{[r]: 0<=r<4}", "{[s]: 0<=s<4}"}, "[s]: out[s] = twice([r]: a[r])");
  const Kernel split =
      tag_inames(split_iname(merge({caller, twice}), "p", 3, {.within = "in_kernel:twice"}), "p_inner:unr");
  CHECK(split->callees.at(Symbol("twice")).kernel->tag_of(Symbol("p_inner")).str() == "unr");
  CHECK(output(split, "out", {{"a", host(Ints{1, 2, 3, 4})}}) == Ints{2, 4, 6, 8});
}

TEST_CASE("fix_parameters puts numbers in loops, shapes, rules and expressions") {
  const Kernel scaled =
      make_kernel("{[i]: 0<=i<n}", "gain(x) := s*x\np[i] = gain(a[i])  {id=one}\nq[i] = gain(i) + n  {id=two}",
                  {.assumptions = "n >= 2"});
  const Arguments a{{"a", host(Ints{5, 6, 7})}};
  const Kernel fixed = fix_parameters(scaled, {{"n", 3}, {"s", 2}});
  CHECK_FALSE(has_variable(fixed, "n"));
  CHECK(output(fixed, "q", a) == Ints{3, 5, 7});
  CHECK_REFUSED(run_on_c(fixed, {{"a", host(Ints(4))}}), "'a'");

  const Outputs partly =
      run_on_c(fix_parameters(scaled, {{"s", 2}}, {.within = "id:one"}), {{"a", a.at("a")}, {"s", 10}});
  CHECK(partly.at("p").get<int>() == Ints{10, 12, 14});
  CHECK(partly.at("q").get<int>() == Ints{3, 13, 23});
  CHECK_FALSE(has_variable(fix_parameters(scaled, {{"n", 3}}, {.within = "id:two"}), "n"));

  CHECK_REFUSED(fix_parameters(scaled, {{"n", 1}}), "'n'", "assumes");
  CHECK_REFUSED(fix_parameters(scaled, {{"n", 2.5}}), "cannot fix 'n' to 2.5");
  CHECK_REFUSED(fix_parameters(scaled, {{"a", 1}}), "'a'", "passed by value");
  CHECK_REFUSED(fix_parameters(add_dtypes(scaled, {{"s", "int8"}}), {{"s", 300}}), "'s'", "int8");
}

TEST_CASE("a fixed argument keeps its declared type") {
  const Kernel third = add_dtypes(make_kernel("{[i]: 0<=i<n}", "out[i] = a[i]/s"), {{"s", "float64"}});
  CHECK(run_on_c(fix_parameters(third, {{"s", 3}}), {{"a", host(std::vector<float>{1})}}).at("out").get<double>()[0] ==
        1.0 / 3);
}

TEST_CASE("assumptions add up, and hold each call to them") {
  const Kernel whole_tiles =
      split_iname(assume(assume(stamps(), "n >= 4"), "n mod 4 = 0"), "i", 4, {.inner_tag = "unr"});
  check_stamps(whole_tiles, 8);
  CHECK_REFUSED(run_on_c(whole_tiles, {{"a", host(Ints(30), {6, 5})}}), "n");
  CHECK_REFUSED(assume(whole_tiles, "n < 4"), "no sizes can meet", "already assumes");
  CHECK_REFUSED(assume(stamps(), "m > 0"), "'m'");
}

}  // namespace
}  // namespace loopwright::testing
