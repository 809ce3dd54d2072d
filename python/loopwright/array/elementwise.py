"""NumPy's elementwise functions. A chain of them runs as one kernel, when its result is first needed."""

from __future__ import annotations

from typing import Any

from loopwright._core import Array
from loopwright.array._arguments import array_of, core


class Function:
    """Takes arrays and numbers, and perhaps an array `out`, which they may overlap."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, *operands: Any, out: Array | None = None) -> Array:
        if out is None:
            return array_of(core.elementwise(self.__name__, operands))
        core.elementwise_into(array_of(out), self.__name__, operands)
        return out

    def __repr__(self) -> str:
        return f"<elementwise function {self.__name__!r}>"


FUNCTIONS = {name: Function(name) for name in core.elementwise_functions()}
# Their other names, in NumPy and in PyOpenCL.
_ALIASES = {"abs": "absolute", "conj": "conjugate", "mod": "remainder", "pow": "power", "true_divide": "divide"}
_ALIASES |= {"a" + name.removeprefix("arc"): name for name in FUNCTIONS if name.startswith("arc")}
FUNCTIONS |= {alias: FUNCTIONS[name] for alias, name in _ALIASES.items()}


def clip(a: Array, min: Any = None, max: Any = None) -> Array:
    raised = +array_of(a) if min is None else FUNCTIONS["maximum"](a, min)
    return raised if max is None else FUNCTIONS["minimum"](raised, max)


def evaluate(a: Array) -> Array:
    """Queues the chain that gives `a` now, and does not wait for it."""
    core.evaluate(array_of(a))
    return a
