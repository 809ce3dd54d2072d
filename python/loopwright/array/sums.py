"""Reductions and products. Every result stays on the device; `float(a)` or `a.get()` fetches it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from loopwright._core import Array, Scalar
from loopwright.array._arguments import Integers, array_of, core, integers, optional_dtype
from loopwright.diagnostic import LoopyTypeError, LoopyValueError

_Axes = Integers | None


def _deliver(result: Array, out: Array | None) -> Array:
    if out is None:
        return result
    if array_of(out).shape != result.shape:
        raise LoopyValueError(f"the result has shape {result.shape}, but 'out' has shape {array_of(out).shape}")
    array_of(out).fill(result)
    return out


def _reduce(
    function: Callable[..., Array], a: Array, axis: _Axes, dtype: Any, out: Array | None, keepdims: bool
) -> Array:
    axes = None if axis is None else integers("axis", axis)
    return _deliver(function(array_of(a), axes, bool(keepdims), optional_dtype(dtype)), out)


def sum(a: Array, axis: _Axes = None, dtype: Any = None, out: Array | None = None, keepdims: bool = False) -> Array:
    return _reduce(core.sum, a, axis, dtype, out, keepdims)


def prod(a: Array, axis: _Axes = None, dtype: Any = None, out: Array | None = None, keepdims: bool = False) -> Array:
    return _reduce(core.prod, a, axis, dtype, out, keepdims)


def mean(a: Array, axis: _Axes = None, dtype: Any = None, out: Array | None = None, keepdims: bool = False) -> Array:
    return _reduce(core.mean, a, axis, dtype, out, keepdims)


def min(a: Array, axis: _Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    return _reduce(core.min, a, axis, None, out, keepdims)


def max(a: Array, axis: _Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    return _reduce(core.max, a, axis, None, out, keepdims)


def any(a: Array, axis: _Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    return _reduce(core.any, a, axis, None, out, keepdims)


def all(a: Array, axis: _Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    return _reduce(core.all, a, axis, None, out, keepdims)


def cumsum(a: Array, axis: int | None = None, dtype: Any = None, out: Array | None = None) -> Array:
    return _deliver(core.cumsum(array_of(a), axis, optional_dtype(dtype)), out)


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
