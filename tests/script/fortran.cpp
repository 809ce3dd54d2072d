// The ways to reach the Fortran reader from C++ and from files. tests/python/test_fortran.py holds it against gfortran.

#include "loopwright/transforms/fortran.hpp"

#include "loopwright/frontend/edit.hpp"
#include "loopwright/ir/kernel_data.hpp"
#include "testing/load.hpp"
#include "testing/run.hpp"

namespace loopwright::script {
namespace {

using namespace testing;
using Numbers = std::vector<double>;

const std::string subroutines = R"(
subroutine clear(n, a)
  real*8 a(n)
  a = 0
end
subroutine scale(n, a)
  implicit none
  integer n, i
  real*8 a(n)
  do i = 1, n
    a(i) = FACTOR*a(i)
  end do
end
)";

const std::string block = R"(!$loopy begin
! knl = lp.parse_fortran(lp.c_preprocess(SOURCE, ["FACTOR %d" % factor]), FILENAME)
! RESULT = lp.split_iname(knl, "i", 2, inner_tag="l.0", outer_tag="g.0")
!$loopy end
)";

Numbers result_of(const Kernel& kernel) {
  return run_on_c(kernel, {{"a", host(Numbers{1, 2, 3})}}).at("a").get<double>();
}

Kernel from_file(const std::string& text, const LoadOptions& options) {
  return load(Span::of("test.F90", text), language_of("test.F90"), transforms::catalog(), options).kernel;
}

void check_refused_at(const std::string& lines, int line, const std::string& words) {
  try {
    from_file(subroutines + lines, {});
    FAIL("it is not refused");
  } catch (const Error& failure) {
    CHECK(failure.diagnostic().span.location().starts_with("test.F90:" + std::to_string(line) + ":"));
    CHECK(failure.diagnostic().message.find(words) != std::string::npos);
  }
}

TEST_CASE("Fortran is read from C++ and from scripts") {
  const Kernel unit = parse_fortran(c_preprocess(subroutines, {.defines = {"FACTOR 2"}}));
  CHECK(result_of(unit) == Numbers{2, 4, 6});
  CHECK(result_of(kernel_named(unit, "clear")) == Numbers{0, 0, 0});
  CHECK(result_of(parse_transformed_fortran(subroutines + block, {.pre_transform_code = "factor = 3"})) ==
        Numbers{3, 6, 9});
  const std::string call =
      "lp_knl = lp.parse_transformed_fortran('''" + subroutines + block + "''', transform_code_context={'factor': 2})";
  CHECK(result_of(load_loopy(call).kernel) == Numbers{2, 4, 6});
}

TEST_CASE("a Fortran file takes the options of any other") {
  const std::map<std::string, std::string> factor = {{"factor", "2"}};
  CHECK(result_of(from_file(subroutines, {.definitions = {{"FACTOR", "2"}}})) == Numbers{2, 4, 6});
  CHECK(from_file(subroutines, {.kernel = "CLEAR"}).name() == "clear");
  CHECK(from_file(subroutines + block, {.kernel = "clear", .definitions = factor}).name() == "clear");
  CHECK(from_file(subroutines + block, {.schedule = "none", .definitions = factor})->inames.contains(Symbol("i")));
  const Span before = Span::of("before.py", "factor = 3"),
             after = Span::of("after.py", "lp_knl = lp.fix_parameters(knl, FACTOR=3)");
  CHECK(result_of(from_file(subroutines + block, {.transform = before})) == Numbers{3, 6, 9});
  CHECK(result_of(from_file(subroutines, {.transform = after})) == Numbers{3, 6, 9});
}

TEST_CASE("a fault in a transformation block is shown at its line") {
  check_refused_at(block, 15, "'factor' is not defined");
  check_refused_at("!$loopy begin\n! x = 1\n!$loopy end", 15, "'RESULT'");
  check_refused_at("!$loopy begin\nx = 1\n", 15, "must be a comment");
  check_refused_at("!$loopy begin\n", 14, "has no '$loopy end'");
  CHECK_REFUSED(parse_transformed_fortran(subroutines), "no '!$loopy begin' block");
  const std::string again =
      "RESULT = lp.parse_transformed_fortran('', pre_transform_code=s, transform_code_context={'s': s})";
  CHECK_REFUSED(load_loopy("s = '''" + again + " '''\n" + again), "nest too deeply");
}

}  // namespace
}  // namespace loopwright::script
