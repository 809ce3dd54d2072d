"""Python's loopy as a peer, with its caches off."""

from __future__ import annotations

import functools
import importlib
import multiprocessing
import os
import sys
import threading
import time
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

WARM_UP = 'lp_knl = lp.split_iname(lp.make_kernel("{[w]: 0<=w<9}", "warm[w] = w"), "w", 2)'


class PeerError(Exception):
    """loopy is missing, or cannot do this case."""


def run_script(lp: Any, text: str, target: Any) -> Any:
    lp.set_default_target(target)
    scope: dict[str, Any] = {"lp": lp, "np": np, "LOOPY_USE_LANGUAGE_VERSION_2018_2": (2018, 2)}
    exec(text, scope)
    return scope["lp_knl"]


def generate(lp: Any, text: str, target: Any) -> None:
    lp.generate_code_v2(run_script(lp, text, target)).device_code()


def failure(error: Exception) -> PeerError:
    return PeerError(f"loopy fails with {type(error).__name__}: {error}".splitlines()[0])


@functools.cache
def module() -> Any:
    """loopy, with the modules that it imports at its first use already loaded."""
    os.environ["LOOPY_NO_CACHE"] = "1"
    warnings.simplefilter("ignore")
    try:
        lp = importlib.import_module("loopy")
    except ImportError as error:
        raise PeerError("it needs loopy: pip install loopy==2025.2 islpy==2025.2.5 pyopencl") from error
    generate(lp, WARM_UP, lp.OpenCLTarget)
    return lp


def time_in_child(text: str, target: str) -> float:
    lp = module()
    # loopy recurses as deep as an expression is.
    sys.setrecursionlimit(1_000_000)
    threading.stack_size(1 << 29)
    start = time.process_time()
    try:
        ThreadPoolExecutor().submit(generate, lp, text, getattr(lp, target)).result()
    except Exception as error:
        raise failure(error) from None
    return time.process_time() - start


def compile_seconds(script: Path) -> float:
    """The processor time from a script's text to OpenCL source, in a process that has not seen the script before."""
    module()

    def seconds_for(target: str) -> float:
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
            return child.submit(time_in_child, script.read_text(encoding="utf-8-sig"), target).result()

    try:
        return seconds_for("OpenCLTarget")
    except PeerError:
        return seconds_for("PyOpenCLTarget")  # it has complex numbers and global barriers too
