"""A whole program, which is what `make_kernel` gives."""

from __future__ import annotations

from loopwright._handle import Handle
from loopwright.kernel import LoopKernel


class TranslationUnit(Handle):
    """A kernel with the functions that it calls. It is immutable: each transformation gives a new one."""

    @property
    def default_entrypoint(self) -> LoopKernel:
        return LoopKernel(self._core, self._extras)
