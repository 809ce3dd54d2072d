"""How an array's axes are laid out."""

from __future__ import annotations

from typing import Any

from loopwright import _core
from loopwright.typing import auto


class ArrayDimImplementationTag:
    """The layout of one axis. It stands for its text, as `tag_array_axes` takes it."""

    _text: str

    def _simplified(self) -> str:
        return self._text

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(self._text)

    def __repr__(self) -> str:
        return self._text


class FixedStrideArrayDimTag(ArrayDimImplementationTag):
    """`stride` counts elements, or is `auto` to come from the call."""

    def __init__(self, stride: Any, target_axis: int = 0, layout_nesting_level: int | None = None) -> None:
        self.stride = stride
        self.target_axis = target_axis
        self.layout_nesting_level = layout_nesting_level
        self._text = f"stride:{'auto' if stride is auto else _core.expression_text(stride)}"


class ComputedStrideArrayDimTag(ArrayDimImplementationTag):
    """The axes are packed, with level 0 varying fastest."""

    def __init__(self, layout_nesting_level: int, pad_to: int | None = None, target_axis: int = 0) -> None:
        self.layout_nesting_level = layout_nesting_level
        self.pad_to = pad_to
        self.target_axis = target_axis
        self._text = f"N{layout_nesting_level}" + (f"(pad={pad_to})" if pad_to else "")


class SeparateArrayArrayDimTag(ArrayDimImplementationTag):
    _text = "sep"


class VectorArrayDimTag(ArrayDimImplementationTag):
    _text = "vec"


def dim_tag_of(text: str, stride: Any) -> ArrayDimImplementationTag:
    """From the library's tag for an axis, and the stride that follows from it."""
    if text in ("sep", "vec"):
        return SeparateArrayArrayDimTag() if text == "sep" else VectorArrayDimTag()
    level = int(text[1:].partition("(")[0]) if text.startswith("N") else None
    tag = FixedStrideArrayDimTag(auto if stride is None else stride, layout_nesting_level=level)
    if level is not None:
        tag._text = text  # so that it stays packed under another shape
    return tag
