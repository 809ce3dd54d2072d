"""Arrays on a device, with NumPy's functions. docs/arrays.md is the manual."""

from loopwright._core import Array
from loopwright.array.context import FIRST_AXIS_IS_ELEMENTS, ArrayContext, FrozenArray, default_transform
from loopwright.array.creation import (
    RandomGenerator,
    arange,
    astype,
    broadcast_to,
    concatenate,
    copy,
    empty,
    empty_like,
    from_dlpack,
    full,
    full_like,
    load,
    ones,
    ones_like,
    ravel,
    reshape,
    result_type,
    save,
    squeeze,
    stack,
    to_device,
    transpose,
    zeros,
    zeros_like,
)
from loopwright.array.elementwise import FUNCTIONS as _FUNCTIONS
from loopwright.array.elementwise import Function, clip, evaluate
from loopwright.array.snippets import ElementwiseKernel, ReductionKernel
from loopwright.array.sums import all, any, cumsum, dot, einsum, gemm, gemv, matmul, max, mean, min, prod, sum, vdot

__all__ = [name for name in dir() if not name.startswith("_") and type(globals()[name]).__name__ != "module"]
__all__ += _FUNCTIONS


def __getattr__(name: str) -> Function:
    """The elementwise functions, which the library lists."""
    if name in _FUNCTIONS:
        return _FUNCTIONS[name]
    raise AttributeError(f"module 'loopwright.array' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
