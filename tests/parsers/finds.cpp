// The harness of tools/fuzz-parsers. An input that it mutates into a fault belongs here, cut down to what causes it.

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

}  // namespace
}  // namespace loopwright::fuzz
