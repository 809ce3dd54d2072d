// Temporaries whose writes depend on data: a read may then see what another iteration left.

#include "helpers.hpp"
#include "loopwright/transforms/automatic.hpp"
#include "testing/load.hpp"

using namespace loopwright;
using namespace loopwright::testing;

namespace {

/// `body` in a loop over `i`, with a scalar `t`, a row `r` and a flag `f` to write.
Kernel in_loop(const std::string& body, const script::LoadOptions& options = {}) {
  const std::string head = R"(kernel doubt(seq_dependencies=True)
    domain <[i]: 0<=i<6>
    domain <[k, m]: 0<=k,m<3>
    domain <[j, l]: 0<=j,l<f>
    arg x, c, out: int32[6]
    temporary t, f: int32
    temporary r: int32[3]
    for i
  )";
  return load_lpy(head + body + "\nend\nend", options).kernel;
}

Arguments inputs() {
  return {{"x", host<int>({1, 2, 3, 4, 5, 6})}, {"c", host<int>({3, 0, 1, 0, 0, 2})}, {"out", host(std::vector(6, 0))}};
}

std::string warnings_of(const Kernel& kernel) {
  std::string text;
  for (const Diagnostic& warning : lowered(kernel).warnings) text += warning.render();
  return text;
}

}  // namespace

TEST_CASE("a value that may come from an earlier iteration is not lost in silence") {
  const std::string body = GENERATE(
      "t = x[i] {if=c[i]>0}\nout[i] = t", "t = x[i] {if=c[i]>0}\nt = 7 {if=x[i]>4}\nout[i] = t",
      "r[k] = x[i] + k {if=c[i]>k}\nout[i] = sum(m, r[m])",
      // The conditions read alike, but their data change.
      "f = c[i]\nt = x[i] {if=f>0}\nf = 1\nout[i] = t {if=f>0}",
      "f = c[i]\nt = x[i] {if=f>0}\nf = x[i] - 1\nt = 7 {if=not (f>0)}\nout[i] = t",
      "f = c[i]\nt = x[i] {if=f>0}\nfor k\nout[i] = t {if=f>0}\nf = 1\nend",
      // They read alike, but in different iterations.
      "r[k] = x[i] {if=c[i]>k}\nfor m\nout[i] = r[2 - m] {if=c[i]>m}\nend",
      "for k\nr[k] = x[i] {if=c[i]>k}\nr[0] = 7 {if=not (c[i]>k)}\nend\nout[i] = r[2]",
      "t = x[i] {if=c[i]>0}\nout[i] = t if c[i] > 0 else -t",
      // A loop bound or a subscript comes from data.
      "f = c[i]\nwhile f > 0\nt = x[i] + f\nf = f - 1\nend\nout[i] = t {if=x[i]>0}",
      "f = c[i]\nt = x[i] + j\nf = x[i] - 1\nout[i] = out[i] + t*l",
      "f = c[i]\nr[j % 3] = x[i]\nf = x[i] % 3\nout[i] = sum(l, r[l % 3])",
      "f = c[i]\nr[j % 3] = x[i]\nout[i] = r[1] {if=x[i]>0}", "r[(c[i]*k) % 3 + 0*c[k]] = x[i]\nout[i] = r[0]");
  INFO(body);
  const Kernel written = in_loop(body);
  CHECK(warnings_of(written).empty());
  check_contains(warnings_of(on_grid(written, "i")), {"may make", "[possible_race]"});
  const Kernel interleaved = split_iname(written, "i", 2, {.inner_tag = "ilp"});
  if (warnings_of(interleaved).empty()) check_same_results(written, interleaved, inputs());
  CHECK_REFUSED(privatize_temporaries_with_inames(written, "i", "t, r"), "changes which value");
  const auto scheduler = automatic_scheduler(Machine::typical_of(Target::opencl));
  check_accepted(written, in_loop(body, {.schedule = "auto", .scheduler = scheduler}), inputs());
}

