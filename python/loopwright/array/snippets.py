"""Kernels from a line or two of C, with PyOpenCL's parameters but for the context: they run where their arrays are."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from loopwright._core import Array, DType
from loopwright._dtypes import from_numpy
from loopwright.array._arguments import array_of, core


def _with_types(arguments: str, preamble: str, types: Mapping[str, Any]) -> tuple[str, str, list[DType]]:
    """NumPy's structs have no names of their own, so each that the user gives stands for the library's."""
    dtypes = {name: from_numpy(dtype) for name, dtype in types.items()}
    arguments = re.sub(r"\w+", lambda word: dtypes[word[0]].name if word[0] in dtypes else word[0], arguments)
    definitions = "".join(f"typedef {dtype.name} {name};\n" for name, dtype in dtypes.items())
    return arguments, definitions + preamble, list(dtypes.values())


class ElementwiseKernel:
    """`ElementwiseKernel("float a, float *x, float *y", "y[i] += a*x[i]")`. `types` gives struct dtypes their names."""

    def __init__(
        self,
        arguments: str,
        operation: str,
        name: str = "",
        *,
        preamble: str = "",
        types: Mapping[str, Any] | None = None,
    ) -> None:
        arguments, preamble, dtypes = _with_types(arguments, preamble, types or {})
        self._core = core.ElementwiseKernel(arguments, operation, name, preamble, dtypes)

    def __call__(self, *arguments: Any) -> None:
        self._core(arguments)


class ReductionKernel:
    """`ReductionKernel(np.float32, "0", "a + b", "x[i]*y[i]", "float *x, float *y")`."""

    def __init__(
        self,
        dtype_out: Any,
        neutral: str,
        reduce_expr: str,
        map_expr: str,
        arguments: str,
        name: str = "",
        *,
        preamble: str = "",
        types: Mapping[str, Any] | None = None,
    ) -> None:
        arguments, preamble, dtypes = _with_types(arguments, preamble, types or {})
        self._core = core.ReductionKernel(
            from_numpy(dtype_out), neutral, reduce_expr, map_expr, arguments, name, preamble, dtypes
        )

    def __call__(self, *arguments: Any) -> Array:
        """An array with no axes, which stays on the device."""
        return array_of(self._core(arguments))
