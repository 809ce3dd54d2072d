"""The types of a kernel's variables."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from loopwright import _core
from loopwright.diagnostic import LoopyError
from loopwright.typing import auto

if TYPE_CHECKING:
    import numpy as np


class LoopyType:
    """The type of a value, or of an array's elements."""


class NumpyType(LoopyType):
    """A type that NumPy has too, as all do. NumPy takes it wherever it takes a dtype."""

    def __init__(self, dtype: Any) -> None:
        from loopwright._dtypes import from_numpy

        self._core: _core.DType = dtype if isinstance(dtype, _core.DType) else from_numpy(dtype)

    @property
    def numpy_dtype(self) -> np.dtype[Any]:
        from loopwright._dtypes import to_numpy

        return to_numpy(self._core)

    dtype = numpy_dtype

    @property
    def itemsize(self) -> int:
        return self._core.size

    def is_integral(self) -> bool:
        return self._core.lanes == 1 and self._core.name.startswith(("int", "uint")) and not self._core.fields

    def is_complex(self) -> bool:
        return self._core.name in ("complex64", "complex128")

    def is_composite(self) -> bool:
        return bool(self._core.fields)

    def involves_complex(self) -> bool:
        return self.is_complex() or any(NumpyType(member).involves_complex() for _, member, _ in self._core.fields)

    def _simplified(self) -> _core.DType:
        return self._core

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NumpyType) and self._core == other._core

    def __hash__(self) -> int:
        return hash(self._core)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._core.fields and self._core.lanes == 1:
            return _struct, (self._core.name, [(name, NumpyType(member)) for name, member, _ in self._core.fields])
        return NumpyType, (self._core.name,)

    def __repr__(self) -> str:
        return f"np:dtype('{self._core.name}')"


def _struct(name: str, fields: list[tuple[str, NumpyType]]) -> NumpyType:
    return NumpyType(_core.DType.record(name, [(field, member._core) for field, member in fields]))


def to_loopy_type(dtype: Any, allow_auto: bool = False, allow_none: bool = False, for_atomic: bool = False) -> Any:
    """`dtype` as a `NumpyType`. None and `auto` stay as they are where they are allowed."""
    if dtype is None or dtype is auto:
        if not (allow_none if dtype is None else allow_auto):
            _core.refuse(f"expected a dtype such as np.float32, but got {'None' if dtype is None else 'lp.auto'}")
        return dtype
    return NumpyType(dtype)


class _Vectors:
    """OpenCL's short vectors as NumPy dtypes: `vec.float4`, or `vec.types[np.dtype(np.float32), 4]`."""

    @cached_property
    def types(self) -> dict[tuple[np.dtype[Any], int], np.dtype[Any]]:
        from loopwright._dtypes import LANE_COUNTS, to_numpy

        integers = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
        elements = [_core.DType.named(name) for name in (*integers, "float32", "float64")]
        return {
            (to_numpy(element), lanes): to_numpy(_core.DType.vector(element, lanes))
            for element in elements
            for lanes in LANE_COUNTS
        }

    def __getattr__(self, name: str) -> np.dtype[Any]:
        # To NumPy, "int8" and "float16" are scalars.
        spelled = {
            "int8": "int32x8",
            "int16": "int32x16",
            "uint8": "uint32x8",
            "uint16": "uint32x16",
            "float16": "float32x16",
        }
        try:
            return NumpyType(_core.DType.named(spelled.get(name, name))).numpy_dtype
        except LoopyError:
            raise AttributeError(f"there is no vector type named '{name}'") from None


vec = _Vectors()
