"""Fortran, against the same source compiled by gfortran."""

import ctypes
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import loopwright as lp

FOLDER = Path(__file__).parent / "fortran"
SOURCES = [FOLDER / name for name in ("free.f90", "fixed.f", "macros.F90")]
EXAMPLE = FOLDER.parents[2] / "examples" / "spectral_flux.floopy"
TOOL = Path(lp._core.__file__).parents[2] / "bin" / "loopwright"
CASES = [(path, name) for path in SOURCES for name in re.findall(r"(?im)^ *subroutine (case_\w+)", path.read_text())]
SIZES = {"n": 11, "m": 7, "lda": 9, "elements": 3}

pytestmark = pytest.mark.filterwarnings("ignore::loopwright.LoopyWarning")


@pytest.fixture(scope="module")
def gfortran(tmp_path_factory):
    """Calls a subroutine on NumPy arrays, with the arguments that its heading lists."""
    if not shutil.which("gfortran"):
        pytest.skip("gfortran is missing")
    folder = tmp_path_factory.mktemp("gfortran")
    example = shutil.copy(EXAMPLE, folder / "example.f90")
    subprocess.run(["gfortran", "-w", "-shared", "-fPIC", "-o", "all.so", *SOURCES, example], cwd=folder, check=True)
    library = ctypes.CDLL(str(folder / "all.so"))
    text = "".join(path.read_text() for path in (*SOURCES, EXAMPLE)).lower()

    def call(name, values):
        by_name = {key.lower(): value for key, value in values.items()}
        listed = re.search(rf"subroutine {name.lower()}\((.*)\)", text)[1].split(", ")
        getattr(library, f"{name.lower()}_")(*(ctypes.c_void_p(by_name[key].ctypes.data) for key in listed))

    return call


def random_values(kernel, low=-6):
    """Also for the outputs, whose unwritten elements must stay."""
    random = np.random.default_rng(0)
    values = {}
    for arg in kernel.default_entrypoint.args:
        dtype = arg.dtype.numpy_dtype
        shape = tuple(eval(str(length), dict(SIZES)) for length in getattr(arg, "shape", ()))
        numbers = random.uniform(low, 6, (2, *shape))
        numbers = numbers[0] + 1j * numbers[1] if dtype.kind == "c" else numbers[0]
        values[arg.name] = np.array(SIZES.get(arg.name, numbers), dtype=dtype, order="F")
    return values


def run(kernel, device, values):
    scalars = {arg.name for arg in kernel.default_entrypoint.args if isinstance(arg, lp.ValueArg)}
    given = {name: value[()] if name in scalars else value.copy("F") for name, value in values.items()}
    return lp.set_options(kernel, return_dict=True)(device, **given)[1]


def assert_close(actual, expected, name, single=1e-5):
    tolerance = single if expected.dtype in (np.float32, np.complex64) else 1e-13
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance, err_msg=name)


def check_against(gfortran, kernel, name, device):
    values = random_values(kernel)
    expected = {key: value.copy("F") for key, value in values.items()}
    gfortran(name, expected)
    outputs = run(kernel, device, values)
    assert outputs
    for key, value in (values | outputs).items():
        assert_close(value, expected[key], key)


@pytest.mark.parametrize("path, name", CASES, ids=[name for _, name in CASES])
def test_a_subroutine_computes_what_gfortran_does(path, name, gfortran):
    check_against(gfortran, lp.load(path, kernel=name), name, "c")


@pytest.mark.parametrize("path, name", [CASES[1], *CASES[-2:]], ids=lambda value: Path(value).name)
def test_an_imported_file_computes_it_too(path, name, gfortran, tmp_path):
    if not TOOL.exists():
        pytest.skip("the command line is not built")
    subprocess.run([TOOL, "import", path, "--function", name, "-o", tmp_path / "out.lpy"], check=True)
    check_against(gfortran, lp.load(tmp_path / "out.lpy"), name, "c")


STEPS = ["fused", "tagged", "prefetched", "precomputed", "aliased", "buffered", "vectorized", "factored"]


