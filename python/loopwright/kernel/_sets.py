"""The library's sets as islpy's."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from loopwright._convert import optional_module


# A program that adds to a kernel step by step asks for the same sets again and again.
@lru_cache(maxsize=1 << 14)
def set_of(text: str) -> Any:
    """A `BasicSet` where that can hold it, else a `Set`, and without islpy the text."""
    isl = optional_module("islpy")
    if isl is None:
        return text
    whole = isl.Set(text)
    pieces = whole.get_basic_sets()
    return pieces[0] if len(pieces) == 1 else whole
