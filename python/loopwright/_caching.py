"""loopy's switches for its caches. Here they concern only `memoize_on_disk`: no transformation needs a cache."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any

from loopwright import _core
from loopwright._convert import optional_module

CACHING_ENABLED = True


def set_caching_enabled(flag: bool) -> None:
    """Turns `memoize_on_disk` on or off."""
    vars(sys.modules["loopwright"])["CACHING_ENABLED"] = bool(flag)


@contextmanager
def CacheMode(new_flag: bool) -> Iterator[None]:
    """`set_caching_enabled` for the length of a `with` block."""
    previous = sys.modules["loopwright"].CACHING_ENABLED
    set_caching_enabled(new_flag)
    try:
        yield
    finally:
        set_caching_enabled(previous)


def clear_in_mem_caches() -> None:
    """Does nothing: what a kernel has built lives only as long as the kernel."""


def persistent_dict() -> Any:
    module = optional_module("pytools.persistent_dict")
    if module is None:
        _core.refuse("persistent keys and memoize_on_disk need pytools", "pip install pytools")
    return module


def memoize_on_disk(func: Callable[..., Any], key_builder_t: Any = None) -> Callable[..., Any]:
    """Keeps the function's results between processes, by its name and its arguments."""

    @cache
    def results() -> Any:
        folder = os.environ.get("LOOPWRIGHT_CACHE_DIR")
        return persistent_dict().WriteOncePersistentDict(
            f"loopwright-{_core.version}-memoized",
            key_builder=(key_builder_t or persistent_dict().KeyBuilder)(),
            container_dir=folder and os.path.join(folder, "memoized"),
            safe_sync=False,
        )

    @wraps(func)
    def memoized(*args: Any, **kwargs: Any) -> Any:
        if not sys.modules["loopwright"].CACHING_ENABLED:
            return func(*args, **kwargs)
        key = (func.__module__, func.__qualname__, args, tuple(sorted(kwargs.items())))
        try:
            return results()[key]
        except KeyError:
            result = func(*args, **kwargs)
        results().store_if_not_present(key, result)
        return result

    return memoized
