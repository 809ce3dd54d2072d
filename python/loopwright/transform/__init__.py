"""The transformations under the paths that loopy has for them. Each of these modules has all of the catalog."""

from __future__ import annotations

import sys
from functools import partial
from types import ModuleType

from loopwright import _catalog

_CATALOG_ONLY = (
    "add_barrier arithmetic batch buffer concatenate data diff fusion iname loop_fusion pack_and_unpack_args padding "
    "parameter precompute privatize realize_reduction save subst"
)


def _module(name: str) -> ModuleType:
    module = sys.modules[name] = ModuleType(name, "Gives any transformation of the catalog.")
    vars(module)["__getattr__"] = partial(_catalog.function_named, module=name)
    return module


globals().update({name: _module(f"{__name__}.{name}") for name in _CATALOG_ONLY.split()})
