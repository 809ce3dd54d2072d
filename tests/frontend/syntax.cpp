// Tokens, expressions and sets, checked by their values.

#include <functional>

#include "loopwright/frontend/make_kernel.hpp"
#include "loopwright/frontend/parse.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "testing/catch.hpp"

namespace loopwright::frontend {
namespace {

using namespace testing;

Text for_loopy(const char* text) { return {Text(text).span(), Precedence::unambiguous}; }

std::int64_t value_of(const Text& text) {
  return ir::evaluate(parse_syntax(text), {{Symbol("a"), 7}, {Symbol("b"), 5}, {Symbol("c"), 3}}).value();
}

/// Compares a domain with a C++ predicate at every point near the origin.
void check_points(const char* text, const std::function<bool(int i, int j, int n)>& holds) {
  INFO(text);
  const poly::Set set = parse_domain(text).set;
  int mismatches = 0;
  for (int i = -7; i <= 9; ++i) {
    for (int j = -3; j <= 6; ++j) {
      for (const int n : {-1, 0, 1, 4, 7}) {
        mismatches += set.holds_at({{Symbol("i"), i}, {Symbol("j"), j}, {Symbol("n"), n}}) != holds(i, j, n) ? 1 : 0;
      }
    }
  }
  CHECK(mismatches == 0);
}

int mod(int value, int divisor) { return (value % divisor + divisor) % divisor; }

std::string repeated(std::string_view part, int count) {
  std::string text;
  for (int done = 0; done < count; ++done) text += part;
  return text;
}

TEST_CASE("operators group as in Python") {
  // The answers are Python's, for a, b, c = 7, 5, 3.
  const std::pair<const char*, int> cases[] = {
      {"a - b - c", -1},
      {"a*b//2", 17},
      {"a*b%4", 3},
      {"-a//2", -4},
      {"-a % c", 2},
      {"-c**2", -9},
      {"2**c**2", 512},
      {"a << 1 + 1", 28},
      {"a & 3 == 3", 1},
      {"a | b ^ c", 7},
      {"a ^ b & c", 6},
      {"~a + 1", -7},
      {"not a == b", 1},
      {"c < b < a", 1},
      {"c < a < b", 0},
      {"1 or 0 and 0", 1},
      {"not 0 and 0", 0},
      {"- - +a", 7},
      {"(a + b)*c", 36},
      {"0x1F + 0b11 + 1_0", 44},
      {"if(a < b, 1, 2)", 2},
      {"1 if a < b else 2 if b < c else 3", 3},
      {"a + 1 if 0 else b + 1", 6},
  };
  for (const auto& [text, expected] : cases) {
    INFO(text);
    CHECK(value_of(text) == expected);
  }
}

TEST_CASE("text that may be meant for loopy is refused where the two readings differ") {
  for (const char* text : {"a*b//2", "a*b % 4", "a*b*c//2", "not a == b", "not a + b", "a & 3 == 3", "a == b | c",
                           "a | b ^ c", "1 < a < 3"}) {
    CHECK_REFUSED(parse_syntax(for_loopy(text)), text, "two readings", "brackets");
  }
  for (const char* text : {"(a*b)//2", "a*(b//2)", "a//2*b", "a*4//2", "not (a == b)", "not a and b", "not a**2",
                           "(a & 3) == 3", "a ^ b | c", "a | b & c", "a < b and b < c"}) {
    CHECK(value_of(for_loopy(text)) == value_of(text));
  }
}

TEST_CASE("chains may be of any length, and brackets have a limit") {
  const int count = 5000;
  CHECK(parse_syntax("a" + repeated(" + a", count))->height == count);
  CHECK(parse_syntax("a" + repeated("**a", count))->height == count);
  CHECK(parse_syntax(repeated("not ", count) + "a")->height == count);
  CHECK(parse_syntax(repeated("a if b else ", count) + "c")->height == count);
  CHECK(value_of(repeated("(", 200) + "a" + repeated(")", 200)) == 7);
  CHECK_REFUSED(parse_syntax(repeated("f(", count) + "a" + repeated(")", count)), "brackets nest more than 200 deep");
  CHECK_REFUSED(parse_constraints(repeated("exists e: ", count) + "e > 0"), "nests too deeply");
}

TEST_CASE("a literal's suffix gives its type") {
  CHECK(parse_syntax("0.1f")->dtype == DType::float32());
  CHECK(parse_syntax("0.1f")->value == Number(double{0.1F}));
  CHECK(parse_syntax("3d")->dtype == DType::float64());
  CHECK(parse_syntax("2.5e-3")->value == Number(2.5e-3));
  CHECK(parse_syntax("1e3jf")->dtype == DType("complex64"));
  CHECK(parse_syntax("-2147483648")->dtype == DType::int32());
  CHECK(parse_syntax("-9223372036854775808").as_integer() == INT64_MIN);
  CHECK_REFUSED(parse_syntax("-9223372036854775809"), "-9223372036854775809", "does not fit");
  CHECK_REFUSED(parse_syntax("x*1.0d-3"), "'1.0d-3' is not a number", "starts with 'e'");
  CHECK_REFUSED(parse_syntax("1.5D+2"), "'1.5D+2' is not a number");
  CHECK(parse_syntax("1.0d - 3").is(ir::Op::subtract));
  CHECK(parse_syntax("18446744073709551615")->dtype == DType("uint64"));
  CHECK_REFUSED(parse_syntax("18446744073709551616"), "does not fit in 64 bits");
  CHECK_REFUSED(parse_syntax("1e999"), "range");
  CHECK_REFUSED(parse_syntax("2x"), "'2x' is not a number", "'*'");
}

TEST_CASE("a stray character is named, and an error points into the text") {
  CHECK_REFUSED(parse_syntax("a \u2212 b"), "typographic minus sign", "U+2212", "write -");
  CHECK_REFUSED(parse_syntax("f(\u201Cx\u201D)"), "typographic quote");
  CHECK_REFUSED(parse_domain("{[i]: 0 \u2264 i < n}"), "less-or-equal sign", "<=");
  CHECK_REFUSED(parse_syntax("a\xFF"), "not UTF-8");
  CHECK_REFUSED(parse_syntax("a[(i]"), "']' does not match the '('");
  CHECK_REFUSED(parse_syntax("a[i][j]"), "one pair of brackets");
  CHECK_REFUSED(parse_syntax("a == not b"), "'not' cannot follow '=='");
  const Diagnostic refusal = refusal_of([] { make_kernel("{[i]: 0<=i<n}", "a[i] = 1\nb[i] = 2 * * 3"); });
  CHECK(refusal.span.text() == "*");
  check_contains(refusal.render(), {":2:12", "syntax.cpp"});
}

TEST_CASE("a byte order mark, carriage returns, tabs and any alphabet are fine") {
  const Kernel kernel = make_kernel("{[i]:\r\n\t0<=i<n}",
                                    "\xEF\xBB\xBF"
                                    "for i\r\n\t\u03C6[i] = 1 + \\\r\n 2 # \u201Cok\u201D\r\nend\r\n");
  REQUIRE(kernel->statements.size() == 1);
  CHECK(kernel->statements[0].str() == "\u03C6[i] = 1 + 2");
}

TEST_CASE("a domain holds the points that its text says") {
  check_points("{[i, j]: 0 <= i, j < n}", [](int i, int j, int n) { return 0 <= i && i < n && 0 <= j && j < n; });
  check_points("<[i, j]: n > i > j >= -1>", [](int i, int j, int n) { return n > i && i > j && j >= -1; });
  check_points("[n] -> {[i]: 2i + 1 <= 3*n - 2(j - 1)}",
               [](int i, int j, int n) { return 2 * i + 1 <= 3 * n - 2 * (j - 1); });
  check_points("{[i]: i mod 3 = 1 or (i + j) % 4 == 0}",
               [](int i, int j, int) { return mod(i, 3) == 1 || mod(i + j, 4) == 0; });
  check_points("{[i]: not (0 < i < n) and i != j}", [](int i, int j, int n) { return (i <= 0 || i >= n) && i != j; });
  check_points("{[i]: exists step: i = 3step + j and step >= 0}",
               [](int i, int j, int) { return i >= j && mod(i - j, 3) == 0; });
  check_points("{[i]: exists (e0: i = 2e0) and i < n,4}",
               [](int i, int, int n) { return i % 2 == 0 && i < n && i < 4; });
  check_points("{[i]: not exists (n: i = 2n)}", [](int i, int, int) { return mod(i, 2) == 1; });
  check_points("{[i]: i = floor(n/3) + j//2}",
               [](int i, int j, int n) { return i == (n - mod(n, 3)) / 3 + (j - mod(j, 2)) / 2; });
  check_points("{[i]: i < n/2 and j <= ceil(n/3)}", [](int i, int j, int n) { return 2 * i < n && 3 * j <= n + 2; });
  check_points("{[i]: max(0, j - 1) <= i < 8 - min(n, j)}",
               [](int i, int j, int n) { return std::max(0, j - 1) <= i && i < 8 - std::min(n, j); });
  check_points("{[i]: i = min(n, 2j)}", [](int i, int j, int n) { return i == std::min(n, 2 * j); });
  check_points("{[i]: i = 0; [i]: i >= n implies j > 0}", [](int i, int j, int n) { return i == 0 || i < n || j > 0; });
  check_points("{[i, j = i + 1]}", [](int i, int j, int) { return j == i + 1; });
  check_points("{:}", [](int, int, int) { return true; });
  CHECK(parse_domain("{[i]: 0 <= i < min(n, m) + 1}").set.pieces().size() == 1);
  CHECK(parse_domain("[unused] -> {[j, i]: 0 <= i, j < n}").parameters == Names("unused, n").symbols());
}

TEST_CASE("a domain that could be misread is refused") {
  CHECK_REFUSED(parse_domain("{[i, j]: 0<=i<n, 0<=j<m}"), "comma", "'and'");
  CHECK_REFUSED(parse_domain("{[i, j]: lo<=i<hi, lo<=j<hi}"), "comma");
  CHECK_REFUSED(parse_domain("{[i]: 0<=i<1,000}"), "no part of a number");
  CHECK_REFUSED(parse_domain("{[i]: 0<=i<1e6}"), "1 times 'e6'", "plain digits");
  CHECK_REFUSED(parse_domain("{[i]: 1,000>i>=0}"), "'1,000'", "no part of a number");
  CHECK_REFUSED(parse_domain("{[i]: 0<=i<n+1,000}"), "'1,000'", "no part of a number");
  CHECK_REFUSED(parse_domain("{[i]: 0<=i<1e+6}"), "1 times 'e'", "plain digits");
  CHECK_REFUSED(parse_domain("{[i]: 0<=i<0x10}"), "0 times 'x10'");
  CHECK_REFUSED(parse_domain("{[i]: 2*i mod 3 = 1}"), "two readings");
  CHECK_REFUSED(parse_domain("{[i]: 0<=i<n*m}"), "'n*m' is not affine");
  CHECK_REFUSED(parse_domain("{[i]: 0<=i<count[r]}"), "cannot read the array 'count'", "temporary");
  CHECK_REFUSED(parse_domain("{[i]: i mod 0 = 1}"), "positive integer");
  CHECK_REFUSED(parse_domain("{[i, i]: 0<=i<n}"), "'i' is listed twice");
  CHECK_REFUSED(parse_domain("<[i]: 0<=i<n"), "closing '>'");
  CHECK_REFUSED(parse_domain("0<=i<n"), "a set such as");
  CHECK_REFUSED(parse_domain("{[i]: 0<=i<9223372036854775807*2}"), "64 bits");
}

TEST_CASE("a map names both of its sides") {
  const Map map = parse_map("{[i] -> [outer, inner]: i = 4*outer + inner and 0 <= inner < 4}");
  CHECK(map.from == Names("i").symbols());
  CHECK(map.to == Names("outer, inner").symbols());
  CHECK(map.relation.holds_at({{Symbol("i"), 9}, {Symbol("outer"), 2}, {Symbol("inner"), 1}}));
  CHECK_FALSE(map.relation.holds_at({{Symbol("i"), 9}, {Symbol("outer"), 1}, {Symbol("inner"), 5}}));
  CHECK_REFUSED(parse_map("{[i] -> [i + 1]}"), "give each entry a name");
}

TEST_CASE("axis tags give strides") {
  const auto strides = [](const char* tags) {
    ir::Variable array{.name = Symbol("a"), .axes = ir::packed_axes({ir::integer(2), ir::integer(3), ir::integer(5)})};
    apply_axis_tags(array, tags, {});
    std::vector<std::int64_t> found;
    for (const ir::Expr& stride : strides_of(array)) found.push_back(ir::evaluate(stride, {{Symbol("n"), 50}}).value());
    return found;
  };
  using Strides = std::vector<std::int64_t>;
  CHECK(strides("c, c, c") == Strides{15, 5, 1});
  CHECK(strides("f, f, f") == Strides{1, 2, 6});
  CHECK(strides("N1, N2, N0, N3?") == Strides{5, 10, 1});
  CHECK(strides("c, vec, c") == Strides{20, 1, 4});
  CHECK(strides("c, c, sep") == Strides{3, 1, 6});
  CHECK(strides("c, c(pad=8), c") == Strides{24, 8, 1});
  CHECK(strides("stride:2*n, stride:1, stride:3") == Strides{100, 1, 3});
  CHECK_REFUSED(strides("c, c"), "'a' has 3 axes, but 2 tags");
  CHECK_REFUSED(strides("c, f, c"), "mix");
  CHECK_REFUSED(strides("N0, N0, N1"), "two axes", "N0");
  CHECK_REFUSED(strides("c, c, fast"), "'fast' is not a tag");
}

}  // namespace
}  // namespace loopwright::frontend
