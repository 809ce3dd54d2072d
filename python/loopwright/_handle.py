"""What a whole program and one kernel of it have in common."""

from __future__ import annotations

from typing import NamedTuple, TypeVar

from loopwright import _core
from loopwright.options import Options
from loopwright.target import PyOpenCLTarget, TargetBase

Self = TypeVar("Self", bound="Handle")


class Extras(NamedTuple):
    """What loopy keeps in a kernel and our compiler has no use for. Each transformation passes it on."""

    target: TargetBase = PyOpenCLTarget()
    options: Options = Options()


class Handle:
    """An immutable kernel of the library, with its extras."""

    def __init__(self, core: _core.Kernel, extras: Extras) -> None:
        self._core = core
        self._extras = extras

    def _derived(self: Self, core: _core.Kernel, **extras: object) -> Self:
        """Another kernel with the same extras, but for those given."""
        return type(self)(core, self._extras._replace(**extras))  # type: ignore[arg-type]

    def _simplified(self) -> _core.Kernel:
        return self._core

    @property
    def target(self) -> TargetBase:
        return self._extras.target

    def __str__(self) -> str:
        return str(self._core)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._core.name!r}>"
