"""Every example against its peer: the table of docs/performance.md."""

from __future__ import annotations

from collections.abc import Iterator

from harness import Bench, Row, Skip

from suites import apps, matmul, streaming, tensor_cores


def rows(bench: Bench) -> Iterator[Row | Skip]:
    for suite in (matmul, tensor_cores, streaming, apps):
        yield from suite.rows(bench)
