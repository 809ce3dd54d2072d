"""Questions about the order of a kernel's statements."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from loopwright import _core
from loopwright._handle import Handle, core_of
from loopwright._paths import from_top


def get_global_barrier_order(kernel: Handle) -> tuple[str, ...]:
    """The ids of the global barriers, which the dependencies must put in one order."""
    return tuple(_core.global_barrier_order(core_of(kernel)))


def find_most_recent_global_barrier(kernel: Handle, insn_id: str) -> str | None:
    """The last global barrier that the statement waits for."""
    return _core.last_global_barrier_before(core_of(kernel), insn_id)


def get_subkernels(kernel: Handle) -> tuple[str, ...]:
    """The names of the launches that global barriers cut the kernel into. Its inputs' types must be known."""
    from loopwright.codegen import generate_code_v2

    return tuple(program.name for program in generate_code_v2(kernel).device_programs)


def has_schedulable_iname_nesting(kernel: Handle) -> bool:
    """Always true: a loop is entered more than once where its statements need that."""
    core_of(kernel)
    return True


def get_iname_duplication_options(kernel: Handle) -> Iterator[Any]:
    """Always empty, since every nesting can be scheduled."""
    core_of(kernel)
    return iter(())


def __getattr__(name: str) -> Any:
    return from_top(__name__, name)
