"""Reduces an argument to the built-in types, which the extension module converts."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping, Sequence, Set, ValuesView
from typing import Any

from loopwright import _core


def simplify(value: Any) -> Any:
    """Something simpler that means the same, or else `value` itself.

    A class of this package says what it stands for in `_constant`, and an instance in `_simplified()`.
    """
    if isinstance(value, type):
        return _simplify_class(value)
    if hasattr(type(value), "_simplified"):
        return value._simplified()
    numpy = sys.modules.get("numpy")
    if numpy is not None and isinstance(value, (numpy.dtype, numpy.generic, numpy.ndarray)):
        return _simplify_numpy(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (Sequence, Set, ValuesView, Iterator)) and not isinstance(value, (bytes, bytearray)):
        return list(value)
    if isinstance(value, int):
        return int(value)
    return float(value) if isinstance(value, float) else value


def _simplify_class(cls: type) -> Any:
    if hasattr(cls, "_constant"):
        return cls._constant
    numpy = sys.modules.get("numpy")
    if cls in (bool, int, float, complex) or (numpy is not None and issubclass(cls, numpy.generic)):
        return _simplify_numpy(cls)
    return cls


def _simplify_numpy(value: Any) -> Any:
    import numpy as np

    from loopwright._dtypes import from_numpy

    if isinstance(value, (type, np.dtype)):
        return from_numpy(value)
    if value.dtype.kind in "OU":
        return value.tolist()
    array = np.asarray(value, dtype=value.dtype.newbyteorder("="))
    return _core.Object.array(from_numpy(array.dtype), array.shape, array.tobytes())
