"""NumPy's dtypes as the library's, and back. Importing this module imports NumPy, so the package does it late."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from loopwright import _core
from loopwright.types import NumpyType

LANE_COUNTS = (2, 3, 4, 8, 16)


def from_numpy(description: Any) -> _core.DType:
    """The type that `description` stands for: whatever `numpy.dtype` takes, or a `NumpyType`."""
    if isinstance(description, NumpyType):
        return description._core
    try:
        dtype = np.dtype(description)
    except (TypeError, ValueError):
        if isinstance(description, str):
            return _core.DType.named(description)
        _core.refuse(f"expected a dtype such as np.float32, but got an object of type '{type(description).__name__}'")
    return _from_dtype(dtype)


@cache
def to_numpy(dtype: _core.DType) -> np.dtype[Any]:
    if dtype.lanes > 1:
        return _vector(to_numpy(dtype.element), dtype.lanes)
    if dtype.fields:
        names, members, offsets = zip(*dtype.fields, strict=True)
        formats = [to_numpy(member) for member in members]
        return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": dtype.size})
    if dtype.name == "bfloat16":
        return _bfloat16()
    return np.dtype(dtype.name)


@cache
def _from_dtype(dtype: np.dtype[Any]) -> _core.DType:
    if not dtype.isnative:
        _core.refuse(f"the dtype {dtype} is not in this machine's byte order", "convert it with newbyteorder('=')")
    if not dtype.names:
        return _core.DType.named(dtype.name)
    for lanes in LANE_COUNTS:
        if dtype == _vector(dtype[0], lanes):
            return _core.DType.vector(_from_dtype(dtype[0]), lanes)
    return _record(dtype, dtype.names)


def _record(dtype: np.dtype[Any], names: tuple[str, ...]) -> _core.DType:
    """NumPy's structs have no names, so this one is named for its fields."""
    fields = [(name, _from_dtype(dtype[name])) for name in names]
    record = _core.DType.record("_".join(["struct", *(f"{name}_{member.name}" for name, member in fields)]), fields)
    if to_numpy(record) != dtype:
        _core.refuse(f"the fields of {dtype} do not lie where C puts them", "make the dtype with align=True")
    return record


def _vector(element: np.dtype[Any], lanes: int) -> np.dtype[Any]:
    """Equal to the dtype that PyOpenCL has for it."""
    names = [f"s{lane}" for lane in range(lanes)] + (["padding0"] if lanes == 3 else [])
    titles = [("xyzw"[lane] if lane < 4 else None) for lane in range(lanes)] + ([None] if lanes == 3 else [])
    description: Any = {"names": names, "formats": [element] * len(names), "titles": titles}
    dtype: np.dtype[Any] = np.dtype(description)
    return dtype


def _bfloat16() -> np.dtype[Any]:
    try:
        __import__("ml_dtypes")  # which teaches NumPy the name
        return np.dtype("bfloat16")
    except ImportError:
        _core.refuse("NumPy has no bfloat16 of its own", "install ml_dtypes, or pass PyTorch tensors")
