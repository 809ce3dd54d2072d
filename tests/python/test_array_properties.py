"""Random views, dtypes and operations against NumPy itself, on every target that this machine has.

Nearly each case builds a kernel, so a plain run takes few. LOOPWRIGHT_ARRAY_CASES=2000 asks for more, and from 500 on
each elementwise function is also tried on each dtype.
"""

import math
import os
import random

import numpy as np
import pytest

import loopwright as lp
import loopwright.array as la
from loopwright.array.elementwise import FUNCTIONS

pytestmark = [
    pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="older NumPy promotes otherwise"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning", "error::loopwright.LoopyWarning"),
]

CASES = int(os.environ.get("LOOPWRIGHT_ARRAY_CASES", "0"))
QUICK_CASES = {"c": 48, "opencl": 16, "cuda": 48}
TARGETS = sorted({device.target for device in lp.Device.list()})

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
INEXACT = ["float16", "float32", "float64", "complex64", "complex128"]
DTYPES = ["bool", *INTEGERS, *INEXACT]
NAMES = sorted({function.__name__ for function in FUNCTIONS.values()})
ORDERINGS = {"less", "less_equal", "greater", "greater_equal", "minimum", "maximum", "min", "max"}
# On the small multiples of 1/4 that the arrays hold, these round nothing, so any function may follow them.
EXACT = ["add", "subtract", "multiply", "negative", "square", "minimum", "maximum", "where", "less", "equal", "floor"]


def numpy_function(name):
    if name.startswith("erf"):
        return lambda x: np.vectorize(getattr(math, name), otypes="d")(x).astype(np.cbrt(x).dtype)
    return getattr(np, name)


def arity(name):
    return 3 if name == "where" else getattr(numpy_function(name), "nin", 1)


def check(ours, theirs, scale=0.0):
    """`scale` is the size of the terms that a result may have cancelled."""
    theirs = np.asarray(theirs)
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    if theirs.dtype.kind in "biu":
        np.testing.assert_array_equal(ours.get(), theirs)
        return
    error = (2 if theirs.dtype == np.float16 else 16) * float(np.finfo(theirs.dtype).eps)
    np.testing.assert_allclose(
        ours.get().astype(complex), theirs.astype(complex), rtol=error, atol=error * (scale + 1e-3)
    )


class Case:
    """Makes each operand twice: ours first, then NumPy's."""

    def __init__(self, device, seed):
        self.device = device
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)

    def shape(self, least_axes=0):
        """Now and then one axis is empty, or spans several groups."""
        shape = [self.random.choice([1, 2, 3, 5, 8]) for _ in range(self.random.randint(least_axes, 4))]
        for length in (0, 37, 300, 1100, 5000):
            if shape and self.random.random() < (0.05 if length == 0 else 0.2) and math.prod(shape) * length < 200_000:
                shape[self.random.randrange(len(shape))] = length
        return tuple(shape)

    def values(self, shape, dtype, most=12):
        kind = np.dtype(dtype).kind
        whole = self.numbers.integers(0 if kind in "bu" else -most, 2 if kind == "b" else most + 1, shape)
        if kind == "c":
            return np.array(whole / 4 + 1j * self.values(shape, "float64", most), dtype)
        return np.array(whole / 4 if kind == "f" else whole, dtype)

    def array(self, shape, dtype=None, most=12):
        """A view with steps, an offset and shuffled axes, or sometimes a whole array."""
        dtype = dtype or self.random.choice(DTYPES)
        is_whole = self.random.random() < 0.3
        steps = [1 if is_whole else self.random.choice([1, 1, 1, 2, -1, -3]) for _ in shape]
        margins = [0 if is_whole else self.random.choice([0, 0, 1]) for _ in shape]
        axes = list(range(len(shape))) if is_whole else self.random.sample(range(len(shape)), len(shape))
        lengths = [length * abs(step) + margin for length, step, margin in zip(shape, steps, margins, strict=True)]
        host = self.values([lengths[axis] for axis in axes], dtype, most)

        def view(array):
            array = array.transpose(np.argsort(axes).tolist())[(*(slice(margin, None) for margin in margins), ...)]
            return array[(*(slice(None, None, step) for step in steps), ...)]

        return view(la.to_device(self.device, host)), view(host)

    def broadcasting(self, shape, dtype=None):
        if self.random.random() < 0.6:
            return self.array(shape, dtype)
        fewer = shape[self.random.randint(0, len(shape)) :]
        return self.array([self.random.choice([1, length]) for length in fewer], dtype)

    def operand(self, shape):
        if self.random.random() < 0.75:
            return self.broadcasting(shape)
        number = self.random.choice([True, 2, -3, 300, 0.5, -2.0, 1j, np.int8(3), np.uint64(2), np.float32(1.5)])
        return number, number

    def axes(self, count):
        if self.random.random() < 0.25:
            return None
        return tuple(
            axis - self.random.choice([0, count])
            for axis in self.random.sample(range(count), self.random.randint(0, count))
        )


