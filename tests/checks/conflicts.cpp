// Order and races on arguments.

#include "helpers.hpp"
#include "loopwright/analysis/witness.hpp"

using namespace loopwright;
using namespace loopwright::testing;

namespace {

Kernel recurrence() { return in_order("{[i]: 1<=i<n}", "u[i] = u[i] + u[i - 1]", "u"); }

analysis::Witness witness_of(const Kernel& kernel) {
  try {
    lowered(kernel);
  } catch (const analysis::Violation& violation) {
    return violation.witness();
  }
  FAIL("the schedule was accepted");
  return {};
}

}  // namespace

TEST_CASE("a race is refused with the step to blame and the smallest witness") {
  const Kernel racing = tag_inames(recurrence(), "i:g.0");
  CHECK_REFUSED(lowered(racing), "tagging 'i' as g.0 makes two work-groups race on 'u'",
                "with n=3, iteration i=1 writes u[1] and iteration i=2 reads it", "keep this loop sequential");
  const analysis::Witness witness = witness_of(racing);
  CHECK(witness.first.loops.at(Symbol("i")) + 1 == witness.second.loops.at(Symbol("i")));
  CHECK(witness.element == std::vector<std::int64_t>{1});
  CHECK_REFUSED(lowered(split_iname(recurrence(), "i", 4, {.inner_tag = "l.0"})), "two work-items race on 'u'");
}

TEST_CASE("a barrier is advised only for a race between two written statements") {
  const auto racing = [](const char* text) {
    return on_grid(in_order({"{[i]: 0<=i<n}", "{[k]: 0<=k<2}"}, text, "u"), "i");
  };
  const auto fetched = [](const Kernel& kernel) {
    return add_prefetch(kernel, "u", "i_inner", {.default_tag = "l.auto"});
  };
  CHECK_REFUSED(lowered(fetched(racing("u[i] = u[i + 1]"))), "race on 'u'", "write to a second array");
  CHECK_REFUSED(lowered(racing("u[i] = sum(k, u[i + k])")), "race on 'u'", "write to a second array");
  CHECK_REFUSED(lowered(fetched(racing("v[i] = u[i + 1]\nu[i] = 0"))), "race on 'u'", "gbarrier");
}

TEST_CASE("the blame for a wrong order goes to the step that changed it, not to a later split") {
  const Kernel swapped = prioritize_loops(split_iname(recurrence(), "i", 4), "i_inner, i_outer");
  CHECK_REFUSED(lowered(swapped), "i_inner", "accesses to 'u' run in the wrong order");
  const Kernel two = in_order("{[i, j]: 0<=i,j<n}", "u[i] = 2*u[i]\nv[j] = u[n - 1 - j]", "u");
  CHECK_REFUSED(lowered(split_iname(rename_iname(two, "j", "i", {.existing_ok = true}), "i", 4)), "renaming", "'u'");
}

TEST_CASE("reversing a loop is refused only if a value is carried along it") {
  CHECK_REFUSED(lowered(affine_map_inames(recurrence(), "i", "back", "back = n - i")), "'u'", "wrong order");
  const Kernel plain = in_order("{[i]: 0<=i<n}", "u[i] = 2*u[i] + i", "u");
  check_accepted(plain, affine_map_inames(plain, "i", "back", "back = n - i"), {{"u", host(random_values(7))}});
}

TEST_CASE("the first priority gives loops their order unless blocks have") {
  const char* domain = "{[i, j]: 1<=i<4 and 0<=j<3}";
  const std::vector<double> start = random_values(16);
  std::vector<double> wanted = start;
  for (int j = 0; j < 3; ++j) {
    for (int i = 1; i < 4; ++i) wanted[4 * i + j] += wanted[4 * (i - 1) + j + 1];
  }
  const Kernel open = prioritize_loops(in_order(domain, "u[i, j] = u[i, j] + u[i - 1, j + 1]", "u"), "j, i");
  CHECK(run_everywhere(open, {{"u", host(start, {4, 4})}}).at("u").get<double>() == wanted);
  const Kernel nested = in_order(domain, "for i\nfor j\nu[i, j] = u[i, j] + u[i - 1, j + 1]\nend\nend", "u");
  CHECK_REFUSED(lowered(prioritize_loops(nested, "j, i")), "'u'", "wrong order");
}

