"""Fortran sources, whose transformation blocks are Python here."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from loopwright import _catalog, _core

c_preprocess = _catalog.functions["c_preprocess"]
parse_fortran = _catalog.functions["parse_fortran"]


def parse_transformed_fortran(
    source: str,
    free_form: bool = True,
    strict: bool = True,
    pre_transform_code: str | None = None,
    transform_code_context: Mapping[str, Any] | None = None,
    filename: str | os.PathLike[str] = "<floopy code>",
) -> Any:
    """Runs the comments between `!$loopy begin` and `!$loopy end` as Python, and gives what they leave in `RESULT`.

    They find `lp`, `np`, the rest of the source in `SOURCE`, and `FILENAME`, whose folder is searched for modules.

    :arg free_form: has no effect, nor has `strict`: the block passes its own to `parse_fortran`
    :arg pre_transform_code: Python that runs first
    :arg transform_code_context: variables for both
    """
    filename = os.fspath(filename)
    fortran, script = _core.split_fortran(source, filename)
    modules = {"lp": import_module("loopwright"), "np": import_module("numpy")}
    variables = {**(transform_code_context or {}), **modules, "SOURCE": fortran, "FILENAME": filename}
    folder = os.path.dirname(os.path.abspath(filename))
    sys.path.append(folder)
    try:
        exec(compile(pre_transform_code or "", "<pre-transform code>", "exec"), variables)
        exec(compile(_dedented(script), filename, "exec"), variables)
    finally:
        if folder in sys.path:
            del sys.path[len(sys.path) - 1 - sys.path[::-1].index(folder)]
    if "RESULT" not in variables:
        _core.refuse(f"no '!$loopy begin' block of {filename} leaves a RESULT", "end one with a line RESULT = ...")
    return variables["RESULT"]


def _dedented(script: str) -> str:
    """Without the margin of its first statement. Comments may start further left."""
    lines = script.split("\n")
    first = next((line for line in lines if line.strip() and not line.lstrip().startswith("#")), "")
    margin = first[: len(first) - len(first.lstrip())]
    return "\n".join(line.removeprefix(margin) for line in lines)
