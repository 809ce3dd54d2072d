"""Every example against its peer: the table of docs/performance.md."""

from __future__ import annotations

from collections.abc import Iterator

from harness import Bench, Row, Skip

from suites import matmul, streaming, tensor_cores


def rows(bench: Bench) -> Iterator[Row | Skip]:
    for suite in (matmul, tensor_cores, streaming):
        yield from suite.rows(bench)
    if "opencl" in bench.targets and bench.wants("opencl apps"):
        yield Skip("opencl apps", "no suite times the conformance applications against loopy")
