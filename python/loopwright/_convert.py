"""Reduces an argument to the built-in types, which the extension module converts."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping, Sequence, Set, ValuesView
from functools import cache
from importlib import import_module
from typing import Any

from loopwright import _core
from loopwright._tags import name_of


@cache
def optional_module(name: str) -> Any:
    """None if it is not installed."""
    try:
        return import_module(name)
    except ImportError:
        return None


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
    if _is_from(value, "islpy"):
        return _simplify_set(value)
    if _is_from(value, "pytools.tag"):
        return name_of(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (Sequence, Set, ValuesView, Iterator)) and not isinstance(value, (bytes, bytearray)):
        return list(value)
    if isinstance(value, int):
        return int(value)
    return float(value) if isinstance(value, float) else value


def _is_from(value: Any, package: str) -> bool:
    """By the modules of its class and of that one's bases, so that we need not import the package."""
    return package in sys.modules and any(str(cls.__module__).startswith(package) for cls in type(value).__mro__)


def _simplify_set(value: Any) -> Any:
    """The domain language is isl's notation."""
    return str(value) if type(value).__name__ in ("BasicSet", "Set", "BasicMap", "Map") else value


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
