"""Steps on loops. The others of this path stand at the top of the package."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

from loopwright import _catalog
from loopwright._handle import Handle
from loopwright._paths import from_top
from loopwright.translation_unit import make_program


def get_used_inames(kernel: Handle) -> frozenset[str]:
    """Those that a statement, a reduction or a sub-array runs in."""
    own = make_program(_catalog.call("expand_subst", kernel)).default_entrypoint
    inner = (each.reduction_inames() | each.sub_array_ref_inames() for each in own.instructions)
    return own.all_referenced_inames().union(*inner)


def remove_any_newly_unused_inames(transformation_func: Callable[..., Any]) -> Callable[..., Any]:
    """Makes a transformation drop the inames that it leaves unused, unless given `remove_newly_unused_inames=False`."""

    @wraps(transformation_func)
    def tidy(kernel: Handle, *args: Any, remove_newly_unused_inames: bool = True, **kwargs: Any) -> Any:
        result = transformation_func(kernel, *args, **kwargs)
        left = make_program(result).default_entrypoint.all_inames()
        unused = (get_used_inames(kernel) & left) - get_used_inames(result)
        return (
            _catalog.call("remove_unused_inames", result, unused) if remove_newly_unused_inames and unused else result
        )

    return tidy


def __getattr__(name: str) -> Any:
    return from_top(__name__, name)
