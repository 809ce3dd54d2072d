"""Runs the manual's code blocks, each page's in order and in a folder of its own."""

import functools
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from blocks import MARKS, ROOT, all_blocks, cpp_blocks_of

BUILD = Path(os.environ.get("LOOPWRIGHT_BUILD", ROOT / "build"))
BLOCKS = all_blocks()


def run(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=600)


def succeed(*command):
    done = run(*command)
    assert done.returncode == 0, done.stdout


def lines_of(text):
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


@functools.cache
def is_here(need):
    if need in ("cuda", "opencl"):
        return re.search(f"(?m)^{need}:", run("loopwright", "devices").stdout) is not None
    if need == "clang":
        return (BUILD / "bin/loopwright-import-c").exists()
    return bool(shutil.which(need) or importlib.util.find_spec(need))


class Page:
    """What the blocks of one page share."""

    def __init__(self, folder):
        self.folder = folder
        self.scope = {"__name__": "__main__"}
        self.steps = defaultdict(str)
        shutil.copytree(ROOT / "examples", folder / "examples")
        (folder / "build").mkdir()
        (folder / "build/bin").symlink_to(BUILD / "bin")

    def run_text(self, block):
        assert not block.text.startswith("$ "), "a command and its output are a `console` block"

    def run_sh(self, block):
        succeed("bash", "-euo", "pipefail", "-c", block.text)

    def run_console(self, block):
        sessions = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.text)
        assert sessions, "no line starts with `$ `"
        for command, shown in sessions:
            done = run("bash", "-o", "pipefail", "-c", command)
            assert (done.returncode != 0) == ("error:" in shown), done.stdout
            printed = iter(lines_of(done.stdout))
            for line in lines_of(shown):
                pattern = ".*".join(map(re.escape, line.split("...")))
                is_printed = line == "..." or any(re.fullmatch(pattern, candidate) for candidate in printed)
                assert is_printed, f"`{command}` does not print\n{line}\nbut\n{done.stdout}"

    def run_python(self, block):
        pytest.importorskip("loopwright")
        exec(compile("\n" * block.line + block.text, ROOT / block.page, "exec"), self.scope)

    def run_cpp(self, block):
        number = cpp_blocks_of(ROOT / block.page).index(block) + 1
        succeed(BUILD / "bin/manual_cpp", block.page, str(number))

    def run_lpy(self, block):
        Path("block.lpy").write_text(block.text)
        if refusal := re.search(r"(?m)^# refused: (.*)", block.text):
            assert refusal[1] in run("loopwright", "show", "block.lpy").stdout
        else:
            succeed("loopwright", "check" if re.search(r"(?m)^sizes ", block.text) else "show", "block.lpy")

    def save(self, block, name):
        later = [other for other in BLOCKS if other.page == block.page and other.line > block.line]
        assert any(name in other.text or name in other.marks.values() for other in later), "no later block uses it"
        Path(name).write_text(block.text)

    def apply_steps(self, block, name):
        self.steps[name] += block.text
        Path("steps.lpy").write_text(f"{Path(name).read_text()}\nschedule of_the_page\n{self.steps[name]}end\n")
        succeed("loopwright", "show", "steps.lpy", "--schedule", "of_the_page", "--target", "cuda")


def check_excerpt(block, name):
    source = with_defaults = (ROOT / name).read_text()
    for param, value in re.findall(r"(?m)^param (\w+) = (\S+)", source):
        with_defaults = re.sub(rf"\b{param}\b", value, with_defaults)
    known = {"...", *lines_of(source), *lines_of(with_defaults)}
    assert [line for line in lines_of(block.text) if line not in known and not line.startswith("# ")] == []


@pytest.fixture(scope="session")
def page_named(tmp_path_factory):
    return functools.cache(lambda name: Page(tmp_path_factory.mktemp(Path(name).stem)))


@pytest.mark.parametrize("block", BLOCKS, ids=str)
def test_block(block, page_named, monkeypatch):
    page = page_named(block.page)
    monkeypatch.chdir(page.folder)
    monkeypatch.setenv(
        "PATH", os.pathsep.join([str(BUILD / "bin"), os.path.dirname(sys.executable)]), prepend=os.pathsep
    )
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"))
    monkeypatch.syspath_prepend(BUILD / "python")

    assert block.language, "the fence names no language"
    assert block.marks.keys() <= MARKS and all(block.marks.values()), "a mark is unknown, or has no value"
    if "skip" in block.marks:
        pytest.skip(f"{block}: {block.marks['skip']}")
    for need in filter(None, block.marks.get("needs", "").split(",")):
        if not is_here(need):
            pytest.skip(f"{block}: needs {need}")

    if "from" in block.marks:
        check_excerpt(block, block.marks["from"])
    elif "file" in block.marks:
        page.save(block, block.marks["file"])
    elif "steps" in block.marks:
        page.apply_steps(block, block.marks["steps"])
    else:
        assert hasattr(page, f"run_{block.language}"), "a block in this language needs a mark, such as file=NAME"
        getattr(page, f"run_{block.language}")(block)