TEST_CASE("blocks keep their nesting where another statement shares only the inner loop") {
  const Kernel kernel =
      in_order("{[i, j]: 1<=i<4 and 0<=j<3}",
               "for i\nfor j\nu[i, j] = u[i, j] + u[i - 1, j + 1]\nend\nend\nfor j\nv[j] = u[3, j]\nend", "u");
  std::vector<double> wanted = random_values(16);
  const Array start = host(wanted, {4, 4});
  for (int i = 1; i < 4; ++i) {
    for (int j = 0; j < 3; ++j) wanted[4 * i + j] += wanted[4 * (i - 1) + j + 1];
  }
  CHECK(run_everywhere(kernel, {{"u", start}}).at("u").get<double>() == wanted);
}

TEST_CASE("updates by one commutative operator may be reordered but not raced") {
  const Arguments arguments{{"c", host(random_values(1))}, {"x", host(random_values(11, 1))}};
  for (const char* text :
       {"c[0] = c[0] + x[i]", "c[0] = x[i] + c[0] - 1", "c[0] = maximum(c[0], x[i])", "c[0] = fmin(x[i], c[0])"}) {
    const Kernel update = in_order("{[i]: 0<=i<n}", text, "c, x");
    check_accepted(update, prioritize_loops(split_iname(update, "i", 4), "i_inner, i_outer"), arguments);
    CHECK_REFUSED(lowered(on_grid(update, "i")), "race on 'c'", "{atomic}");
  }
  for (const char* text : {"c[0] = x[i] - c[0]", "c[0] = 2*c[0] + x[i]", "c[0] = c[0] + c[0]*x[i]"}) {
    const Kernel update = split_iname(in_order("{[i]: 0<=i<n}", text, "c, x"), "i", 4);
    CHECK_REFUSED(lowered(prioritize_loops(update, "i_inner, i_outer")), "'c'");
  }
}

TEST_CASE("adding floats to an integer does not commute") {
  const Kernel update = add_dtypes(in_order("{[i]: 0<=i<n}", "c[0] = c[0] + x[i]", "x"), {{"c", "int32"}});
  CHECK_REFUSED(lowered(prioritize_loops(split_iname(update, "i", 4), "i_inner, i_outer")), "'c'");
}

TEST_CASE("affine conditions and flat subscripts are decided exactly") {
  const Kernel red = in_order("{[i]: 1<=i<n-1}", "if i % 2 == 0\nu[i] = u[i - 1] + u[i + 1]\nend", "u",
                              {GlobalArg("u", "float64", "n"), "..."});
  check_accepted(red, on_grid(red, "i"), {{"u", host(random_values(13))}});
  const Kernel flat = in_order("{[r, c]: 0<=r<n and 0<=c<m}", "u[r*m + c] = 2*u[r*m + c] + r", "u",
                               {GlobalArg("u", "float64", "n*m"), "..."});
  check_accepted(flat, tag_inames(on_grid(flat, "c"), "r:g.1"), {{"u", host(random_values(15))}, {"n", 3}, {"m", 5}});
}

TEST_CASE("a temporary that only names an index hides nothing from the checks") {
  const auto through = [](const char* text) {
    return in_order("{[i]: 0<=i<n}", text, "u", {GlobalArg("u", "float64", "2*n"), "..."});
  };
  const Kernel pairs = through("for i\n<> even = 2*i\n<> odd = even + 1\nu[odd] = u[even]\nend");
  check_accepted(pairs, on_grid(pairs, "i"), {{"u", host(random_values(14))}});
  CHECK_REFUSED(lowered(on_grid(through("for i\n<> next = i + 1\nu[next] = u[i]\nend"), "i")), "race on 'u'");
}

TEST_CASE("work-items that store one value do not race") {
  const Kernel flag = in_order("{[i]: 0<=i<n}", "for i\nout[i] = x[i]\nfirst[0] = x[0]\nend", "x");
  check_accepted(flag, on_grid(flag, "i"), {{"x", host(random_values(9))}});
  CHECK_REFUSED(lowered(on_grid(in_order("{[i]: 0<=i<n}", "for i\n<> t = x[i]\nlast[0] = t\nend", "x"), "i")),
                "race on 'last'");
}

