// The match language, and the steps that pick statements with it.

#include "answers.hpp"
#include "loopwright/transforms/data.hpp"
#include "match/within.hpp"

namespace loopwright::testing {
namespace {

using Ids = std::vector<std::string>;

/// Three updates of `v` that do not commute. Each waits for the one before it only if `is_chained`.
Kernel updates(bool is_chained) {
  return make_kernel("{[i]: 0<=i<n}",
                     "v[i] = v[i] + 1  {id=shift}\nv[i] = v[i]*v[i]  {id=square}\nv[i] = 3*v[i]  {id=scale}",
                     {.seq_dependencies = is_chained});
}

Ints updated(const Kernel& kernel) { return output(kernel, "v", {{"v", host(Ints{1, 2})}}); }

Kernel with_rules() {
  return make_kernel("{[i]: 0<=i<n}", R"(
      base(p) := a[p] + 1
      twice(p) := 2*base(p)
      x[i] = twice(i) + base$near(i)  {id=one}
      y[i] = twice(n - 1 - i)  {id=two})");
}

/// Multiplies by 10 each read of `a` that `within` matches.
Kernel amplified(const Text& within) {
  ir::KernelData data = *with_rules();
  transforms::rewrite_within(data, transforms::StackMatch::parse(within),
                             [](const ir::Expr& node, const transforms::Place&) {
                               return node.is(ir::Kind::load) && node->symbol == "a" ? ir::integer(10) * node : node;
                             });
  return data;
}

TEST_CASE("matches test ids, tags, accesses and loops, and 'not' binds before 'and' before 'or'") {
  const Kernel kernel = make_kernel("{[i, j]: 0<=i, j<n}", R"(
      f(p) := gain*a[p]
      x[i] = f(i)  {id=load_x, tags=red}
      y[j] = b[j]  {id=load_y, tags=red:blue}
      z[i] = x[i]  {id=store})",
                                    {.name = "flow"});
  const auto found = [&](const char* match) { return find_instructions(kernel, match); };
  CHECK(found("id:load_?") == Ids{"load_x", "load_y"});
  CHECK(found("reads:a and reads:gain") == Ids{"load_x"});
  CHECK(found("writes:z or tag:red and not iname:i") == Ids{"load_y", "store"});
  CHECK(found("not (tag:blue or reads:x)") == Ids{"load_x"});
  CHECK(found("in_kernel:fl*") == found(""));
  CHECK(found("in_kernel:other").empty());