def apply(name, pairs):
    """Both results, or None if NumPy refuses. Then we must refuse too."""
    ours, theirs = zip(*pairs, strict=True)
    if name == "power" and np.result_type(*theirs).kind == "i" and isinstance(ours[1], la.Array):
        ours, theirs = (ours[0], abs(ours[1])), (theirs[0], abs(theirs[1]))  # NumPy refuses by the values
    if name == "where" and not fits(theirs[1:]):
        return None  # NumPy wraps such an integer here, though nowhere else
    try:
        if name in ORDERINGS and np.result_type(*theirs).kind == "c":
            raise TypeError("NumPy orders complex numbers, and we do not")
        wanted = np.asarray(numpy_function(name)(*theirs))
    except (TypeError, OverflowError, ValueError):
        with pytest.raises(lp.LoopyError):
            FUNCTIONS[name](*ours)
        return None
    return FUNCTIONS[name](*ours), wanted


def fits(operands):
    dtype = np.result_type(*operands)
    numbers = [each for each in operands if type(each) is int]
    return dtype.kind not in "iu" or all(np.iinfo(dtype).min <= each <= np.iinfo(dtype).max for each in numbers)


def chain(case):
    shape = case.shape()
    result = case.array(shape)
    for name in [*case.random.choices(EXACT, k=case.random.randint(0, 2)), case.random.choice(NAMES)]:
        pairs = [result] + [case.operand(shape) for _ in range(arity(name) - 1)]
        case.random.shuffle(pairs)
        if name not in EXACT and any(np.result_type(theirs).kind == "c" for _, theirs in pairs):
            pairs = [(ours / 64 + (0.3 + 0.2j), theirs / 64 + (0.3 + 0.2j)) for ours, theirs in pairs]  # off the cuts
        result = apply(name, pairs) or result
    check(*result, scale=0.1)


def in_place(case):
    """Between two views of one array, which mostly overlap."""
    shape = case.shape(least_axes=1)
    whole = case.array([length + 1 for length in shape], case.random.choice(DTYPES[1:]))
    cuts = [slice(1, None), slice(None, -1), slice(None, 0, -1)]
    left, right = (tuple(case.random.choice(cuts) for _ in shape) for _ in range(2))
    way = case.random.randrange(4)
    for array in whole:
        if way == 0:
            array[left] = array[right]
        elif way == 1:
            array[left] += array[right]
        elif way == 2:
            array[left] *= 2 * array[right] + 1
        else:
            array[left] -= array[right][..., :1]
    check(*whole)


def conversion(case):
    ours, theirs = case.array(case.shape())
    dtype = case.random.choice(DTYPES)
    if theirs.dtype.kind in "fc" and dtype.startswith("u"):
        ours, theirs = abs(ours.real), np.asarray(abs(theirs.real))  # C leaves the rest undefined
    check(ours.astype(dtype), theirs.astype(dtype))
    order = case.random.choice("CFK")
    copied, wanted = ours.copy(order), theirs.copy(order)
    check(copied, wanted)
    assert (copied.flags.c_contiguous, copied.flags.f_contiguous) == (wanted.flags["C"], wanted.flags["F"])


