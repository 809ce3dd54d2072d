#include <array>

#include "judge.hpp"
#include "memory.hpp"
#include "reference.hpp"
#include "shrink.hpp"
#include "testing/catch.hpp"

namespace loopwright::fuzz {
namespace {

/// `for i in 1..n: a[i] = a[i - 1] + i`, whose answer is known in closed form.
Chain running_sum() {
  const auto element = [](Term subscript) { return Term{Term::Kind::load, "a", {std::move(subscript)}}; };
  const Node statement{
      .name = "add", .target = element(name("i")), .value = binary("+", element(plus(name("i"), -1)), name("i"))};
  return {.arrays = {{"a", {name("n")}}},
          .body = {{.name = "i", .is_loop = true, .first = constant(1), .end = name("n"), .body = {statement}}},
          .sizes = {{{"n", 9}, {"m", 0}}}};
}

TEST_CASE("the reference interpreter runs a recurrence in order") {
  const Chain chain = running_sum();
  const int start = inputs_for(chain, chain.sizes[0]).at("a").values[0];
  const std::vector<int> sums = interpret(chain, chain.sizes[0]).value().at("a").values;
  REQUIRE(sums.size() == 9);
  for (int i = 0; i < 9; ++i) CHECK(sums[i] == start + (i * (i + 1) / 2));
}

TEST_CASE("the judge tells a legal schedule from a refused and from a wrong one") {
  Chain chain = running_sum();
  chain.steps = {{"split_iname", {"i", 4}}};
  CHECK(judge(chain, {.compiles = true}).verdict == Verdict::accepted);
  chain.steps.push_back({"tag_inames", {"i_outer:g.0"}});
  CHECK(judge(chain).verdict == Verdict::witnessed);
  CHECK(judge(chain, {.checks_schedule = false}).verdict == Verdict::wrong_answer);
}

TEST_CASE("a cell notices work-items that no barrier keeps apart") {
  const auto after_a_write = [](const Visit& read) {
    Cell cell;
    RacingReads racing;
    cell.note_write({}, 1, racing);
    cell.note_read(read, racing);
    return !racing.empty();
  };
  CHECK_FALSE(after_a_write({}));
  CHECK(after_a_write({.item = 1}));
  CHECK_FALSE(after_a_write({.item = 1, .barriers = 1}));
  CHECK(after_a_write({.group = 1, .barriers = 1}));
  CHECK_FALSE(after_a_write({.launch = 1, .group = 1}));
}

TEST_CASE("random chains are refused with a true witness or give the reference's answer") {
  constexpr std::uint64_t count = 300;
  std::array<std::uint64_t, verdict_count> counts{};
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    const Chain chain = random_chain(seed);
    const Outcome outcome = judge(chain, {.compiles = seed % 20 == 0});
    INFO("seed " << seed << ": " << name_of(outcome.verdict) << ": " << outcome.detail << "\n" << to_lpy(chain));
    CHECK_FALSE(is_failure(outcome.verdict));
    ++counts.at(static_cast<std::size_t>(outcome.verdict));
  }
  CHECK(counts[static_cast<std::size_t>(Verdict::undefined)] == 0);
  CHECK(counts[static_cast<std::size_t>(Verdict::accepted)] >= count / 2);
  CHECK(counts[static_cast<std::size_t>(Verdict::witnessed)] >= count / 20);
}

TEST_CASE("with the checks off, random chains give a wrong answer, which shrinks to one that the checks refuse") {
  const auto is_wrong = [](const Chain& chain) {
    return judge(chain, {.checks_schedule = false}).verdict == Verdict::wrong_answer;
  };
  std::uint64_t seed = 0;
  while (seed < 100 && !is_wrong(random_chain(seed))) ++seed;
  REQUIRE(seed < 100);
  const Chain whole = random_chain(seed);
  const Chain small = shrink(whole, is_wrong);
  INFO(to_lpy(small));
  CHECK(is_wrong(small));
  CHECK(to_lpy(small).size() < to_lpy(whole).size());
  CHECK(judge(small).verdict == Verdict::witnessed);
}

}  // namespace
}  // namespace loopwright::fuzz