  CHECK_REFUSED(found("write:z"), "'write'", "did you mean 'writes'");
  CHECK_REFUSED(found("id:store and"), "expected a test");
  CHECK_REFUSED(found("id:store tag:red"), "expected 'and' or 'or' before 'tag:red'");
  CHECK_REFUSED(found("(id:store"), "never closed");
  CHECK_REFUSED(found("id: store"), "needs a name");
  CHECK_REFUSED(find_instructions(kernel, std::string(100000, '(') + "id:store"), "nested more than");
  CHECK_REFUSED(tag_instructions(kernel, "late", "tag:bleu"), "no statement matches 'tag:bleu'", "'tag:blue'");
}

TEST_CASE("a stack picks uses inside rules, and a rule that changes for some users is copied") {
  const auto results = [](const Kernel& kernel) {
    const Outputs outputs = run_on_c(kernel, {{"a", host(Ints{1})}});
    return Ints{outputs.at("x").get<int>()[0], outputs.at("y").get<int>()[0]};
  };
  const Kernel everywhere = amplified("");
  CHECK(find_rules_matching(everywhere, "*") == Ids{"base", "twice"});
  CHECK(results(everywhere) == Ints{33, 22});
  const Kernel second = amplified("id:two");
  CHECK(find_rules_matching(second, "*_0") == Ids{"base_0", "twice_0"});
  CHECK(results(second) == Ints{6, 22});
  CHECK(results(amplified("... > id:twice")) == Ints{24, 22});
  CHECK(results(amplified("id:* > id:base $")) == Ints{15, 4});
  CHECK(amplified("... > tag:near").str() == amplified("id:one > id:base").str());
  CHECK(amplified("id:one > id:twice $").str() == with_rules().str());
  CHECK_REFUSED(amplified("id:one > > id:base"), "is empty");
}

TEST_CASE("add_dependency orders statements, and refuses a cycle") {
  CHECK_REFUSED(updated(updates(false)), "'v'");
  const Kernel tagged = tag_instructions(updates(false), "early", "id:s?ale");
  const Kernel ordered = add_dependency(add_dependency(tagged, "square", "tag:early"), "id:shift", "id:*");
  CHECK(updated(ordered) == Ints{10, 37});
  CHECK_REFUSED(add_dependency(ordered, "id:scale", "id:shift"), "'scale'", "'shift'");
  CHECK_REFUSED(add_dependency(ordered, "scale", "scale"), "'scale' cannot wait for itself");
  CHECK_REFUSED(add_dependency(ordered, "scale", "shfit"), "did you mean 'shift'");
}

TEST_CASE("a priority picks among free statements, and never overrides a dependency") {
  CHECK(updated(set_instruction_priority(updates(true), "id:scale", 9)) == Ints{12, 27});
  const Kernel free = add_nosync(updates(false), "any", "id:*", "id:*", {.force = true});
  CHECK(updated(set_instruction_priority(set_instruction_priority(free, "scale", 9), "shift", -1)) == Ints{10, 37});
}

TEST_CASE("dependencies pass through removed statements, and follow replaced ids") {
  CHECK(updated(remove_instructions(updates(true), "square")) == Ints{6, 9});
  CHECK(updated(remove_instructions(updates(true), "id:s* and not id:scale")) == Ints{3, 6});
  const Kernel swapped = replace_instruction_ids(updates(true), {{"shift", "scale"}, {"scale", "shift"}});
  CHECK(updated(remove_instructions(swapped, "shift")) == Ints{4, 9});

  const Kernel partly = add_dependency(add_dependency(updates(false), "scale", "shift"), "square", "shift");
  CHECK(updated(replace_instruction_ids(partly, {{"shift", "first, square"}})) == Ints{12, 27});
  CHECK_REFUSED(replace_instruction_ids(partly, {{"shift", "scale"}}), "two statements would have the id 'scale'");
  CHECK_REFUSED(replace_instruction_ids(partly, {{"shfit", "first"}}), "did you mean 'shift'");
  CHECK_REFUSED(remove_instructions(partly, "sqare"), "did you mean 'square'");
}

TEST_CASE("remove_predicates_from_insn takes one condition off") {
  const Kernel guarded = make_kernel("{[i]: 0<=i<n}", "if i >= 1\nif a[i] > 0\nout[i] = a[i]  {id=copy}\nend\nend");
  const Arguments a{{"a", host(Ints{7, -8, 9})}};
  CHECK(output(remove_predicates_from_insn(guarded, "a[i]>0", "id:copy"), "out", a) == Ints{0, -8, 9});
  CHECK_REFUSED(remove_predicates_from_insn(guarded, "i > 1", "id:copy"), "'i > 1' is no condition of 'copy'",
                "'i >= 1'");
}

TEST_CASE("a global barrier lets groups read each other's results") {
  const Kernel mirror = tag_inames(
      make_kernel("{[i]: 0<=i<n}", "b[i] = 2*a[i]  {id=produce}\nc[i] = b[n - 1 - i]  {id=consume}"), "i:g.0");
  const Arguments a{{"a", host(Ints{1, 2, 3})}};
  CHECK_REFUSED(run_on_c(mirror, a), "'b'");
  const Kernel parted = add_barrier(mirror, "id:produce", "id:consume", {.tags = "fence"});
  CHECK(find_instructions(parted, "tag:fence") == Ids{"g_barrier"});
  CHECK(output(parted, "c", a) == Ints{6, 4, 2});
  CHECK_REFUSED(add_barrier(mirror, "", ""), "'produce' cannot run both before and after");
  CHECK_REFUSED(add_barrier(mirror, "consume", "produce"), "'g_barrier'");
  CHECK_REFUSED(add_barrier(mirror, "", Text(), {.synchronization_kind = "lcoal"}), "did you mean 'local'");
}

TEST_CASE("a barrier inside a time loop, split or not, keeps the steps in order") {
  const Kernel steps = tag_inames(make_kernel("{[t, i, j]: 0<=t<5 and 0<=i, j<3}", R"(
      for t
          b[i] = a[i] + t  {id=there, dep=*}
          a[j] = 2*b[2 - j]  {id=back, dep=there}
      end)"),
                                  "i:l.0, j:l.0");
  Ints expected{1, 2, 3};
  for (int t = 0; t < 5; ++t) expected = tabulate(3, [&](int j) { return 2 * (expected[2 - j] + t); });
  const Arguments a{{"a", host(Ints{1, 2, 3})}};
  const Kernel plain = add_barrier(steps, "there", "back", {.synchronization_kind = "local", .within_inames = "t"});
  CHECK(find_instructions(plain, "id:l_barrier and iname:t").size() == 1);
  CHECK(output(plain, "a", a) == expected);
  CHECK(output(add_barrier(split_iname(steps, "t", 2), "there", "back",
                           {.synchronization_kind = "local", .within_inames = "t_outer, t_inner"}),
               "a", a) == expected);
}

TEST_CASE("a barrier in the groups' half of a split loop joins its work-items") {
  const Kernel swap =
      make_kernel("{[i]: 0<=i<4}", "b[i] = 2*a[i]  {id=produce}\nc[i] = b[4*(i//2) + 1 - i]  {id=consume}");
  const Kernel split = split_iname(swap, "i", 2, {.outer_tag = "g.0", .inner_tag = "l.0"});
  const Kernel joined =
      add_barrier(split, "produce", "consume", {.synchronization_kind = "local", .within_inames = "i_outer"});
  CHECK(output(joined, "c", {{"a", host(Ints{1, 2, 3, 4})}}) == Ints{4, 2, 8, 6});
}

TEST_CASE("add_nosync needs a pair of statements that would be ordered") {
  const Kernel pair = make_kernel("{[i]: 0<=i<n}", "out[at[i]] = 1  {id=one}\nout[at[i] + 1] = 2  {id=two}",
                                  {.kernel_data = {GlobalArg("out", "int32", "4,"), "..."}});
  CHECK_REFUSED(add_nosync(pair, "global", "one", "two"), "no ordering to waive", "force=True");
  CHECK_REFUSED(add_nosync(pair, "globl", "one", "two"), "did you mean 'global'");
  CHECK(add_nosync(pair, "global", "one", "id:absent", {.empty_ok = true}).str() == pair.str());
  const WarningLog log;
  CHECK(output(add_nosync(pair, "global", "one", "two", {.force = true}), "out", {{"at", host(Ints{0, 2})}}) ==
        Ints{1, 2, 1, 2});
  CHECK(log.words().empty());
}

}  // namespace
}  // namespace loopwright::testing
