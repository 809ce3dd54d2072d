#include "loopwright/ir/kernel_data.hpp"
#include "testing/load.hpp"
#include "testing/run.hpp"

namespace loopwright::script {
namespace {

using namespace testing;
using Numbers = std::vector<double>;

const std::string scaled = R"(version 1
param TILE = 2 in (2, 4)
param SCALE = 0.5
param TAG = "unr"
param REAL = np.float64
WIDE = 2*TILE

kernel scaled
    domain <[i]:
            0<=i<n>     # a bracket is open
    assume n >= 1
    assume n <= 1000
    arg a: REAL[n]
    out[i] = SCALE*a[i] + TILE
end

sizes n=10*WIDE

schedule grid for opencl, cuda
    split_iname("i", WIDE, outer_tag="g.0", inner_tag="l.0")
end

schedule rows
    inner = "i_" + "inner"
    split_iname("i", TILE)
    tag_inames({inner: TAG})
end
)";

Numbers out_of(const std::string& text, const LoadOptions& options = {}) {
  return run_everywhere(load_lpy(text, options).kernel, {{"a", host(Numbers{2, 4, 6})}}).at("out").get<double>();
}

std::string tag_of(const LoadOptions& options) {
  return load_lpy(scaled, options).kernel->tag_of(Symbol("i_inner")).str();
}

TEST_CASE("the first schedule that fits the target applies, unless one is named") {
  CHECK(load_lpy(scaled, {.target = Target::cuda}).schedule == "grid");
  CHECK(load_lpy(scaled, {.target = Target::c}).schedule == "rows");
  CHECK(tag_of({.target = Target::c, .schedule = "grid"}) == "l.0");
  CHECK(load_lpy(scaled, {.schedule = "none"}).kernel->inames.names() == Symbols{Symbol("i")});
  for (const char* schedule : {"grid", "rows", "none"})
    CHECK(out_of(scaled, {.schedule = schedule}) == Numbers{3, 4, 5});
  CHECK_REFUSED(load_lpy(scaled, {.schedule = "gird"}), "'gird'", "'grid'");
}

TEST_CASE("parameters reach the kernel, its sizes and its schedules, and definitions override them") {
  const LoadOptions options{.schedule = "rows", .definitions = {{"TILE", "4"}, {"SCALE", "-1"}, {"TAG", "l.0"}}};
  CHECK(out_of(scaled, options) == Numbers{2, 0, -2});
  CHECK(tag_of(options) == "l.0");
  const LoadedKernel loaded = load_lpy(scaled, options);
  CHECK(std::get<std::int64_t>(loaded.sizes.at("n")) == 80);
  CHECK(loaded.tunables[0].value.str() == "4");
  CHECK(Value::list(loaded.tunables[0].choices).str() == "[2, 4]");
  CHECK(load_lpy(scaled, {.definitions = {{"REAL", "float32"}}}).kernel->variables.at(Symbol("a")).dtype ==
        DType::float32());
  CHECK_REFUSED(load_lpy(scaled, {.definitions = {{"TIEL", "4"}}}), "'TIEL'", "'TILE'");
  CHECK_REFUSED(run_on_c(loaded.kernel, {{"a", host(Numbers(1001))}}), "assumes", "1001");
}

TEST_CASE("functions may follow their callers, and kernels may be derived") {
  const std::string text = R"(
kernel first
    domain <[i]: 0<=i<n>
    arg a, mid: float64[n]
    []: mid[i] = outer([]: a[i])
end
function outer
    arg x, y: float64[]
    []: y = inner([]: x)
end
function inner
    arg x, y: float64[]
    y = x*x
end
kernel second
    domain <[j]: 0<=j<n>
    arg mid: float64[n]
    out[j] = mid[n - 1 - j]
end
schedule only_second
    split_iname("j", 2)
end
kernel both = fuse_kernels([first, second], data_flow=[("mid", 0, 1)])
)";
  CHECK(load_lpy(text).kernel.name() == "both");
  CHECK(load_lpy(text).schedule.empty());
  CHECK(load_lpy(text, {.kernel = "second"}).schedule == "only_second");
  CHECK(out_of(text) == Numbers{36, 16, 4});
  CHECK(out_of(text, {.schedule = "only_second"}) == Numbers{36, 16, 4});
  CHECK_REFUSED(load_lpy(text, {.kernel = "secnd"}), "'secnd'", "'second'");
}

TEST_CASE("the format's words are ordinary names in statements, and blocks nest") {
  CHECK(out_of(R"(
kernel words(seq_dependencies=True)
    domain {[i]: 0<=i<3}
    temporary arg, domain: float64[3], address_space="private"
    for i
        arg[i] = a[i]
        domain[i] = 1
        assume(x) := 10*x
        if i > 0
            <> end = assume(arg[i])
        else
            end = 0
        end
        out[i] = end + domain[i]
    end
end
)") == Numbers{1, 41, 61});
}

TEST_CASE("a malformed file is refused at its line") {
  const std::string kernel = "kernel k\n domain <[i]: 0<=i<n>\n out[i] = i\nend\n";
  const auto [text, place, words] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"", ":1:1", "no kernel"},
      {"version 2\n" + kernel, ":1:9", "version 2"},
      {"kernal k\nend", ":1:1", "did you mean 'kernel'"},
      {"kernel k\n for i\n out[i] = 1\n end\nschedule s\nend", ":1:1", "'k' is never closed"},
      {kernel + "end", ":5:1", "closes nothing"},
      {kernel + kernel, ":5:8", "'k' is defined twice"},
      {kernel + "schedule s\n split_iname('i', 2)", ":5:1", "'s' is never closed"},
      {kernel + "schedule s\nend\nschedule s\nend", ":7:10", "'s' is defined twice"},
      {kernel + "schedule none\nend", ":5:10", "'none'"},
      {kernel + "schedule s for opencl, cdua\nend", ":5:24", "'cdua'"},
      {kernel + "schedule s\n split_iname('i', 'two')\nend", ":6:19", "'inner_length' of split_iname"},
      {kernel + "schedule s\n 4\nend", ":6:2", "must give a kernel"},
      {kernel + "schedule unused for c\n split_iname('i' 2)\nend", ":6:18", "expected ',' or ')'"},
      {kernel + "sizes m=3", ":5:7", "'m'"},
      {"kernel k\n arg a: flaot32\n out = a\nend", ":2:9", "flaot32"},
      {"kernel k\n domain <[i]: 0<=i<n\n out[i] = 1\nend", ":2:", ">"},
  }));
  INFO(text);
  const Diagnostic refusal = refusal_of([file = text] { load_lpy(file); });
  check_contains(words_of(refusal), {words});
  check_contains(refusal.span.location(), {place});
}

}  // namespace
}  // namespace loopwright::script