TEST_CASE("what depends on data is a warning, which its name silences") {
  const auto scatter = [](std::vector<std::string> silenced) {
    const Kernel kernel = make_kernel(
        "{[i]: 0<=i<n}", "out[slot[i]] = i",
        {.kernel_data = {GlobalArg("out, slot", "int32", "n"), "..."}, .silenced_warnings = std::move(silenced)});
    return lowered(on_grid(kernel, "i")).warnings;
  };
  REQUIRE(scatter({}).size() == 1);
  check_contains(scatter({})[0].render(), {"warning", "may make two work-groups race on 'out'", "[possible_race]"});
  CHECK(scatter({"possible_race"}).empty());
}

TEST_CASE("statements in no order are refused only if they touch one element") {
  const auto kernel = [](const char* text) { return make_kernel("{[i]: 0<=i<n}", text); };
  CHECK_REFUSED(lowered(kernel("u[i] = 1 {id=one}\nu[i] = 2 {id=two}")), "'one'", "'two'", "'u'", "dep=");
  CHECK(lowered(kernel("u[2*i] = 1\nu[2*i + 1] = 2")).warnings.empty());
  CHECK(lowered(kernel("for i\nif i < 3\nu[i] = 1\nelse\nu[i] = 2\nend\nend")).warnings.empty());
}

TEST_CASE("a statement outside the grid runs once, and work-items wait for it") {
  const Kernel written = in_order("{[i]: 0<=i<8}", "c[0] = c[0] + 1\nout[i] = c[0]*x[i]", "c, x");
  check_accepted(written, tag_inames(written, "i:l.0"),
                 {{"c", host(random_values(1))}, {"x", host(random_values(8, 1))}});
  CHECK_REFUSED(lowered(on_grid(written, "i")), "work-groups race on 'c'", "gbarrier");
}

TEST_CASE("an array is an input only if a read can come before its write") {
  const auto is_input = [](const char* text) {
    return lowered(in_order("{[i, j]: 0<=i,j<n}", text, "u")).arguments.at(Symbol("u")).is_input;
  };
  CHECK_FALSE(is_input("u[i] = i\nv[j] = u[n - 1 - j]"));
  CHECK(is_input("u[i] = i\nv[i] = u[n - 1 - i]"));
  CHECK(is_input("u[i + 1] = i\nv[j] = u[j]"));
}

TEST_CASE("a subscript outside its array is refused with the sizes that show it") {
  const auto shifted = [](const char* text) {
    return in_order("{[i]: 0<=i<n}", text, "x", {GlobalArg("x", "float64", "n"), "..."});
  };
  CHECK_REFUSED(lowered(shifted("out[i] = x[i + 1]")), "'x'", "out of bounds", "n=1", "i=0");
  CHECK(lowered(shifted("out[i] = x[i + 1] if i + 1 < n else 0")).warnings.empty());
  CHECK(lowered(shifted("out[i] = i > 0 and x[i - 1] > 0")).warnings.empty());
  CHECK(lowered(shifted("out[i] = x[i + 1] if x[i] > 0 else 0")).warnings.at(0).warning_name ==
        "possibly_out_of_bounds");
}

TEST_CASE("an empty loop that skips a statement outside it is reported for those sizes") {
  const lower::Program program = lowered(in_order("{[i, k]: 0<=i<n and 0<=k<m}", "out[i] = sum(k, x[i, k])", "x"));
  REQUIRE(program.conditional_warnings.size() == 1);
  CHECK(program.conditional_warnings[0].sizes.holds_at({{Symbol("n"), 2}, {Symbol("m"), 0}}));
  CHECK_FALSE(program.conditional_warnings[0].sizes.holds_at({{Symbol("n"), 2}, {Symbol("m"), 1}}));
}

TEST_CASE("work-items that repeat one written iteration do not race") {
  const Kernel written = in_order("{[i, j]: 0<=i<4 and 0<=j<3}", "<> t[i] = 2*u[i]\nv[i, j] = t[i] + j", "u");
  const Kernel joined = join_inames(written, "i, j", {.tag = "l.0"});
  check_accepted(written, set_temporary_address_space(joined, "t", "local"), {{"u", host(random_values(4))}});
}

TEST_CASE("a witness names the loops of fused kernels as they were written") {
  const Kernel first = in_order("{[i]: 0<=i<n}", "u[i] = i", "u");
  const Kernel second = in_order("{[i]: 0<=i<n}", "v[i] = u[n - 1 - i]", "u");
  CHECK_REFUSED(lowered(fuse_kernels({first, second}, {.data_flow = {{"u", 0, 1}}})),
                "with n=2, iteration i=1 writes u[1] and iteration i=0 reads it");
}

