"""A kernel's source."""

from __future__ import annotations

from loopwright import _core
from loopwright._handle import Handle


class CodeGenerationResult:
    def __init__(self, code: _core.GeneratedCode) -> None:
        self._code = code

    def device_code(self) -> str:
        return self._code.device_code


def generate_code_v2(t_unit: Handle) -> CodeGenerationResult:
    """Checks the kernel and its schedule, and writes its source for its target. Its inputs' types must be known."""
    return CodeGenerationResult(_core.generate_code(t_unit._core, t_unit.target._name))