@pytest.fixture(scope="module")
def first_step(gfortran):
    """The example's arguments, and what its first step makes of them."""
    fused = lp.load(EXAMPLE, kernel=STEPS[0])
    values = random_values(fused, low=1)
    expected = {name: value.copy("F") for name, value in values.items()}
    expected |= {name: np.zeros_like(values["q"]) for name in ("flux_r", "flux_s")}
    gfortran("flux", expected)
    gfortran("divergence", expected)
    rhs = run(fused, "c", values)["rhs"]
    assert_close(rhs, expected["rhs"], "rhs")
    return values, rhs


@pytest.mark.parametrize("step", STEPS[1:])
def test_each_step_of_the_example_agrees_with_the_first(step, first_step):
    values, expected = first_step
    assert_close(run(lp.load(EXAMPLE, kernel=step), "c", values)["rhs"], expected, step)


def test_the_example_runs_on_opencl_and_its_block_is_python_too(first_step, queue):
    values, expected = first_step
    kernel = lp.parse_transformed_fortran(EXAMPLE.read_text(), filename=EXAMPLE)
    assert str(kernel) == str(lp.load(EXAMPLE))
    assert_close(run(kernel, queue, values)["rhs"], expected, "rhs")


TWICE = """\
subroutine twice(n, a)
  implicit none
  real*8 a(n)
  integer n, i
  !$loopy begin tagged: first
  do i = 1, n
    if (a(i) > 0) a(i) = a(i) + shift
  end do
  !$loopy end tagged: first
  do i = 2, n
    a(i) = 2*a(i - 1)
  end do
end
"""


def test_names_are_those_that_loopy_gives():
    kernel = lp.parse_fortran(TWICE)
    assert kernel["twice"].all_inames() == {"i", "i_1"}
    assert [each.id for each in lp.find_instructions(kernel, "tag:first")] == ["insn1"]
    assert [each.id for each in lp.find_instructions(kernel, "iname:i_1")] == ["insn2"]
    _, (a,) = lp.fix_parameters(kernel, shift=0.5)("c", a=np.array([1.0, 7, 7]))
    assert list(a) == [1.5, 3, 6]


def test_a_later_refusal_points_at_the_fortran():
    kernel = lp.tag_inames(lp.fix_parameters(lp.parse_fortran(TWICE, "twice.f90"), shift=1), "i_1:g.0")
    with pytest.raises(lp.LoopyError, match=r"(?s)race on 'a'.*twice\.f90:11:5: .*a\(i\) = 2\*a\(i - 1\)"):
        lp.generate_code_v2(kernel)


def test_a_block_may_hold_any_python():
    block = """
    !$loopy begin
    !   knl = lp.parse_fortran(lp.c_preprocess(SOURCE, [f"shift {amount}"]))
    !# a comment
    !   for iname in sorted(knl["twice"].all_inames()):
    !       knl = lp.split_iname(knl, iname, length)
    !   RESULT = knl
    !$loopy end
    """
    kernel = lp.parse_transformed_fortran(TWICE + block, True, True, "length = 2", {"amount": 3})
    assert "i_1_inner" in kernel["twice"].all_inames()
    assert list(kernel("c", a=np.ones(3))[1][0]) == [4, 8, 16]
    with pytest.raises(lp.LoopyError, match="RESULT"):
        lp.parse_transformed_fortran(TWICE)


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.name)
def test_the_editor_makes_no_difference(path):
    clean = path.read_text()
    comment = "! Größe → 大きさ, it's /* & \\ \t\n"
    odd = "\ufeff" + comment + (clean if path.suffix == ".f" else clean.replace("  ", "\t")).replace("\n", " \r\n")
    assert str(lp.parse_fortran(odd.replace("\\ \r", "\\\r"), path)) == str(lp.parse_fortran(clean, path))


def in_subroutine(lines):
    return (
        f"subroutine s(n, a)\nimplicit none\ninteger n, i\nreal a(n)\n{lines}\nend\nsubroutine t(b)\nreal b(3, 3)\nend"
    )


