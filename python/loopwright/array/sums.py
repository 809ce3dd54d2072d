"""Reductions and products. Every result stays on the device; `float(a)` or `a.get()` fetches it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from loopwright._core import Array, Scalar
from loopwright.array._arguments import Integers, array_of, core, integers, optional_dtype
from loopwright.diagnostic import LoopyTypeError


def _reduce(
    function: Callable[..., Array], a: Array, axis: Integers | None, keepdims: bool, dtype: Any = None
) -> Array:
    axes = None if axis is None else integers("axis", axis)
    return function(array_of(a), axes, bool(keepdims), optional_dtype(dtype))


def sum(a: Array, axis: Integers | None = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    return _reduce(core.sum, a, axis, keepdims, dtype)


def prod(a: Array, axis: Integers | None = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    return _reduce(core.prod, a, axis, keepdims, dtype)


def mean(a: Array, axis: Integers | None = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    return _reduce(core.mean, a, axis, keepdims, dtype)


def min(a: Array, axis: Integers | None = None, *, keepdims: bool = False) -> Array:
    return _reduce(core.min, a, axis, keepdims)


def max(a: Array, axis: Integers | None = None, *, keepdims: bool = False) -> Array:
    return _reduce(core.max, a, axis, keepdims)


def any(a: Array, axis: Integers | None = None, *, keepdims: bool = False) -> Array:
    return _reduce(core.any, a, axis, keepdims)


def all(a: Array, axis: Integers | None = None, *, keepdims: bool = False) -> Array:
    return _reduce(core.all, a, axis, keepdims)


def cumsum(a: Array, axis: int | None = None, dtype: Any = None) -> Array:
    return array_of(core.cumsum(array_of(a), axis, optional_dtype(dtype)))


def dot(a: Array, b: Array) -> Array:
    return array_of(core.dot(array_of(a), array_of(b)))


def vdot(a: Array, b: Array) -> Array:
    return array_of(core.vdot(array_of(a), array_of(b)))


def matmul(a: Array, b: Array) -> Array:
    return array_of(core.matmul(array_of(a), array_of(b)))


def einsum(subscripts: str, *operands: Array) -> Array:
    return array_of(core.einsum(subscripts, [array_of(operand) for operand in operands]))


def _update(function: Callable[..., Array], product: tuple[Any, ...], beta: Any, target: Array | None) -> Array:
    if target is not None:
        function(*product, Scalar(beta), array_of(target))
        return target
    if beta != 0:
        raise LoopyTypeError("with a 'beta' other than 0, the array to update must be passed")
    return function(*product)


def gemm(op_a: str, op_b: str, alpha: Any, a: Array, b: Array, beta: Any = 0, c: Array | None = None) -> Array:
    """`alpha * op(a) @ op(b) + beta * c`, written to `c` if that is given. Each `op` is "N", "T" or "C"."""
    return _update(core.gemm, (op_a, op_b, Scalar(alpha), array_of(a), array_of(b)), beta, c)


def gemv(op_a: str, alpha: Any, a: Array, x: Array, beta: Any = 0, y: Array | None = None) -> Array:
    """`alpha * op(a) @ x + beta * y`, written to `y` if that is given."""
    return _update(core.gemv, (op_a, Scalar(alpha), array_of(a), array_of(x)), beta, y)
