"""`loopwright import` on C and C++, as a user runs it."""

import ctypes
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
TOOL = Path(os.environ.get("LOOPWRIGHT_BUILD", HERE.parent.parent / "build")) / "bin/loopwright"


def tool(folder, *words, program=TOOL):
    return subprocess.run([program, *map(str, words)], cwd=folder, capture_output=True, text=True, timeout=120)


def succeed(folder, *words):
    outcome = tool(folder, *words)
    assert (outcome.returncode, outcome.stderr) == (0, "")
    return outcome.stdout


def refusal(folder, *words, **keywords):
    outcome = tool(folder, *words, **keywords)
    assert outcome.returncode == 1
    return outcome.stderr


def run(folder, arguments):
    """Runs k.lpy, and gives its outputs."""
    words = []
    for name, value in arguments.items():
        if isinstance(value, np.ndarray):
            np.save(folder / f"{name}.npy", value)
        words.append(f"{name}={name}.npy" if isinstance(value, np.ndarray) else f"{name}={value}")
    shutil.rmtree(folder / "out", ignore_errors=True)
    succeed(folder, "run", "k.lpy", "--target", "c", "--save", "out", *words)
    return {path.stem: np.load(path) for path in (folder / "out").iterdir()}


def functions_in(name):
    for comments, function in re.findall(r"((?:^// \w+: .*\n)+)[^(]*?(\w+)\(", (HERE / name).read_text(), re.M):
        yield pytest.param(name, function, re.findall(r"// (\w+): (.*)", comments), id=function)


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    libraries = {}
    for name, compiler in (("loops.c", "gcc"), ("containers.cc", "g++")):
        path = tmp_path_factory.mktemp("gcc") / "library.so"
        subprocess.run([compiler, "-shared", "-fPIC", HERE / name, "-o", path, "-lm"], check=True)
        libraries[name] = ctypes.CDLL(path)
    return libraries


def evaluate(call):
    random = np.random.default_rng(len(call))
    makers = {
        "f64": lambda *shape: random.random(shape),
        "f32": lambda *shape: random.random(shape, np.float32),
        "ints": lambda low, high, *shape: random.integers(low, high, shape, np.int32),
    }
    return eval(f"dict({call})", {**vars(np), **makers})


def as_c(value):
    if isinstance(value, np.ndarray):
        return ctypes.c_void_p(value.ctypes.data)
    return np.ctypeslib.as_ctypes_type(type(value))(value)


@pytest.mark.parametrize(("file", "function", "notes"), [*functions_in("loops.c"), *functions_in("containers.cc")])
def test_computes_what_gcc_does(tmp_path, compiled, file, function, notes):
    settings = dict(notes)
    succeed(tmp_path, "import", HERE / file, "--function", settings.get("imports", function), "-o", "k.lpy")
    assert settings.get("reads", "") in (tmp_path / "k.lpy").read_text()
    original = getattr(compiled[file], function)
    original.restype = np.ctypeslib.as_ctypes_type(settings["returns"]) if "returns" in settings else None
    for call in (text for kind, text in notes if kind == "call"):
        ours, theirs = evaluate(call), evaluate(call)
        ours |= run(tmp_path, ours)
        if (result := original(*map(as_c, theirs.values()))) is not None:
            theirs["result"] = result
        assert ours.keys() == theirs.keys()
        for name, wanted in theirs.items():
            kind = np.asarray(wanted).dtype
            if kind.kind in "iub":
                np.testing.assert_array_equal(ours[name], wanted, err_msg=name)
            else:  # a product may be fused with a sum
                np.testing.assert_allclose(ours[name], wanted, rtol=64 * np.finfo(kind).eps, err_msg=name)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("if (a[i] < 0) goto done;", "cannot import 'goto'"),
        ("*a++ = 0;", "a change to a pointer"),
        ("{ double *p; p = a; p[i] = 0; }", "the pointer 'p', which is not set where it is declared"),
        ("((float *)a)[i] = 0;", "a cast of a pointer"),
        ("(i ? a : b)[i] = 0;", "a pointer that is not a fixed place in one array"),
        ("a[i] = a == b;", "a value of type 'double *'"),
        ("a[i] = mystery(a[i]);", "the unknown function 'mystery'"),
        ("a[i] = undeclared(i);", "the unknown function 'undeclared'"),
        ("if (i) f(i, a, b, rows, pairs);", "a recursive call of 'f'"),
        ("if (a[i] < 0) return;", "a return from inside a loop"),
        ("switch (i) { default: a[i] = 0; }", "cannot import 'switch'"),
        ("a[i] = pairs[i].x;", "a member of a struct"),
        ("{ static int calls; a[i] = calls++; }", "a static variable"),
        ("({ if (i) continue; });", "this kind of expression"),
        ("__builtin_memset(a, 1, 8);", "setting bytes to anything but 0"),
        ("{ double t[n][n]; __builtin_memset(&t[0][0], 0, n*n*sizeof(double)); }", "may run on into others"),
        ("__builtin_memcpy(a, b, n);", "not plainly one of elements"),
        pytest.param("while (n--) " * 64 + "a[i] = 0;", "loops nest more than 64 deep", id="deep"),
        ("a[i] *= 2.0L;", "'long double'"),
        ("a[i] = b[i - 1];", "outside 'b', whatever the sizes are"),
        ("while (a[i] > 0) b[i] = 1;", "could never end"),
        ("a[i] = b[i]];", "extraneous ']'"),
    ],
)
def test_refuses_at_the_line_and_keeps_the_old_file(tmp_path, line, words):
    (tmp_path / "f.c").write_text(
        "double mystery(double); struct pair { double x, y; };\n"
        "void f(int n, double *a, double *b, double **rows, struct pair *pairs) {\n"
        f"  for (int i = 0; i < n; i++)\n    {line}\ndone:;\n}}\n"
    )
    (tmp_path / "k.lpy").write_text("old")
    first_line = refusal(tmp_path, "import", "f.c", "-o", "k.lpy").splitlines()[0]
    assert first_line.startswith("f.c:4:")
    assert words in first_line
    assert (tmp_path / "k.lpy").read_text() == "old"


