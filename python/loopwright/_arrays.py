"""Tells the array libraries apart, without importing any of them."""

from __future__ import annotations

import sys
from enum import IntEnum, auto
from typing import Any


class Kind(IntEnum):
    """As in foreign_arrays.hpp."""

    OTHER = 0
    NUMBER = auto()
    NUMPY_SCALAR = auto()
    NUMPY = auto()
    OURS = auto()
    PYOPENCL = auto()
    DLPACK = auto()


_CLASSES = {
    Kind.NUMPY_SCALAR: ("numpy", "generic"),
    Kind.NUMPY: ("numpy", "ndarray"),
    Kind.PYOPENCL: ("pyopencl.array", "Array"),
}


def kind_of(cls: type) -> int:
    for kind, (module, name) in _CLASSES.items():
        if module in sys.modules and issubclass(cls, getattr(sys.modules[module], name)):
            return int(kind)
    if issubclass(cls, (int, float, complex)):
        return int(Kind.NUMBER)
    return int(Kind.DLPACK if hasattr(cls, "__dlpack__") and hasattr(cls, "__dlpack_device__") else Kind.OTHER)


def _library_of(array: object) -> str:
    """The package of the array's class, or of the class that a user's subclass builds on."""
    packages = [cls.__module__.partition(".")[0].replace("jaxlib", "jax") for cls in type(array).__mro__]
    return next((package for package in packages if package in ("torch", "cupy", "jax")), packages[0])


def current_stream(array: object, ordinal: int) -> tuple[int, object]:
    """The CUDA stream on which the array's library now queues work for that GPU: its handle, and its owner."""
    library = _library_of(array)
    if library == "torch":
        stream = sys.modules["torch"].cuda.current_stream(ordinal)
        return stream.cuda_stream, stream
    if library == "cupy":
        stream = sys.modules["cupy"].cuda.get_current_stream(ordinal)
        return stream.ptr, stream
    return 0, None


def is_immutable(array: Any) -> bool:
    return _library_of(array) == "jax"


def like(model: Any, array: object) -> object:
    """One of our arrays as one of the model's library, over the same memory. It stays ours if that takes none."""
    has_namespace = hasattr(model, "__array_namespace__")
    library = model.__array_namespace__() if has_namespace else sys.modules.get(_library_of(model))
    return getattr(library, "from_dlpack", lambda same: same)(array)
