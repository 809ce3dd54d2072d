import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]

# What decides the compiler's and the linker's command lines.
SHARED_SETTINGS = (
    r"CMAKE_(?:CXX_COMPILER|BUILD_TYPE|CXX_FLAGS|EXE_LINKER_FLAGS|MODULE_LINKER_FLAGS)|LOOPWRIGHT_(?:WERROR|PRECOMPILE)"
)


def run_command(*command, **options):
    """Returns what the command printed, and fails the test if it fails."""
    words = [str(word) for word in command]
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=900, **options)
    assert done.returncode == 0, f"{' '.join(words)}\n{done.stdout[-6000:]}"
    return done.stdout


@pytest.fixture(scope="session")
def run():
    return run_command


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build():
    return Path(os.environ.get("LOOPWRIGHT_BUILD", ROOT / "build"))


@pytest.fixture(scope="session")
def settings(build):
    """The main build's CMake cache."""
    return dict(re.findall(r"(?m)^(\w+):(?!INTERNAL)\w+=(.*)$", (build / "CMakeCache.txt").read_text()))


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.fixture(scope="session")
def prefix(build, tmp_path_factory):
    """An installation, which has been moved since."""
    folder = tmp_path_factory.mktemp("prefix")
    run_command("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture
def check_command(build):
    """Gives an installed `loopwright` its main jobs."""

    def check(command):
        assert '"ok":true' in run_command(command, "check", ROOT / "examples/project/matvec.lpy", "--json")
        if (build / "bin/loopwright-import-c").exists():
            Path("twice.c").write_text("void twice(int n, float *a) { for (int i = 0; i < n; i++) a[i] *= 2; }")
            assert "kernel twice" in run_command(command, "import", "twice.c")

    return check


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository of the checkout's files as they are now, committed or not."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    folder = tmp_path_factory.mktemp("repository")
    for name in run_command("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split(
        "\0"
    ):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    if (ROOT / ".venv").exists():
        (folder / ".venv").symlink_to(ROOT / ".venv")
    git = ["git", "-C", folder, "-c", "user.name=tests", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    run_command(*git, "init", "--initial-branch=main")
    run_command(*git, "add", "--all")
    run_command(*git, "commit", "--no-verify", "--message=A copy")
    return folder


@pytest.fixture
def cached(build, settings, tmp_path, monkeypatch):
    """A script for `cmake -C`, with which a copy of the checkout takes its objects from the main build's ccache."""
    launcher = settings.get("CMAKE_CXX_COMPILER_LAUNCHER")
    if not launcher or build.resolve().parent != ROOT:
        pytest.skip("this would compile the library again; it is quick after a first build by tools/test")
    chosen = {name: value for name, value in settings.items() if re.fullmatch(SHARED_SETTINGS, name)}
    chosen["CMAKE_CXX_COMPILER_LAUNCHER"] = f"{HERE / 'launcher'};{launcher}"
    script = tmp_path / "settings.cmake"
    lines = [f'set({name} [[{value}]] CACHE STRING "")\n' for name, value in chosen.items()]
    script.write_text("".join(lines))
    monkeypatch.setenv("CHECKOUT", str(ROOT))
    monkeypatch.setenv("MISSES", str(tmp_path / "misses"))
    monkeypatch.setenv("PATH", str(HERE), prepend=os.pathsep)
    return script
