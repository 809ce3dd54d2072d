"""Arguments, temporaries and the tags of inames."""

from __future__ import annotations

from enum import IntEnum
from typing import Any, ClassVar

from loopwright import _core
from loopwright._record import Record
from loopwright.types import to_loopy_type


class AddressSpace(IntEnum):
    """A temporary has a copy for each work-item, a copy for each group, or one for all."""

    PRIVATE = 0
    LOCAL = 1
    GLOBAL = 2

    def _simplified(self) -> _core.Object:
        return _core.Object.constant(f"AddressSpace.{self.name}")


class _Variable(Record):
    @property
    def dtype(self) -> Any:
        return to_loopy_type(self._argument("dtype"), allow_auto=True, allow_none=True)


class KernelArgument(_Variable):
    """Any argument of a kernel."""


class ArrayArg(KernelArgument, function="ArrayArg"):
    pass


class ConstantArg(KernelArgument, function="ConstantArg"):
    pass


class ImageArg(KernelArgument, function="ImageArg"):
    pass


class ValueArg(KernelArgument, function="ValueArg"):
    pass


class TemporaryVariable(_Variable, function="TemporaryVariable"):
    pass


GlobalArg = ArrayArg


class InameImplementationTag:
    """How a loop runs. An instance stands for its text, such as "l.0", and a class for all tags of its kind."""

    _text: ClassVar[str]
    _constant: ClassVar[_core.Object] = _core.Object.constant("InameImplementationTag")

    def __init_subclass__(cls) -> None:
        cls._constant = _core.Object.constant(cls.__name__)

    def _simplified(self) -> str:
        return str(self)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}>"

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))


class UniqueInameTag(InameImplementationTag):
    pass


class ConcurrentTag(InameImplementationTag):
    pass


class HardwareConcurrentTag(ConcurrentTag):
    pass


class AxisTag(UniqueInameTag):
    def __init__(self, axis: int) -> None:
        self.axis = axis

    def __str__(self) -> str:
        return f"{self._text}.{self.axis}"


class GroupInameTag(HardwareConcurrentTag, AxisTag):
    _text = "g"


class LocalInameTagBase(HardwareConcurrentTag):
    pass


class LocalInameTag(LocalInameTagBase, AxisTag):
    _text = "l"


class AutoLocalInameTagBase(LocalInameTagBase):
    pass


class AutoFitLocalInameTag(AutoLocalInameTagBase):
    _text = "l.auto"


class IlpBaseTag(ConcurrentTag):
    pass


class UnrolledIlpTag(IlpBaseTag):
    _text = "ilp.unr"


class LoopedIlpTag(IlpBaseTag):
    _text = "ilp.seq"


class VectorizeTag(UniqueInameTag, HardwareConcurrentTag):
    _text = "vec"


class UnrollTag(InameImplementationTag):
    _text = "unr"


class UnrollHintTag(InameImplementationTag):
    def __init__(self, value: int | None = None) -> None:
        self.value = value

    def __str__(self) -> str:
        return "unr_hint" if self.value is None else f"unr_hint.{self.value}"


class ForceSequentialTag(InameImplementationTag):
    _text = "for"


class InOrderSequentialSequentialTag(InameImplementationTag):
    _text = "ord"