TEST_CASE("work-items that store to one element in different turns of an ilp loop race") {
  const Kernel last = in_order("{[i, j]: 0<=i,j<4 and i=j}", "for i\nfor j\nout[0] = u[j]\nend\nend", "u");
  CHECK_REFUSED(lowered(tag_inames(last, "i:l.0, j:ilp")), "race on 'out'");
  CHECK_REFUSED(lowered(tag_inames(last, "i:g.0, j:ilp")), "race on 'out'");
}

TEST_CASE("a prefetch that two statements share does not reorder them") {
  const Kernel first = in_order("{[i]: 0<=i<n}", "v[i] = u[i]", "u");
  const Kernel second = in_order("{[j, k]: 0<=j,k<n}", "u[j] = j\nw[k] = u[k]", "u");
  CHECK_REFUSED(lowered(add_prefetch(fuse_kernels({first, second}), "u", "i, k")), "'u'", "stale");
}

TEST_CASE("a witness names only accesses of its statements, though an update passes through a scalar") {
  const Kernel kernel = in_order("{[i, k]: 0<=i,k<4}", "u[3 - i] = 1\n<> old = u[k]\nu[k] = old + 1 {id=add}", "u");
  const analysis::Witness witness = witness_of(tag_inames(kernel, "i:g.0, k:g.0"));
  CHECK(witness.second.statement == "add");
  CHECK(witness.second.writes);
}

TEST_CASE("a step after realize_reduction cannot break a parallel reduction or scan") {
  const Kernel total = in_order("{[k]: 0<=k<n}", "out[0] = sum(k, u[k])", "u");
  const Kernel realized = realize_reduction(split_iname(total, "k", 4, {.inner_tag = "l.0"}));
  check_accepted(total, tag_inames(realized, "k_outer:g.0"), {{"u", host(random_values(13))}});
  const Kernel running = tag_inames(in_order("{[i, k]: 0<=k<=i<8}", "out[i] = sum(k, u[k])", "u"), "i:l.0");
  CHECK_REFUSED(lowered(untag_inames(realize_reduction(running, {.force_scan = true}), "i")),
                "realized for work-items");
  const Kernel scan = realize_reduction(running, {.force_scan = true});
  const Kernel untagged = untag_inames(scan, "i");
  for (const Kernel& broken : {split_iname(untagged, "i", 2, {.inner_tag = "l.0"}), on_grid(untagged, "i"),
                               set_temporary_address_space(scan, "lanes_i", "private"),
                               set_temporary_address_space(untagged, "lanes_i", "global")})
    CHECK_REFUSED(lowered(broken), "realized for work-items", "'lanes_i'");
}

TEST_CASE("a step may rename the axis of a sub-array, but not turn it round") {
  const Kernel count = make_function("{[k]: 0<=k<4}", "y[k] = k", {.name = "count"});
  const Kernel caller = merge({make_kernel("{[j]: 0<=j<4}", "[j]: out[j] = count()"), count});
  check_accepted(caller, affine_map_inames(caller, "j", "h", "h = j + 2"), {});
  CHECK_REFUSED(affine_map_inames(caller, "j", "h", "h = -j"), "'j' is an axis of a sub-array");
}

TEST_CASE("a call may not change the subscripts of what it is passed by reference") {
  const Kernel advance = make_function("{[h]: 0<=h<1}", "first = now + 1\nsecond = 5", {.name = "advance"});
  const auto calling = [&](const char* text) {
    return merge({make_kernel("{[i]: 0<=i<1}", text,
                              {.kernel_data = {GlobalArg("a", "int32", "3"), "..."}, .seq_dependencies = true}),
                  advance});
  };
  const Arguments arguments{{"a", host<int>({0, 0, 0})}};
  CHECK_REFUSED(run_on_c(calling("<int32> k = 1\nk, a[k] = advance(k)"), arguments), "writes 'k'", "where in 'a'");
  const Kernel saved = calling("<int32> k = 1\n<> old = k\nk, a[old] = advance(k)\na[0] = k");
  CHECK(run_on_c(saved, arguments).at("a").get<int>() == std::vector{2, 5, 0});
}
