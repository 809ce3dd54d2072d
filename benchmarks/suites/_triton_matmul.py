"""A plain Triton matrix product: tiles of 128 x 256 x 64, 8 warps, 3 stages, and groups in bands of 8."""

from typing import Any

import triton
import triton.language as tl

ROWS, COLUMNS, DEPTH, BAND = 128, 256, 64, 8


@triton.jit  # type: ignore[untyped-decorator]
def _tile(  # type: ignore[no-untyped-def]  # Triton reads annotations as its own
    a, b, c, n, m, terms, rows: tl.constexpr, columns: tl.constexpr, depth: tl.constexpr, band: tl.constexpr
):
    in_band = band * tl.cdiv(m, columns)
    top = tl.program_id(0) // in_band * band
    height = tl.minimum(tl.cdiv(n, rows) - top, band)
    place = tl.program_id(0) % in_band
    i = ((top + place % height) * rows + tl.arange(0, rows))[:, None]
    j = (place // height * columns + tl.arange(0, columns))[None, :]
    k = tl.arange(0, depth)
    left, right = a + i * terms + k[None, :], b + k[:, None] * m + j
    sums = tl.zeros((rows, columns), tl.float32)
    for first in range(0, terms, depth):
        x = tl.load(left, (i < n) & (k[None, :] < terms - first), 0.0)
        y = tl.load(right, (k[:, None] < terms - first) & (j < m), 0.0)
        sums = tl.dot(x, y, sums)
        left += depth
        right += depth * m
    tl.store(c + i * m + j, sums, (i < n) & (j < m))


def multiply(a: Any, b: Any, c: Any) -> Any:
    (n, terms), m = a.shape, b.shape[1]
    grid = (triton.cdiv(n, ROWS) * triton.cdiv(m, COLUMNS),)
    _tile[grid](a, b, c, n, m, terms, ROWS, COLUMNS, DEPTH, BAND, num_warps=8, num_stages=3)
    return c
