"""The Python package, as pip installs it."""

import os
import sys
from pathlib import Path

import pytest

JOB = """
import sys
import numpy as np
import loopwright as lp

_, (y,) = lp.load(sys.argv[1])(a=np.float32([[1, 2, 3], [4, 5, 6]]), x=np.float32([1, 10, 100]))
print(y.tolist(), lp.__file__)
"""


@pytest.fixture
def pip(build, cached, run, tmp_path, monkeypatch):
    pytest.importorskip("scikit_build_core")
    if not (build / "python/loopwright").exists():
        pytest.skip("the main build has no Python module")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("SKBUILD_BUILD_DIR", "build")
    monkeypatch.setenv("SKBUILD_CMAKE_ARGS", f"-C{cached}")
    # In isolation nanobind would have another path, which the cache does not know.
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]
    return lambda *words: run(sys.executable, "-m", "pip", *words, *options)


@pytest.fixture
def check_installation(root, check_command, run, tmp_path):
    def check():
        site, kernel = tmp_path / "site", root / "examples/project/matvec.lpy"
        printed = run(sys.executable, "-c", JOB, kernel, env={**os.environ, "PYTHONPATH": str(site)})
        assert printed == f"[321.0, 654.0] {site}/loopwright/__init__.py\n"
        assert (site / "loopwright/__init__.pyi").exists()
        check_command(site / "bin/loopwright")

    return check


def test_pip_installs_a_wheel(pip, repository, run, check_installation):
    run("git", "clone", repository, "copy")
    pip("wheel", "./copy", "--wheel-dir", "wheels")
    Path("copy").rename("gone")
    pip("install", "--target", "site", *Path("wheels").glob("*.whl"))
    check_installation()


def test_pip_installs_from_git(pip, repository, check_installation):
    pip("install", "--target", "site", f"git+{repository.as_uri()}")
    check_installation()
