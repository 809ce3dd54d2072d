"""The submodules from which loopy's users import names that stand at the top of this package."""

from __future__ import annotations

import sys
from functools import partial
from types import ModuleType
from typing import Any

_NAMES = {
    "": "preprocess schedule type_inference",
    ".kernel": "creation",
    ".target": "c cuda opencl pyopencl",
    ".transform": "add_barrier arithmetic batch buffer concatenate data diff fusion loop_fusion "
    "pack_and_unpack_args padding parameter precompute privatize realize_reduction save subst",
}
PATHS = [f"loopwright{package}.{name}" for package, names in _NAMES.items() for name in names.split()]


def from_top(module: str, name: str) -> Any:
    """The `__getattr__` of such a module."""
    if name.startswith("_") or not hasattr(sys.modules["loopwright"], name):
        raise AttributeError(f"module '{module}' has no attribute '{name}'")
    return getattr(sys.modules["loopwright"], name)


def add_modules() -> None:
    for path in PATHS:
        package, _, name = path.rpartition(".")
        module = sys.modules[path] = ModuleType(path, "Offers the names at the top of the package.")
        vars(module)["__getattr__"] = partial(from_top, path)
        setattr(sys.modules[package], name, module)