def test_takes_flags_from_the_command_line_and_from_a_database(tmp_path):
    for folder in ("include", "source", "build"):
        (tmp_path / folder).mkdir()
    (tmp_path / "include/value.h").write_text("#define VALUE (10*TENS + ONES)\n")
    (tmp_path / "source/f.c").write_text("#include <value.h>\nvoid f(int a[1]) { a[0] = VALUE; }\n")

    def value(*flags):
        succeed(tmp_path, "import", "source/f.c", "-o", "k.lpy", *flags)
        return run(tmp_path, {})["a"][0]

    assert "give its flags after --" in refusal(tmp_path, "import", "source/f.c")
    assert value("--", "-I", "include", "-DTENS=1", "-DONES=2") == 12
    command = "gcc -I../include -DTENS=3 -DONES=4 -fconserve-stack -MD -MF f.d -o f.o -c ../source/f.c"
    entry = {"directory": str(tmp_path / "build"), "command": command, "file": "../source/f.c"}
    (tmp_path / "build/compile_commands.json").write_text(json.dumps([entry]))
    assert value() == 34
    assert value("-p", "build", "--", "-DONES=5") == 35
    assert [path.name for path in (tmp_path / "build").iterdir()] == ["compile_commands.json"]
    assert "does not know the flag '-fconserve'" in refusal(tmp_path, "import", "source/f.c", "--", "-fconserve")
    assert "cannot read" in refusal(tmp_path, "import", "source/f.c", "-p", "include")


def test_chooses_the_function(tmp_path):
    one, two = (f"void {name}(int n, int *a) {{ for (int i = 0; i < n; i++) a[i] = i; }}\n" for name in ("one", "two"))
    (tmp_path / "f.c").write_text(one + "int main(void) { int n = 12, a[12]; one(n, a); }\n")
    succeed(tmp_path, "import", "f.c", "-o", "k.lpy")
    assert json.loads(succeed(tmp_path, "check", "k.lpy", "--target", "c", "--json", "--seconds", "0"))["ok"]
    assert "would overwrite" in tool(tmp_path, "import", "f.c", "-o", "f.c").stderr
    (tmp_path / "f.c").write_text(one + two)
    assert "several functions to import: 'one', 'two'" in refusal(tmp_path, "import", "f.c")
    assert "did you mean 'two'" in refusal(tmp_path, "import", "f.c", "--function", "twoo")
    assert "missing.c" in refusal(tmp_path, "import", "missing.c")


def test_a_region_takes_the_variables_around_it(tmp_path):
    (tmp_path / "f.c").write_text("""#include <stdio.h>
        double table[4];
        int main(int argc, char **argv) {
          double scale = 1, total, a[4];
          int i;
          scanf("%lf %lf", &scale, a);
        #pragma scop
          total = 0;
          for (i = 0; i < 4; i++) total += table[i] = scale * a[i];
        #pragma endscop
          for (i = 0; i < 2; i++) printf("%f", total);
        }""")
    succeed(tmp_path, "import", "f.c", "-o", "k.lpy")
    outputs = run(tmp_path, {"scale": 2, "a": np.arange(4.0)})
    assert {name: value.tolist() for name, value in outputs.items()} == {"table": [0, 2, 4, 6], "total": 12}


def test_a_repeated_region_gives_what_the_next_turn_reads(tmp_path):
    (tmp_path / "f.c").write_text("""void f(double a[4]) {
          double change = 1;
          int i;
          while (change > 0.1) {
        #pragma scop
            for (i = 0; i < 4; i++) change = a[i] /= 2;
        #pragma endscop
          }
        }""")
    succeed(tmp_path, "import", "f.c", "-o", "k.lpy")
    outputs = run(tmp_path, {"a": np.arange(4.0)})
    assert {name: value.tolist() for name, value in outputs.items()} == {"a": [0, 0.5, 1, 1.5], "change": 1.5}


def test_a_call_that_would_leave_an_array_is_refused(tmp_path):
    (tmp_path / "f.c").write_text("void f(int n, int a[4], int *b) { for (int i = 0; i < n; i++) b[i] = a[i]; }")
    succeed(tmp_path, "import", "f.c", "-o", "k.lpy")
    np.save(tmp_path / "a.npy", np.zeros(4, np.int32))
    np.save(tmp_path / "b.npy", np.zeros(2, np.int32))
    call = ("run", "k.lpy", "--target", "c", "a=a.npy")
    assert "the kernel assumes n < 5" in refusal(tmp_path, *call, "n=5")
    assert "'b' must have at least 3 elements" in refusal(tmp_path, *call, "n=3", "b=b.npy")


def test_says_so_when_the_reader_is_missing(tmp_path):
    alone = shutil.copy(TOOL, tmp_path)
    assert "made without Clang's libraries" in refusal(tmp_path, "import", HERE / "loops.c", program=alone)