@pytest.mark.parametrize(
    "lines, words",
    [
        ("goto 10", "'go to' is not supported"),
        ("print *, a", "'print' is not supported"),
        ("call other(a)", "no subroutine 'other'"),
        ("call s(n, a)", "calls itself"),
        ("call t(a)", "with rank 2"),
        ("call t(n)", r"as real\(4\), but this is integer\(4\)"),
        ("a(1) = f(2.0)", "'f' is no array"),
        ("a(1, 1) = 0", "has rank 1, not 2"),
        ("a(1.5) = 0", "expected an integer"),
        ("a(1) = a", "has rank 1, where rank 0"),
        ("x = 1", "'x' has no declared type"),
        ("a(1) = n/k", "cannot tell whether this divides integers"),
        ("a(1) = (2 + ", "the statement ends"),
        ("a(1) = 2 3", "expected the end of the statement"),
        ("a(1) = 2 ≤ 3", "found '≤'"),
        ("a(1) = 1e99", "out of the range"),
        ("a(1) = 2**40", "does not fit"),
        ("i = 1/0", "divides by zero"),
        ("if (n) i = 1", "expected a logical value"),
        ("do i = 1, n", "has no 'end do'"),
        ("do i = 1, n, 0; end do", "cannot be 0"),
        ("do i = 1, n; i = 2; end do", "counts a loop"),
        ("n = n - 1; a = 0", "cannot assign 'n' here, since it bounds 'a'"),
        ("end if", "belongs to no open block"),
        ("exit", "in no loop"),
        ("real :: t(1) = [tanh(1.0)]", "cannot work out"),
        ("contains; subroutine u; j = 1; end", "may be a variable of 's'"),
        ("real, pointer :: p(:)", "'pointer' is not supported"),
        ("real :: x = 0; x = x + 1", "has a value from its declaration"),
        ("real, save :: x; if (n > 0) x = 1; a = x", "its value from an earlier call"),
        ("real x(2); save; if (n > 0) x = 1; a = x(1)", "its value from an earlier call"),
        ("real :: x = 1; call u; contains; subroutine u; real y; y = x; end", "variable of a module or of a host"),
        ("call u((a)); contains; subroutine u(b); real b(1); end", "this is no array"),
        ("a = sum(n); contains; integer function sum(k); integer k; sum = k; end", "needs that name"),
        ("call float32(a); contains; subroutine float32(b); real b(1); b = 1; end", "needs that name"),
        ("real t(0:1); integer, parameter :: k = lbound(t, 1)", "is not declared"),
        ("do while (n > 0); " * 65 + "end do; " * 65, "loops nest more than 64 deep"),
        ("real*16 x", "kind 16"),
        ("integer n", "has a type already"),
        ("!$loopy begin tagged: open", "has no '.loopy end tagged'"),
        ("!$loopy tagged", "no such directive"),
        ("#if 1", "has no '#endif'"),
        ("#if 1/0", "has no value"),
        ('#include "missing.h"', "no file 'missing.h'"),
        ("a(1) = " + "(" * 5000 + "1" + ")" * 5000, "nests more than 200 deep"),
        ("a(1) = " + "-" * 5000 + "1", "nests more than 200 deep"),
        ("if (n > 0) then; " * 5000, "nest more than"),
        ("i = " + "sign(" * 100 + "n" + ", n)" * 100, "too large"),
        ("#if " + "(" * 5000, "nests more than 200 deep"),
    ],
    ids=lambda value: value[:24],
)
def test_what_cannot_be_read_is_refused_at_its_line(lines, words):
    with pytest.raises(lp.LoopyError, match=rf"bad\.f90:5:\d+: error: .*{words}"):
        lp.parse_fortran(in_subroutine(lines), "bad.f90")


def test_the_last_statement_may_assign_a_bound():
    kernel = lp.parse_fortran("subroutine s(n, a)\nreal(8) a(n)\na(n) = 5\nn = n - 1\nend")
    _, (n, a) = kernel("c", n=np.array(3, np.int32), a=np.zeros(3))
    assert (n, list(a)) == (2, [0, 0, 5])


def test_a_callee_that_leaves_a_value_alone_leaves_it():
    kernel = lp.parse_fortran(
        "subroutine t(k, x)\nif (x > 0) k = 1\nend\n"
        "subroutine s(k, a)\nvalue k\nreal a(1)\ncall t(k, a(1))\na(1) = k\nend"
    )
    assert list(kernel("c", k=9, a=np.zeros(1, np.float32))[1][0]) == [9]


