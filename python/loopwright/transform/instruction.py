"""Transformations of statements."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from loopwright._handle import Handle
from loopwright._paths import from_top
from loopwright.kernel import LoopKernel
from loopwright.kernel.instruction import InstructionBase
from loopwright.match import parse_match
from loopwright.translation_unit import for_each_kernel, kernels_of


def find_instructions(program: Handle, insn_match: Any) -> list[InstructionBase]:
    """The statements that match, of a kernel or of all the kernels of a program."""
    match = parse_match(insn_match)
    return [each for kernel in kernels_of(program) for each in kernel.instructions if match(kernel, each)]


@for_each_kernel
def map_instructions(
    kernel: LoopKernel, insn_match: Any, f: Callable[[InstructionBase], InstructionBase]
) -> LoopKernel:
    """Puts `f(statement)` in the place of each statement that matches."""
    match = parse_match(insn_match)
    return kernel.copy(instructions=[f(each) if match(kernel, each) else each for each in kernel.instructions])


def uniquify_instruction_ids(kernel: Handle) -> Handle:
    """Changes nothing: a statement gets its id as it joins a kernel."""
    return kernel


def __getattr__(name: str) -> Any:
    return from_top(__name__, name)
