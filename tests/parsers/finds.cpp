// The harness of tools/fuzz-parsers, and the input that it has mutated into a fault, cut down to what causes it.

#include <string>

#include "feed.hpp"
#include "testing/catch.hpp"

namespace loopwright::fuzz {
namespace {

using namespace std::string_literals;

TEST_CASE("each parser reads a whole input, and reads or refuses every start of it") {
  const auto [parser, input] = GENERATE(table<std::string, std::string>({
      {"domain", "[n] -> {[i, j]: 0 <= i, j < n and (i + j) mod 2 = 0}"},
      {"instructions", "{[i]: 0<=i<n}\nfor i\n <> t = a[i] if i > 1 else 0.5 {id=first}\n b[i] = t {dep=first}\nend"},
      {"lpy", "kernel k\n domain <[i]: 0<=i<n>\n b[i] = 2*a[i]\nend\nschedule s\n split_iname('i', 4)\nend"},
      {"loopy", "lp_knl = lp.make_kernel('{[i]: 0<=i<n}', '''b[i] = %d*a[i]''' % (1 + 1), name=\"k\")"},
      {"fortran", "subroutine s(n, a)\n real a(n)\n do i = 1, n\n  a(i) = 1.5e0\n end do\nend"},
      {"npy", "\x93NUMPY\1\0\x34\0{'descr': '>i2','fortran_order': False,'shape':(2,)}\0\1\0\2"s},
  }));
  INFO(parser);
  const std::optional<Diagnostic> refusal = feed(parser, input);
  INFO((refusal ? refusal->render() : ""));
  CHECK_FALSE(refusal.has_value());
  for (std::size_t length = 0; length < input.size(); ++length) CHECK_NOTHROW(feed(parser, input.substr(0, length)));
}

TEST_CASE("a group whose number of work-items overflows is refused") {
  // The input's length chooses the target.
  const std::string input = R"(knl = lp.make_kernel("{[i, j]: 0<=i<16 and 0<=j<m}", "c[i, j] = 1")
knl = lp.tag_inames(knl, "i:l.1")
lp_knl = lp.split_iname(knl, "j", 4611686018427387904, outer_tag="g.0", inner_tag="l.0"))" +
                            std::string(GENERATE(0U, 1U, 2U), '\n');
  const std::optional<Diagnostic> refusal = feed("loopy", input);
  testing::check_contains(refusal ? refusal->message : "", {"a group has more than 1073741824 work-items"});
}

}  // namespace
}  // namespace loopwright::fuzz