TEST_CASE("conditional writes that surely serve their reads leave a loop parallel") {
  const std::string body = GENERATE("if c[i] > 0\nt = x[i]\nelse\nt = -x[i]\nend\nout[i] = t",
                                    "if c[i] > 1\nt = 2\nelif c[i] > 0\nt = 1\nelse\nt = 0\nend\nout[i] = t",
                                    "if i < 2\nt = 0\nelif c[i] > 0\nt = 1\nelse\nt = 2\nend\nout[i] = t",
                                    "t = x[i] {if=c[i]>0}\nout[i] = t {if=x[i] > 1 and c[i]>0}",
                                    "t = x[i] {if=c[i]>0}\nout[i] = t if c[i] > 0 else 3",
                                    "f = c[i]\nr[j % 3] = x[i] + j\nout[i] = sum(l, r[l % 3])",
                                    "for k\nt = x[i] + k\nif t > 3\nbreak\nend\nend\nout[i] = t",
                                    "if i > 1 and c[i] > 0\nt = x[i]\nelse\nt = 7\nend\nout[i] = t",
                                    "f = c[i]\nif f > 0\nt = x[i]\nelse\nt = 7\nend\nf = 2\nout[i] = f*t",
                                    "f = c[i]\nif f > 0\nt = 1\nt = t + x[i]\nout[i] = t\nend\nf = 0",
                                    "for k\nif c[i] > k\nr[k] = x[i]\nelse\nr[k] = k\nend\nend\nout[i] = sum(m, r[m])",
                                    "if c[i] > 0\nr[k] = x[i] + k\nout[i] = sum(m, r[2 - m])\nend",
                                    "if c[i] > 0\nr[0] = x[i]\nr[k] = 2*r[k - 1] {if=k>0}\nout[i] = r[2]\nend",
                                    "f = c[i]\nfor j\nr[k] = x[i] + j*k\nout[i] = out[i] + sum(m, r[m])\nend");
  INFO(body);
  const Kernel written = in_loop(body);
  check_accepted(written, on_grid(written, "i"), inputs());
}

TEST_CASE("a value that passes through a loop which may be empty keeps its iterations in order") {
  const Kernel written = in_order({"{[i]: 0<=i<6}", "{[j]: 0<=j<f}"},
                                  "<> t = 0d\nfor i\n<int32> f = x[i]\nfor j\nt = x[i] + j\nend\nout[i] = t\nend", "x");
  check_contains(warnings_of(on_grid(written, "i")), {"'t'", "[possible_race]"});
}

TEST_CASE("a read after a loop that data may leave empty gets a warning") {
  const std::string body = GENERATE("f = c[i]\nt = x[i] + 0*j", "for k\nif c[i] == k\nbreak\nend\nt = x[i]\nend");
  const Kernel written = in_loop(body + "\nout[i] = t");
  check_contains(warnings_of(written), {"'t' may be read before it is written", "[possibly_unwritten]"});
  CHECK(run_on_c(written, inputs()).at("out").get<int>() == std::vector{1, 1, 3, 3, 3, 6});
  check_contains(warnings_of(on_grid(written, "i")), {"[possible_race]"});
}

TEST_CASE("a bound from data may have another value in another iteration") {
  const Kernel written =
      in_order({"{[i, m]: 0<=i,m<4}", "{[j]: 0<=j<f and j<4}", "{[k]: f<=k<4 and k>=0}"},
               "<float64> r[m] = 0\nfor i\n<int32> f = x[i]\nr[j] = x[i]\nout[i] = sum(k, r[k])\nend", "x");
  check_contains(warnings_of(on_grid(written, "i")), {"'r'", "[possible_race]"});
}

TEST_CASE("each branch of an if must stay in the iteration that reads it") {
  const Kernel written = in_loop("if c[i] > 0\nt = x[i] {id=one}\nelse\nt = 7 {id=other}\nend\nout[i] = t");
  const std::string moved = GENERATE("id:one", "id:other");
  check_contains(warnings_of(duplicate_inames(written, "i", moved)), {"'t'", "[possible_reordering]"});
}

TEST_CASE("a temporary that only branches write keeps the axis that tells its values apart") {
  const Kernel apart = in_order("{[i, j]: 0<=i,j<4}",
                                "for i\nif x[i] > 0\n<> t[i] = x[i]\nelse\nt[i] = 7\nend\nend\nout[j] = t[j]", "x");
  CHECK_REFUSED(unprivatize_temporaries_with_inames(apart, "i, j"), "changes which value of 't' is read");
  const Kernel rows =
      in_order("{[k, i]: 0<=k,i<4}", "for k, i\n<> t[i] = x[i] {if=x[k]>0}\nout[k, i] = t[i]\nend", "x");
  CHECK_REFUSED(unprivatize_temporaries_with_inames(rows, "i"), "changes which value of 't' is read");
}
