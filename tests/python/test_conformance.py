"""Every `.loopy` conformance case, run as the Python that it is."""

import importlib.machinery
import re
import sys
import types
from pathlib import Path

import numpy as np
import pytest

import loopwright as lp

FOLDER = Path(__file__).resolve().parents[1] / "conformance"

runner = sys.modules["conformance_runner"] = types.ModuleType("conformance_runner")
runner.__file__ = str(FOLDER / "run")
importlib.machinery.SourceFileLoader(runner.__name__, runner.__file__).exec_module(runner)


def kernel_of(path):
    scope = {"lp": lp, "np": np}
    text = re.sub(r"(?m)^(import|from) loopy\b", r"\1 loopwright", path.read_text(encoding="utf-8-sig"))
    exec(compile(text, str(path), "exec"), scope)
    return scope.get("lp_knl") or scope["knl"]


def run(path, trial, device):
    inputs = {name: value.copy("K") if isinstance(value, np.ndarray) else value for name, value in trial.inputs.items()}
    return lp.set_options(kernel_of(path), return_dict=True)(device, **inputs)[1]


@pytest.mark.filterwarnings("ignore::loopwright.LoopyWarning")
@pytest.mark.parametrize("path", sorted(FOLDER.rglob("*.loopy")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_case(path, request):
    case = runner.load(path, seed=0)
    device = "c" if case.targets is None or "c" in case.targets else request.getfixturevalue("queue")
    for trial in case.trials:
        try:
            outputs = run(path, trial, device)
        except lp.LoopyError as refusal:
            if trial.refusal_names is None:
                raise
            assert not runner.names_missing_from(str(refusal), trial.refusal_names, path)
        else:
            assert trial.outputs, "it ran, but must be refused"
            for name, expected in trial.outputs.items():
                assert runner.mismatch(name, outputs[name], expected, trial.rtol) is None
