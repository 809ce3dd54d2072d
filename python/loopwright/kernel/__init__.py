"""One kernel of a program."""

from __future__ import annotations

from loopwright._handle import Handle
from loopwright.options import Options


class LoopKernel(Handle):
    """One kernel of a `TranslationUnit`: its entry point, or a function that it calls."""

    @property
    def name(self) -> str:
        return self._core.name

    @property
    def options(self) -> Options:
        return self._extras.options
