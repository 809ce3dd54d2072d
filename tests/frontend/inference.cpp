// What make_kernel infers, and what it refuses.

#include "loopwright/frontend/make_kernel.hpp"
#include "loopwright/frontend/parse.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/support/format.hpp"
#include "testing/catch.hpp"

namespace loopwright {
namespace {

using namespace testing;

Kernel square(const std::string& instructions, const KernelOptions& options = {}) {
  Kernel kernel = make_kernel("{[i, j, k]: 0<=i<n and 0<=j,k<m}", instructions, options);
  ir::verify(*kernel);
  return kernel;
}

const ir::Statement& statement(const Kernel& kernel, const char* id) { return kernel->require_statement(id, {}); }
std::string loops_of(const Kernel& kernel, const char* id) { return join(statement(kernel, id).loops.inames); }

std::string dependencies_of(const Kernel& kernel, const char* id) {
  Symbols ids = statement(kernel, id).dependencies;
  std::ranges::sort(ids);
  return join(ids);
}

/// With n = 10 and m = 100; -1 stands for an axis that is left to the call.
std::vector<std::int64_t> shape_of(const Kernel& kernel, const char* name) {
  std::vector<std::int64_t> shape;
  for (const ir::Axis& axis : kernel->require_variable(name, {}).axes) {
    shape.push_back(axis.extent ? ir::evaluate(axis.extent, {{Symbol("n"), 10}, {Symbol("m"), 100}}).value() : -1);
  }
  return shape;
}
using Lengths = std::vector<std::int64_t>;

TEST_CASE("listed arguments come first, then the others by code point") {
  const char* text = "out[i] = Q[i]*alpha + a[i] + M_PI\n<> t = 1";
  CHECK(join(square(text)->variables.names()) == "Q, a, alpha, m, n, out, t");
  const Kernel listed = square(text, {.kernel_data = {"...", GlobalArg("out, a", "float32", "n + pad"), "n"}});
  CHECK(join(listed->variables.names()) == "out, a, n, Q, alpha, m, pad, t");
  CHECK(join(listed->sizes()) == "n, alpha, m, pad");
  CHECK(square("out[i] = M_PI", {.kernel_data = {ValueArg("M_PI"), "..."}})->is_size(Symbol("M_PI")));
  CHECK_REFUSED(square("out[i] = alpah", {.kernel_data = {"out, n, m, alpha"}}), "'alpah'", "did you mean 'alpha'",
                "...");
}

TEST_CASE("a statement is in the loops that it names, mentions or reads a scalar of") {
  const Kernel kernel = square(R"(
      last[i] = u               {id=through_two}
      <> u = t + 1              {id=through_one}
      <> t = w[j]               {inames=i:j}
      <> row[j] = w[j]          {id=array}
      a[i] = row[0]             {id=reads_array}
      b[i] = sum(j, t)          {id=reduces}
      c[i] = t                  {id=final, inames=i}
      d[i] = 1                  {id=plus, inames=+k}
      e = flux                  {id=through_rule}
      flux := w[k]
      for j
          f[i] = 1              {id=block}
      end)");
  CHECK(loops_of(kernel, "through_two") == "i, j");
  CHECK(loops_of(kernel, "through_one") == "i, j");
  CHECK(loops_of(kernel, "reads_array") == "i");
  CHECK(loops_of(kernel, "reduces") == "i");
  CHECK(loops_of(kernel, "final") == "i");
  CHECK(loops_of(kernel, "plus") == "i, k");
  CHECK(loops_of(kernel, "through_rule") == "k");
  CHECK(loops_of(kernel, "block") == "j, i");
}

TEST_CASE("an inner domain brings its outer loops, in whatever order the domains are listed") {
  const Kernel kernel = make_kernel({"{[e]: 0<=e<length}", "{[j]: 0<=j<i}", "{[i]: 0<=i<n}", "{[idle]: 0<=idle<3}"}, R"(
      a[j] = 1                {id=nested}
      b = sum(j, c[j])        {id=reduction}
      <> length = sizes[i]
      d[e] = 1                {id=ragged}
      for e
          f[i, e] = 1         {id=block}
      end)");
  CHECK(loops_of(kernel, "block") == "i, e");
  CHECK(loops_of(kernel, "nested") == "i, j");
  CHECK(loops_of(kernel, "reduction") == "i");
  CHECK(loops_of(kernel, "ragged") == "i, e");
  CHECK(dependencies_of(kernel, "ragged") == "insn");
  REQUIRE(kernel->idle_loops.size() == 1);
  CHECK(join(kernel->idle_loops[0].inames) == "idle");
}

TEST_CASE("an assumption on a bound that is read from data is not relied on") {
  const Kernel kernel = make_kernel({"{[i]: 0<=i<n}", "{[e]: 0<=e<length}"}, "<> length = sizes[i]\nout[i] = sum(e, e)",
                                    {.assumptions = "n >= 1 and length >= 1"});
  CHECK(kernel->assumptions == frontend::parse_constraints("n >= 1"));
}

TEST_CASE("only blocks, or the domain's order when asked, fix the nesting") {
  const auto depths = [](const char* text, bool by_domain) {
    return statement(square(text, {.domain_order_is_nesting = by_domain}), "insn").loops.origin;
  };
  const std::vector<ir::Origin> open = depths("for k\na[i, j, k] = 0\nend", false);
  CHECK((open[0].depth < open[1].depth && open[1].depth == open[2].depth));
  const std::vector<ir::Origin> fixed = depths("for k\na[i, j, k] = 0\nend", true);
  CHECK((fixed[0].depth < fixed[1].depth && fixed[1].depth < fixed[2].depth));
}

TEST_CASE("ids are numbered around those that are given, and dependencies find them") {
  const Kernel kernel = square(R"(
      a[i] = 1
      b[i] = 2            {id=insn_0, tags=late}
      with {id_prefix=load, dep=insn}
          c[i] = 3
          d[i] = 4        {dep=lo*}
      end
      e[i] = f[i] + a[i]  {dep_query=tag:late or writes:d}
      f[i] = 5
      g[i] = f[i]         {dep=*insn_?})");
  CHECK(join(kernel->statements.names()) == "insn, insn_0, load, load_0, insn_1, insn_2, insn_3");
  CHECK(dependencies_of(kernel, "load_0") == "insn, load");
  CHECK(dependencies_of(kernel, "insn_1") == "insn, insn_0, insn_2, load_0");
  CHECK(dependencies_of(kernel, "insn_3") == "insn_0, insn_1, insn_2");
  CHECK(dependencies_of(square("a[i] = b[i]\nb[i] = 1\nc[i] = a[i]", {.seq_dependencies = true}), "insn_1") ==
        "insn_0");
}

TEST_CASE("an axis reaches to its largest subscript") {
  const Kernel kernel = square(R"(
      out[2*i + 1, j] = a[i] + a[i + 3] + a[0] + b[n - 1 - i] + (c[i + 1] if i < 3 else 0) + d[i % 4, j // 8]
      <> window[i - 3] = e[pick[i], j] + f[0] + f[pick[i]] + g[i] + g[(i + 1) % n])");
  CHECK(shape_of(kernel, "out") == Lengths{20, 100});
  CHECK(shape_of(kernel, "a") == Lengths{13});
  CHECK(shape_of(kernel, "b") == Lengths{10});
  CHECK(shape_of(kernel, "c") == Lengths{11});
  CHECK(shape_of(kernel, "d") == Lengths{4, 13});
  CHECK(shape_of(kernel, "e") == Lengths{-1, 100});
  CHECK(shape_of(kernel, "f") == Lengths{-1});
  CHECK(shape_of(kernel, "g") == Lengths{10});
  CHECK(shape_of(kernel, "window") == Lengths{10});
  CHECK(kernel->require_variable("window", {}).axes[0].base.as_integer() == -3);

  CHECK_REFUSED(square("out[i, j] = b[i] + b[j]"), "axis 0 of 'b'", "declare the shape");
  CHECK(shape_of(square("out[i, j] = b[i] + b[j]", {.assumptions = "m >= n"}), "b") == Lengths{100});
  CHECK(shape_of(square("out[i*m + j] = 1", {.fixed_parameters = {{"m", 3}}}), "out") == Lengths{30});
  CHECK_REFUSED(square("<> t[pick[i]] = 1"), "axis 0 of 't'");
}

TEST_CASE("min and max reduce over an iname, and compare anything else") {
  const auto value = [](const char* text) { return statement(square(text), "insn").value; };
  CHECK(value("out[i] = max(j, a[j])").is(ir::Kind::reduce));
  CHECK(value("out[i] = max(alpha, a[i])").is(ir::Op::maximum));
  CHECK(value("out[i] = min(i, 3)").is(ir::Op::minimum));
  CHECK(value("out[i] = min(a[i], 2, 3)").is(ir::Op::minimum));
  CHECK_REFUSED(value("out[i] = max(i, a[i])"), "runs over 'i'", "maximum(a, b)");
}

TEST_CASE("a transformation's expression is read against the kernel") {
  const Kernel kernel = square("f(p) := a[p]\n<> t = f(i)\nout[i] = sum(j, b[j])*t");
  const ir::Expr expr = frontend::parse_expression(*kernel, "f$x(q) + t + sum(j, b[j])", {Symbol("q")});
  CHECK(expr[0][0].is(ir::Kind::invoke));
  CHECK(expr[0][1].is(ir::Kind::load));
  CHECK(expr[1]->loops->domain.includes(frontend::parse_constraints("0 <= j < m")));
  CHECK(frontend::parse_constraints("0 <= j < m").includes(expr[1]->loops->domain));
  CHECK_REFUSED(frontend::parse_expression(*kernel, "q + 1"), "'q'");
  CHECK(frontend::is_whole_axis(frontend::parse_syntax("a[:, j]")[0]));
}

TEST_CASE("malformed statements and blocks are refused") {
  CHECK_REFUSED(square("out[i]"), "not a statement");
  CHECK_REFUSED(square("out(i) = 1"), "cannot assign to 'out(i)'", "square brackets");
  CHECK_REFUSED(square("i = 1"), "the iname 'i'");
  CHECK_REFUSED(square("a[i], b[i] = 1"), "2 targets");
  CHECK_REFUSED(square("<> t += 1"), "has a value already");
  CHECK_REFUSED(square("for i:\na[i] = 1\nend"), "without a colon");
  CHECK_REFUSED(square("for i in range(n)\nend"), "no range");
  CHECK_REFUSED(square("for ii\nend"), "no iname named 'ii'");
  CHECK_REFUSED(square("for i\nfor i\nend\nend"), "'i' is open already");
  CHECK_REFUSED(square("if n > 0\na[i] = 1"), "'if n > 0' has no 'end'");
  CHECK_REFUSED(square("end"), "closes no block");
  CHECK_REFUSED(square("if n > 0\nelse\nelif n > 1\nend"), "follows no 'if'");
  CHECK_REFUSED(square("break"), "in no 'for' or 'while'");
  CHECK_REFUSED(square("for i, j\nbreak\nend"), "'i', 'j'");
  CHECK_REFUSED(square("for j\nif a[i, j] > 0\nbreak\nend\nend"), "also in the loop 'i'");
  CHECK_REFUSED(square("if a[i] > 0\na[i] = 0\nend"), "writes 'a', which its own condition reads");
  CHECK_REFUSED(square("<> x = 9\nwhile x > 0\ny = x\nend"), "'while x > 0' could never end");
  CHECK_REFUSED(square("a[i] = i > 0 && i < 3"), "'and'");
  CHECK_REFUSED(square("... barrier"), "'lbarrier'");
}

TEST_CASE("wrong options are refused") {
  CHECK_REFUSED(square("a[i] = 1 {deps=x}"), "'deps'", "did you mean 'dep'");
  CHECK_REFUSED(square("a[i] = 1 {id=x}\nb[i] = 1 {id=x}"), "the id 'x'");
  CHECK_REFUSED(square("a[i] = 1 {id=load}\nb[i] = 1 {dep=laod}"), "did you mean 'load'");
  CHECK_REFUSED(square("a[i] = 1 {id=x, dep=x*}"), "'x*' matches no other statement");
  CHECK_REFUSED(square("a[i] = 1 {id=x, dep=x}"), "wait for itself");
  CHECK_REFUSED(square("a[i] = 1 {priority=high}"), "'high'");
  CHECK_REFUSED(square("a[i] = 1 {id=x, nosync=x@shared}"), "'shared'");
  CHECK_REFUSED(square("a[i] = 1 {dup=i->j}"), "'j' is taken");
  CHECK_REFUSED(square("a[i] = 1 {atomic=b}"), "atomic on 'b'");
}

TEST_CASE("a name that is used in two ways is refused") {
  CHECK_REFUSED(square("out[i] = a[i] + a[i, j]"), "'a' takes 1 subscript, but has 2");
  CHECK_REFUSED(square("out[i] = a[i] + sin(a)"), "'a' takes 1 subscript, but has none");
  CHECK_REFUSED(square("<> t = 1\n<> t = 2"), "'t' is declared twice");
  CHECK_REFUSED(square("<float33> t = 1"), "'float33'");
  CHECK_REFUSED(square("out[i] = n[i]"), "'n' bounds a loop");
  CHECK_REFUSED(square("<> m = i"), "'m' bounds the loop 'i'");
  CHECK_REFUSED(square("x = 1", {.kernel_data = {ValueArg("x"), "..."}}), "'x', which is passed by value");
  CHECK_REFUSED(square("x[i] = 1", {.kernel_data = {ConstantArg("x"), "..."}}), "'x', which is read-only");
  CHECK_REFUSED(square("x[i] = 1", {.kernel_data = {GlobalArg("x", {}, "i"), "..."}}), "'x' cannot depend on 'i'");
  CHECK_REFUSED(square("x[i] = 1", {.kernel_data = {GlobalArg("j"), "..."}}), "'j' is an iname");
  CHECK_REFUSED(square("x[i] = 1", {.assumptions = "i > 0"}), "integer arguments", "'i'");
  CHECK_REFUSED(square("x[i] = 1", {.assumptions = "n > 3 and n < 2"}), "never hold");
  CHECK_REFUSED(square("x[i] = 1", {.name = "a b"}), "'a b' cannot be the name of a kernel");
}

TEST_CASE("wrong rules, reductions and domains are refused") {
  CHECK_REFUSED(square("f(p) := g(p)\ng(p) := f(p - 1)"), "f -> g -> f");
  CHECK_REFUSED(square("f(p) := p\nout[i] = f(i, j)"), "takes 1 argument, but is given 2");
  CHECK_REFUSED(square("f(p) := p[0]"), "takes no subscripts");
  CHECK_REFUSED(square("out = sum(q, a[q])"), "no iname named 'q'");
  CHECK_REFUSED(square("out = sum(i, j, a[i, j])"), "sum((i, j)");
  CHECK_REFUSED(square("out = sum(i, sum(i, a[i]))"), "runs over 'i'");
  CHECK_REFUSED(square("out = 2*argmax(i, a[i], i)"), "'argmax' has 2 results");
  CHECK_REFUSED(square("out = reduce(mean, i, a[i])"), "'mean' is not a reduction operator");
  CHECK_REFUSED(square("out[:] = a[:] + 1"), "a slice can only be");
  CHECK_REFUSED(make_kernel("{[i, j]: 0<=i<n and j<=i}", "a[i] = sum(j, j)"), "'j' has no lower bound");
  CHECK_REFUSED(make_kernel({"{[i]: 0<=i<n}", "{[i]: 0<=i<m}"}, ""), "two domains declare the iname 'i'");
  CHECK_REFUSED(make_kernel({"{[i]: 0<=i<j}", "{[j]: 0<=j<i}"}, ""), "nested in each other");
}

TEST_CASE("rules that double with each step are refused before they are expanded") {
  const char* step = GENERATE("f{0}(p) := f{1}(p) + f{1}(p + 1)\n", "f{0}(p) := f{1}(p*p)\n");
  std::string text = "f0(p) := a[p]\nout[i] = f60(i)\n";
  for (int at = 1; at <= 60; ++at) text += fmt::format(fmt::runtime(step), at, at - 1);
  CHECK_REFUSED(square(text), "rules expanded", "temporaries");
}

TEST_CASE("thousands of statements are read, whichever way their loops propagate") {
  constexpr int count = 2000;
  std::string text = fmt::format("out[i] = t{}\n", count);
  for (int at = count; at > 0; --at) text += fmt::format("<> t{} = t{} + 1\n", at, at - 1);
  const Kernel kernel = square(text + "<> t0 = a[j]");
  CHECK(loops_of(kernel, "insn") == "i, j");
  CHECK(kernel->statements[1].loops.domain.identity() == kernel->statements[count].loops.domain.identity());
}

}  // namespace
}  // namespace loopwright
