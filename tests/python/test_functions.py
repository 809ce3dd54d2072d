"""The user's own functions and preambles."""

import gc
import os
import pickle
import subprocess
import sys
import weakref
from fractions import Fraction

import numpy as np
import pytest

import loopwright as lp

C = lp.ExecutableCTarget()


class Halve(lp.ScalarCallable):
    """A shift for integers, and a product for the rest."""

    def with_types(self, arg_id_to_dtype, table):
        dtype = arg_id_to_dtype[0]
        if dtype.is_complex():
            raise ArithmeticError("no complex halves")
        name = "halve_integer" if dtype.is_integral() else "halve_real"
        return self.copy(arg_id_to_dtype={0: dtype, -1: dtype}, name_in_target=name), table

    def generate_preambles(self, target):
        yield "10", f"#define {self.name_in_target}(x) ((x) {'>> 1' if 'integer' in self.name_in_target else '* 0.5'})"


def kernel_of(text, **kwargs):
    return lp.make_kernel("{[i]: 0<=i<n}", text, target=C, **kwargs)


def test_a_callable_is_chosen_by_the_types_of_each_call():
    kernel = lp.register_callable(kernel_of("out[i] = halve(a[i]) + 100*halve(i)"), "halve", Halve("halve"))
    np.testing.assert_array_equal(kernel(a=np.array([1.0, 3.0, 5.0]))[1][0], [0.5, 1.5, 102.5])
    np.testing.assert_array_equal(kernel(a=np.array([1, 3, 5], np.int32))[1][0], [0, 1, 102])
    with pytest.raises(ArithmeticError, match="no complex halves"):
        kernel(a=np.ones(3, complex))
    with pytest.raises(lp.LoopyError, match="registered already"):
        lp.register_callable(kernel, "halve", Halve("halve"))


def test_a_mangler_is_asked_before_the_built_in_functions_and_brings_its_preamble():
    def mangler(kernel, name, arg_dtypes):
        if name == "split":
            return lp.CallMangleInfo("split_digits", (np.int32, np.int32), (np.int32,))
        return lp.CallMangleInfo("-", arg_dtypes, arg_dtypes) if name == "never" else None

    def preamble(info):
        yield "00", "#define BASE 10"
        if any(function.c_name == "split_digits" for function in info.seen_functions):
            yield "10", "static int split_digits(int x, int* low) { *low = x % BASE; return x / BASE; }"

    kernel = lp.register_function_manglers(kernel_of("high[i], low[i] = split(abs(a[i]))"), [mangler])
    kernel = lp.register_preamble_generators(kernel, [preamble])
    _, (high, low) = kernel(a=np.array([42, -17], np.int32))
    assert (list(high), list(low)) == ([4, 1], [2, 7])
    with pytest.raises(lp.LoopyError, match=r"'other' has no definition for arguments of the types \(int32\)"):
        kernel_of("out[i] = other(i)", function_manglers=[mangler])(n=1)


def test_a_symbol_mangler_turns_an_argument_into_c_text():
    kernel = kernel_of("out[i] = i*STEP", symbol_manglers=[lambda _, name: name == "STEP" and (np.int32, "1 + 2")])
    np.testing.assert_array_equal(kernel(n=3)[1][0], [0, 3, 6])


def step_mangler(kernel, name):
    return (np.int32, "1 + 2") if name == "STEP" else None


@pytest.mark.parametrize("data", [[lp.GlobalArg("out", np.int32, "n"), lp.ValueArg("n")], "out"], ids=["list", "text"])
def test_a_mangled_name_need_not_be_listed(data):
    later = lp.split_iname(kernel_of("out[i] = i*STEP", kernel_data=data), "i", 2)
    at_once = lp.make_kernel("{[i]: 0<=i<n}", "out[i] = i*STEP", data, symbol_manglers=[step_mangler])
    for kernel in (lp.register_symbol_manglers(later, [step_mangler]), at_once):
        assert kernel(n=3)[1][0].tolist() == [0, 3, 6]


