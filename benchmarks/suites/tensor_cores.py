"""examples/matmul_half.lpy, float16 into float32, against cuBLAS and a plain Triton kernel."""

from __future__ import annotations

import importlib
import importlib.util
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import ROOT, Bench, BenchmarkError, Row, Skip, median_seconds

from suites.matmul import event_seconds

KERNEL = ROOT / "examples/matmul_half.lpy"
# n, m and l. No tile divides the last two; in the very last, no row is aligned either.
SIZES = [(4096, 4096, 4096), (8192, 8192, 8192), (4088, 4072, 4104), (4093, 4099, 4091)]

Multiply = Callable[[Any, Any, Any], object]


def peers_of(torch: Any) -> dict[str, Multiply]:
    return {
        "cuBLAS (PyTorch)": lambda a, b, c: torch.mm(a, b, out_dtype=torch.float32, out=c),
        "Triton": importlib.import_module("suites._triton_matmul").multiply,
    }


def require_close(got: Any, wanted: Any, who: str) -> None:
    if got.shape != wanted.shape or not (got - wanted).abs().max() <= 1e-4 * wanted.abs().max():
        raise BenchmarkError(f"{who} gives a wrong product of shape {tuple(wanted.shape)}")


def compare(bench: Bench, torch: Any, device: dict[str, Any], case: str, sizes: tuple[int, int, int]) -> Iterator[Row]:
    rows_of_c, columns_of_c, terms = sizes
    torch.manual_seed(0)
    a = torch.empty(rows_of_c, terms, dtype=torch.float16, device="cuda").uniform_(-1, 1)
    b = torch.empty(terms, columns_of_c, dtype=torch.float16, device="cuda").uniform_(-1, 1)
    wanted = a.double() @ b.double()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "a.npy", a.cpu().numpy())
        np.save(folder / "b.npy", b.cpu().numpy())
        words = [KERNEL, "--device", device["id"], f"a={folder}/a.npy", f"b={folder}/b.npy"]
        bench.call("run", *words, "--save", folder)
        require_close(torch.from_numpy(np.load(folder / "c.npy")).cuda(), wanted, "Loopwright")
        ours = bench.seconds(*words)
    trillions = 2e-12 * rows_of_c * columns_of_c * terms
    new_event = partial(torch.cuda.Event, enable_timing=True)
    for peer, multiply in peers_of(torch).items():
        c = torch.zeros(rows_of_c, columns_of_c, device="cuda")
        call = partial(multiply, a, b, c)
        theirs = median_seconds(partial(event_seconds, new_event, torch.cuda.Event.elapsed_time, call))
        require_close(c, wanted, peer)
        yield Row(case, device["name"], "TFLOP/s", trillions / ours, peer, trillions / theirs)


def missing(device: dict[str, Any] | None) -> str | None:
    if device is None:
        return "there is no cuda GPU"
    if not all(importlib.util.find_spec(module) for module in ("torch", "triton")):
        return "the peers need PyTorch and Triton"
    if importlib.import_module("torch").cuda.get_device_capability() != (9, 0):
        return "the schedule needs a Hopper GPU"
    return None


def rows(bench: Bench) -> Iterator[Row | Skip]:
    if "cuda" not in bench.targets:
        return
    device = next((each for each in bench.devices() if each["target"] == "cuda" and each["gpu"]), None)
    reason = missing(device)
    for sizes in SIZES:
        case = f"cuda matmul_half {' x '.join(map(str, sizes))}"
        if not bench.wants(case):
            continue
        if reason:
            yield Skip(case, reason)
        elif device:
            yield from compare(bench, importlib.import_module("torch"), device, case, sizes)