def reshaping(case):
    ours, theirs = case.array(case.shape(least_axes=1))
    lengths = [1]
    for length in theirs.shape:
        for factor in [2, length // 2] if length % 2 == 0 and length > 0 else [length]:
            lengths[-1:] = case.random.choice([[lengths[-1] * factor], [lengths[-1], factor]])
    order = case.random.choice("CF")
    view, wanted = ours.reshape(lengths, order=order), theirs.reshape(lengths, order=order)
    check(view, wanted)
    view[...] = wanted[...] = 1  # a view exactly where NumPy's is
    check(ours, theirs)


def reduction(case):
    name = case.random.choice(["sum", "sum", "sum", "prod", "mean", "min", "max", "any", "all"])
    dtype = case.random.choice([each for each in DTYPES if name not in ORDERINGS or "complex" not in each])
    ours, theirs = case.array(case.shape(), dtype)
    if name == "prod" and dtype in INEXACT:
        ours, theirs = la.sign(ours.real), np.asarray(np.sign(theirs.real))
    options = {"axis": case.axes(theirs.ndim), "keepdims": case.random.random() < 0.3}
    try:
        exact = getattr(np, name)(theirs.astype("d") if dtype == "float16" else theirs, **options)
    except ValueError:
        with pytest.raises(ValueError, match="there is no"):
            getattr(la, name)(ours, **options)
        return
    check(getattr(la, name)(ours, **options), np.asarray(exact, getattr(np, name)(theirs, **options).dtype))


def running_sum(case):
    ours, theirs = case.array(case.shape(least_axes=1), case.random.choice([d for d in DTYPES if d != "float16"]))
    axis = case.random.choice([None, *range(-1, theirs.ndim)])
    check(la.cumsum(ours, axis), np.cumsum(theirs, axis))


def joining(case):
    shape = list(case.shape(least_axes=1))
    axis = case.random.randrange(-1, len(shape))
    name = case.random.choice(["stack", "concatenate"])
    pairs = [case.array(shape)]
    if name == "concatenate":
        shape[axis] = case.random.randint(0, 4)
    ours, theirs = zip(*pairs, case.array(shape), strict=True)
    check(getattr(la, name)(ours, axis), getattr(np, name)(theirs, axis))


def einstein_sum(case):
    lengths = {letter: case.random.choice([1, 2, 3, 7, 20]) for letter in "ijkl"}
    terms = [
        "".join(case.random.choices("ijkl", k=case.random.randint(0, 3))) for _ in range(case.random.randint(1, 3))
    ]
    letters = sorted(set("".join(terms)))
    result = "->" + "".join(case.random.sample(letters, case.random.randint(0, len(letters))))
    subscripts = ",".join(terms) + case.random.choice([result, result, ""])
    dtypes = case.random.choices(["int32", "int64", "float64", "complex128"], k=len(terms))
    pairs = [
        case.array([lengths[letter] for letter in term], dtype, 4) for term, dtype in zip(terms, dtypes, strict=True)
    ]
    ours, theirs = zip(*pairs, strict=True)
    check(la.einsum(subscripts, *ours), np.einsum(subscripts, *theirs))


def matrix_product(case):
    dtype = case.random.choice(INEXACT[1:])
    n, m, terms = (case.random.choice([0, 3, 40, 40, 70, 70, 130, 257]) for _ in range(3))
    ops = case.random.choices("NTC", k=2)
    a, b = (
        case.array(shape if op == "N" else shape[::-1], dtype)
        for op, shape in zip(ops, [(n, terms), (terms, m)], strict=True)
    )
    left, right = ({"N": x, "T": x.T, "C": x.T.conj()}[op] for op, x in zip(ops, (a[1], b[1]), strict=True))
    alpha, beta = (1 - 2j, 0.5j) if "complex" in dtype else (-2, 0.5)
    way = case.random.randrange(3)
    if way == 0:
        check(la.gemm(*ops, alpha, a[0], b[0]), alpha * left @ right)
    elif way == 1:
        c = case.array((n, m), dtype)
        la.gemm(*ops, alpha, a[0], b[0], beta, c[0])
        check(c[0], alpha * left @ right + beta * c[1])
    else:
        x, y = case.array((terms,), dtype), case.array((n,), dtype)
        check(la.gemv(ops[0], alpha, a[0], x[0], beta, y[0]), alpha * left @ x[1] + beta * y[1])


KINDS = [chain, reduction, in_place, chain, einstein_sum, conversion, chain, matrix_product]
KINDS += [chain, reduction, running_sum, chain, joining, reduction, reshaping, chain]


@pytest.mark.parametrize(
    ("target", "seed"), [(target, seed) for target in TARGETS for seed in range(CASES or QUICK_CASES[target])]
)
def test_a_random_case_agrees_with_numpy(target, seed):
    KINDS[seed % len(KINDS)](Case(lp.Device.open(target), seed + 100_000 * ["c", "opencl", "cuda"].index(target)))


def hard_values(dtype):
    if dtype == "bool":
        return np.array([False, True])
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        return np.array([0, 1, 2, 7, 64, limits.max, limits.min] + ([-1, -7] if limits.min else []), dtype)
    if "complex" in dtype:
        return np.array([0.5 + 0.25j, -2 + 1.5j, -0.75 - 3j, 2 - 0.5j], dtype)
    return np.array([0.0, -0.0, 0.1, 0.5, 1, -1, 2.5, -7, 30, np.inf, -np.inf, np.nan], dtype)


@pytest.mark.skipif(CASES < 500, reason="it builds hundreds of kernels")
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("target", TARGETS)
def test_a_function_agrees_with_numpy_on_hard_values(target, name, dtype):
    grids = list(np.meshgrid(*[hard_values(dtype)] * arity(name)))
    if name == "power" and dtype in INTEGERS:
        grids[1] = grids[1] % 64
    if result := apply(name, [(la.to_device(target, grid), grid) for grid in grids]):
        check(*result)