def test_an_unlisted_name_that_no_mangler_defines_is_refused():
    kernel = kernel_of("out[i] = i*STEP + shift", kernel_data=["out"], symbol_manglers=[step_mangler])
    for use in (lp.generate_code_v2, lambda kernel: kernel(n=3, shift=1), lp.auto_test_vs_ref):
        with pytest.raises(lp.LoopyError, match="no argument named 'shift'"):
            use(kernel)
    own = kernel.default_entrypoint
    assert own.copy(args=own.args)(n=2, shift=1)[1][0].tolist() == [1, 4]
    with pytest.raises(lp.LoopyError, match="no argument named 'a'"):
        kernel_of("out[i] = a[i]", kernel_data=["out"])


def test_an_unlisted_name_is_refused_after_fusion_and_at_the_caller_s_line():
    typo = lp.make_kernel("{[j]: 0<=j<n}", "other[j] = j*shfit", ["other"])
    for kernels in ([kernel_of("out[i] = i"), typo], [typo, kernel_of("out[i] = i")]):
        with pytest.raises(lp.LoopyError, match=r"test_functions\.py.*no argument named 'shfit'"):
            lp.fuse_kernels(kernels)(n=3, shfit=1)


def test_kernels_that_register_the_same_function_can_be_fused():
    def named(c_name):
        return lambda kernel, name, arg_dtypes: lp.CallMangleInfo(c_name, (np.float64,), (np.float64,))

    def parts(first, second):
        other = lp.make_kernel("{[j]: 0<=j<n}", "other[j] = root(9*j)", function_manglers=[second])
        return [kernel_of("out[i] = root(4*i)", function_manglers=[first]), other]

    square_root = named("sqrt")
    _, outputs = lp.fuse_kernels(parts(square_root, square_root))(n=2)
    assert sorted(output[1] for output in outputs) == [2, 3]
    with pytest.raises(lp.LoopyError, match="declare 'root' in different ways"):
        lp.fuse_kernels(parts(square_root, named("cbrt")))


def test_a_function_s_names_are_mangled_as_it_is_made():
    triple = lp.make_function("{:}", "y = x*STEP", ["x", "y"], name="triple", symbol_manglers=[step_mangler])
    assert lp.merge([kernel_of("out[i] = triple(i)"), triple])(n=3)[1][0].tolist() == [0, 3, 6]
    with pytest.raises(lp.LoopyError, match="no argument named 'STEP'"):
        lp.make_function("{:}", "y = x*STEP", ["x", "y"], name="triple")


def test_a_kernel_is_registered_under_another_name():
    double = lp.make_function("{:}", "y = 2*x", name="double_it")
    kernel = lp.register_callable(kernel_of("out[i] = twice(i)"), "twice", double)
    np.testing.assert_array_equal(kernel(n=3)[1][0], [0, 2, 4])


@pytest.mark.parametrize("bad", [3, "sin", [len]])
def test_what_is_no_function_is_refused(bad):
    kernel = kernel_of("out[i] = f(i)")
    with pytest.raises(TypeError, match="expected a ScalarCallable or a kernel"):
        lp.register_callable(kernel, "f", bad)
    with pytest.raises(TypeError, match="expected a list of functions"):
        lp.register_function_manglers(kernel, [bad])


def test_functions_and_tags_reach_another_process():
    kernel = lp.register_callable(kernel_of("out[i] = halve(i)"), "halve", Halve("halve"))
    kernel = lp.map_instructions(kernel, None, lambda statement: statement.tagged(Fraction(1, 3)))
    program = """
import pickle, sys
kernel = pickle.load(sys.stdin.buffer)
print(kernel(n=4)[1][0], *kernel.default_entrypoint.instructions[0].tags)
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-c", program], input=pickle.dumps(kernel), env=environment, stdout=subprocess.PIPE
    )
    assert done.stdout == b"[0 0 1 1] 1/3\n"


def test_a_function_lives_no_longer_than_its_kernels():
    function = Halve("halve")
    alive = weakref.ref(function)
    lp.register_callable(kernel_of("out[i] = halve(i)"), "halve", function)
    del function
    gc.collect()
    assert alive() is None
