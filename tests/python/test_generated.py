"""Kernels made of objects: pymbolic's trees, islpy's sets and the instruction classes."""

import subprocess
import sys
import warnings

import numpy as np
import pytest

import loopwright as lp
from loopwright.symbolic import SubArrayRef, get_dependencies, parse

p = pytest.importorskip("pymbolic.primitives")
isl = pytest.importorskip("islpy")

a, b, i, j, n, out = map(p.Variable, ["a", "b", "i", "j", "n", "out"])
LOOP = "{[i]: 0<=i<n}"


def results(kernel, **arguments):
    return lp.set_options(kernel.copy(target=lp.ExecutableCTarget()), return_dict=True)(**arguments)[1]


def test_every_operator_computes_what_numpy_does():
    x, y = np.array([7, -3, 12, 0], np.int32), np.array([2, 5, -4, 1], np.int32)
    cases = [
        (a[i] - 2 * b[i] + 1, x - 2 * y + 1),
        (-a[i] / b[i], -x / y),
        (a[i] * b[i] // 3, x * y // 3),
        (a[i] % b[i], x % y),
        (a[i] ** 2, x**2),
        ((a[i] << 2) >> 1, x * 2),
        (~(a[i] & b[i]) | (a[i] ^ 5), ~(x & y) | (x ^ 5)),
        (p.Min((a[i], b[i], 1)) + p.Max((a[i], b[i])), np.minimum(np.minimum(x, y), 1) + np.maximum(x, y)),
        (p.If(p.LogicalAnd((a[i].gt(0), p.LogicalNot(b[i].eq(2)))), 1, 0), (x > 0) & (y != 2)),
        (p.LogicalOr((a[i].le(0), b[i].lt(0))), (x <= 0) | (y < 0)),
        (p.Variable("abs")(p.CommonSubexpression(a[i] - 8)), abs(x - 8)),
        (lp.TypeCast(np.int8, a[i] * 40), (x * 40).astype(np.int8)),
        (lp.LinearSubscript(a, i) + p.Sum(()) + p.Product(()), x + 1),
        (np.float32(0.5) * a[i], x / 2),
    ]
    statements = [lp.Assignment(p.Variable(f"r{k}")[i], tree) for k, (tree, _) in enumerate(cases)]
    kernel = lp.make_kernel(LOOP, statements)
    got = results(kernel, a=x, b=y)
    for k, (tree, expected) in enumerate(cases):
        np.testing.assert_array_equal(got[f"r{k}"], expected, err_msg=str(tree))

    own = kernel.default_entrypoint
    through_trees = [statement.with_transformed_expressions(lambda tree: tree) for statement in own.instructions]
    assert str(lp.make_kernel(own.domains, through_trees, own.args)) == str(kernel)


def test_numpy_scalars_keep_their_types():
    tree = lp.make_kernel("{:}", [lp.Assignment(out, p.Product((np.int64(3), a)) + np.float32(0.1))])["loopy_kernel"]
    product, addend = tree.instructions[0].expression.children
    assert (type(product.children[0]), type(addend)) == (np.int64, np.float32)


@pytest.mark.parametrize(
    "text",
    [
        "[n] -> {[i]: 0 <= i < n and i mod 3 = 1}",
        "[n] -> {[i]: 0 <= i < 2 or 7 <= i < n}",
        "[n] -> {[i]: i = n - 1}",
        "[n] -> {[i]: exists e: 0 <= i < n and 4e < i <= 4e + 2}",
        "[n] -> {[i]: 0 <= 16i < 5n}",
    ],
)
def test_an_islpy_domain_has_the_same_points_and_comes_back_equal(text):
    domain = isl.Set(text)
    kernel = lp.make_kernel([domain], [lp.Assignment(a[i], 1)], [lp.GlobalArg("a", shape="n", is_input=True), ...])
    kernel = lp.assume(kernel, "n >= 2")
    expected = [not (domain & isl.Set(f"[n] -> {{[i]: i = {k} and n = 11}}")).is_empty() for k in range(11)]
    np.testing.assert_array_equal(results(kernel, a=np.zeros(11, np.int32))["a"], expected)
    (back,) = kernel.default_entrypoint.domains
    assert isl.Set(str(back)).is_equal(domain)


def test_reductions_nest_and_have_several_results():
    matrix = np.array([[1, 9, 2], [7, 3, 11]], np.int32)
    best_in_row = lp.Reduction("argmax", "j", (a[i, j], 10 * i + j))
    kernel = lp.make_kernel(
        "{[i, j]: 0<=i<2 and 0<=j<3}",
        [
            lp.Assignment("total", 2 * lp.Reduction("sum", ("i", "j"), a[i, j])),
            lp.CallInstruction((p.Variable("top"), p.Variable("at")), lp.Reduction("argmax", "i", best_in_row)),
        ],
    )
    got = results(kernel, a=matrix)
    assert (got["total"], got["top"], got["at"]) == (66, 11, 12)


def test_a_call_takes_sub_arrays():
    flip = lp.make_function("{[k]: 0<=k<3}", "y[k] = x[2 - k]", name="flip")
    call = lp.CallInstruction((SubArrayRef((j,), out[i, j]),), p.Variable("flip")(SubArrayRef((j,), a[i, j])))
    kernel = lp.merge([lp.make_kernel("{[i, j]: 0<=i<2 and 0<=j<3}", [call]), flip])
    matrix = np.arange(6.0).reshape(2, 3)
    np.testing.assert_array_equal(results(kernel, a=matrix)["out"], matrix[:, ::-1])
    assert kernel.default_entrypoint.instructions[0].assignees == call.assignees
    assert call.read_dependency_names() == {"a", "i"}


def test_c_text_takes_trees_and_unique_ids():
    text = lp.CInstruction([("twice", 2 * i)], "t = twice + 1;", assignees=(p.Variable("t"),), id=lp.UniqueName("s"))
    store = lp.Assignment(out[i], "t", id=lp.UniqueName("s"))
    kernel = lp.make_kernel(LOOP, [text, store], [lp.TemporaryVariable("t", np.int32), ...])
    assert list(kernel.default_entrypoint.id_to_insn) == ["s", "s_0"]
    np.testing.assert_array_equal(results(kernel, n=3)["out"], [1, 3, 5])


def test_c_text_in_a_function_sees_what_each_call_passes():
    text = lp.CInstruction("", "t = x[0] + n*x[2]; y = t;", read_variables="x, n", assignees="t; y")
    data = [lp.GlobalArg("x", shape=3), lp.ValueArg("n"), lp.GlobalArg("y", np.float64, ())]
    ends = lp.make_function("{:}", [text], [*data, lp.TemporaryVariable("t", np.float64)], name="ends")
    matrix = np.arange(9.0).reshape(3, 3)

    def call(row):
        return lp.merge([lp.make_kernel("{[i, j]: 0<=i,j<3}", f"[]: n[i] = ends([j]: {row}, 10*i)"), ends])

    np.testing.assert_array_equal(results(call("x[i, j]"), x=matrix)["n"], matrix[:, 0] + [0, 10, 20] * matrix[:, 2])
    with pytest.raises(lp.LoopyError, match="must pass adjacent elements"):
        results(call("x[j, i]"), x=matrix)


def test_parse_gives_the_trees_that_one_would_build():
    assert parse("a[i] + 2*b") == p.Sum((a[(i,)], p.Product((2, b))))
    assert parse("sum(j, a[j])") == lp.Reduction("sum", "j", a[(j,)])
    assert get_dependencies(parse("sum(j, a[i, j]) + sin(n)")) == {"a", "i", "n"}
    assert "sum" in str(1 + parse("sum(j, a[j])"))


def test_a_tree_may_be_deeper_than_the_stack():
    chain = a
    for _ in range(30_000):
        chain = p.Sum((chain, 1))
    (statement,) = lp.make_kernel("{:}", [lp.Assignment(out, chain)]).default_entrypoint.instructions
    assert len(statement.expression.children) == 30_001


def doubled(tree, times):
    for _ in range(times):
        tree = p.Sum((tree, tree))
    return tree


def holding_itself():
    tree = p.LogicalNot(1)
    object.__setattr__(tree, "child", tree)
    return tree


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: doubled(a, 60), "assign the parts that it shares to temporaries"),
        (holding_itself, "holds itself"),
        (lambda: p.Derivative(a, ("i",)), "Derivative' has no meaning"),
        (lambda: p.Variable(":")(1), "cannot be a name"),
        (lambda: p.Variable(3), "cannot be a name"),
        (lambda: p.Min(()), "has no operands"),
        (lambda: p.Sum((a, object())), "expected a number"),
        (lambda: p.Sum((a, None)), "expected one value"),
        (lambda: p.Subscript(a + b, 0), "not the name of an array"),
        (lambda: lp.Reduction("mean", "i", a[i]), "not a reduction operator"),
        (lambda: lp.Reduction("sum", (1,), a[i]), "expected an iname"),
        (lambda: lp.LinearSubscript(a, (1, 2)), "one number"),
        (lambda: SubArrayRef((i,), 3), "sub-array"),
    ],
)
def test_a_bad_tree_is_refused(make, words):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = make()
    with pytest.raises(lp.LoopyError, match=words):
        lp.make_kernel(LOOP, [lp.Assignment(out, tree)])


def test_objects_and_views_work_without_pymbolic_and_islpy():
    program = """
import sys
sys.modules["pymbolic"] = sys.modules["islpy"] = None
import loopwright as lp
kernel = lp.make_kernel("{[i]: 0<=i<n}", [lp.Assignment("s", lp.Reduction("sum", "i", "a[i]"))]).default_entrypoint
kernel = kernel.copy(instructions=[kernel.instructions[0].copy(id="total")])
print(kernel.arg_dict["a"].shape, kernel.domains, kernel.id_to_insn["total"].reduction_inames())
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert printed == "('n',) ['[n] -> {[i]: 0 <= i and i < n}'] frozenset({'i'})\n"