def test_an_old_dummy_is_as_long_as_its_subscripts_and_a_leading_dimension_holds_them():
    kernel = lp.parse_fortran(
        "subroutine s(m, n, a, lda, x)\nreal*8 a(lda, 1), x(1)\n"
        "do j = 1, n\nif (x(j) == 0) cycle\na(1:m, j) = x(j)\nend do\nend"
    )
    given = {"n": 2, "a": np.zeros((3, 2), order="F"), "x": np.array([0.0, 5])}
    assert kernel("c", m=2, **given)[1][0].tolist() == [[0, 5], [0, 5], [0, 0]]
    with pytest.raises(lp.LoopyError, match="assumes"):
        kernel("c", m=4, **given)


def test_fixed_form_loses_no_code_to_a_comment_or_to_the_margin():
    lines = [
        "#define CLEAR(x) 10    x = 0",
        "      subroutine s(a)",
        "      real*8 a(2)",
        "C see a/*",
        "      a(1) = 12",
    ]
    source = "\n".join([*lines, "C and */b, or CLEAR(", "CLEAR(a(2))", "      end"])
    assert list(lp.parse_fortran(source, "s.f")("c", a=np.ones(2))[1][0]) == [12, 0]
    with pytest.raises(lp.LoopyError, match="ends at column 72"):
        lp.parse_fortran("      subroutine s(k)\n" + "k = 1234".rjust(74) + "\n      end", "s.f")


def test_no_damage_to_a_source_does_more_than_raise_an_error():
    random = np.random.default_rng(1)
    units = re.findall(r"(?ms)^subroutine case_.*?^end$", SOURCES[0].read_text())
    refused = 0
    for text in [*units, SOURCES[1].read_text()] * 20:
        at, length = random.integers(len(text)), random.integers(4)
        try:
            lp.parse_fortran(text[:at] + random.choice(list("()=,:*/&!.1n\n ")) + text[at + length :], "damaged")
        except lp.LoopyError as failure:
            assert re.match(r"damaged:\d+:\d+: error: (?!internal)", str(failure))
            refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    "source, expected",
    [
        ("N + N_1 + 1.eq.N + 'N' ! N", "4 + N_1 + 1.eq.4 + 'N' ! N"),
        ("twice(twice(N)) twice", "2*(2*(4)) twice"),
        ("#define f twice\nf(g(1, 2))", "\n2*(g(1, 2))"),
        ("#define a b a\n#define b a\na", "\n\na a"),
        ("#define join(x, y) x ## y #y\njoin(n_, N)", '\nn_N "N"'),
        ("#define all(f, ...) f(__VA_ARGS__)\nall(max, 1, 2)", "\nmax(1, 2)"),
        ("#undef N\n#ifdef N\n1\n#elif N == 0 ? 0x10 >> 4 : 1/0\n2\n#else\n3\n#endif\n", "\n\n\n\n2\n\n\n\n"),
    ],
)
def test_the_preprocessor_follows_c(source, expected):
    assert lp.c_preprocess(source, ["N 4", "twice(x) 2*(x)"]) == expected


def test_the_preprocessor_comes_to_an_end(tmp_path):
    doubling = "".join(f"#define m{level + 1} m{level} m{level}\n" for level in range(60))
    with pytest.raises(lp.LoopyError, match="more than 64 MiB"):
        lp.c_preprocess(doubling + "m60")
    (tmp_path / "self.h").write_text('#include "self.h"\n')
    with pytest.raises(lp.LoopyError, match="nest more than 64 deep"):
        lp.c_preprocess('#include "self.h"', include_paths=[tmp_path])


def test_lines_keep_their_numbers_around_an_included_file(tmp_path):
    (tmp_path / "types.h").write_text("integer n\n\n\nreal WRONG\n")
    source = "subroutine s(n)\ninclude 'types.h'\nn = ?\nend\n"
    for defines, place in ((["WRONG x"], r"main\.F90:3:5"), (["WRONG ?"], r"types\.h:4:6")):
        with pytest.raises(lp.LoopyError, match=place):
            lp.parse_fortran(lp.c_preprocess(source, defines, tmp_path / "main.F90"), tmp_path / "main.F90")
