"""Projects that take Loopwright in through CMake."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def project(root):
    return Path(shutil.copytree(root / "examples/project", "my project")).resolve()


@pytest.fixture
def make(run):
    def configure_and_build(source, *options):
        run("cmake", "-S", source, "-B", "out", "-G", "Ninja", *options)
        return run("cmake", "--build", "out")

    return configure_and_build


def test_an_installed_package_serves_a_project(prefix, project, make, run):
    make(project, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert run("out/at_run_time", project / "matvec.lpy") == "321 654\n"
    assert run("out/ahead_of_time") == "321 654\n"
    assert not re.search("loopwright|libisl|libfmt|libstdc", run("ldd", "out/ahead_of_time"))

    kernel = project / "matvec.lpy"
    kernel.write_text(kernel.read_text().replace("= sum(", "= -sum("))
    run("cmake", "--build", "out")
    assert run("out/ahead_of_time") == "-321 -654\n"


def test_the_installed_command_works(prefix, check_command):
    check_command(prefix / "bin/loopwright")


def test_the_command_and_the_wheel_have_one_version(prefix, root, run):
    (version,) = re.findall(r'(?m)^version = "(.*)"', (root / "pyproject.toml").read_text())
    assert run(prefix / "bin/loopwright", "--version") == f"loopwright {version}\n"


def test_a_project_fetches_it_from_git(repository, cached, project, make, run, tmp_path, monkeypatch):
    # The cache knows the files only if the build folder lies in the source folder.
    source = tmp_path / "fetched"
    lists = project / "CMakeLists.txt"
    places = f'SOURCE_DIR "{source}" BINARY_DIR "{source}/build" PATCH_COMMAND mkdir -p build'
    lists.write_text(lists.read_text().replace("GIT_TAG main", f"GIT_TAG main {places}"))
    monkeypatch.setenv("COPY_BUILD", str(source / "build"))

    make(project, "-C", cached, f"-DLOOPWRIGHT_URL={repository.as_uri()}")
    assert run("out/at_run_time", project / "matvec.lpy") == "321 654\n"
    assert run("out/ahead_of_time") == "321 654\n"
    run("cmake", "--install", "out", "--prefix", "theirs")
    assert not Path("theirs").exists()


def write_files(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


HEAD = "cmake_minimum_required(VERSION 3.22)\nproject(user CXX)\nfind_package(loopwright REQUIRED)\n"


def test_kernels_become_a_library_or_join_a_target_of_another_directory(prefix, make, run):
    write_files(
        {
            "CMakeLists.txt": HEAD
            + """
                add_compile_options(-Wall -Wextra -Wpedantic -Werror)
                loopwright_add_kernels(kernels FILES "turn it.lpy" NATIVE OPTIONS -D TURNS=3 --dtype z=complex64)
                add_executable(main main.cpp)
                target_link_libraries(main kernels)
                add_subdirectory(more)
            """,
            "more/CMakeLists.txt": "loopwright_add_kernels(main FILES total.lpy)",
            "turn it.lpy": "param TURNS = 1\nkernel turn\n domain <[i]: 0<=i<n>\n z[i] = z[i]*TURNS*1jf\nend\n",
            # `new` is a keyword of C++, and the sum over groups needs a temporary.
            "more/total.lpy": """
                kernel total
                    domain <[i]: 0<=i<n>
                    arg new: complex64
                    out = sum(i, abs(new[i]))
                end
                schedule groups
                    split_iname("i", 2, outer_tag="g.0")
                end
            """,
            "main.cpp": r"""
                #include <cstdio>
                #include "total.h"
                #include "turn it.h"
                int main() {
                  lw_complex64 z[] = {{3, 4}, {0, 1}, {2, 0}};
                  float sum = 0;
                  if (turn(3, z) != 0 || total(z, 3, &sum) != 0) return 1;
                  std::printf("%g %g %g", z[0].real, z[0].imag, sum);
                }
            """,
        }
    )
    make(".", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert run("out/main") == "-12 9 24"


def failure_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode != 0
    return " ".join((done.stdout + done.stderr).split())


def test_a_schedule_that_is_refused_fails_the_build(prefix, run):
    race = (
        "kernel k\n domain <[i]: 0<=i<n>\n arg u: float32\n u[i+1] = u[i]\nend\nschedule s\n tag_inames('i:g.0')\nend"
    )
    write_files({"CMakeLists.txt": HEAD + "loopwright_add_kernels(kernels FILES race.lpy)", "race.lpy": race})
    run("cmake", "-S", ".", "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert re.search("race.lpy:7:2: error: .* race on 'u'", failure_of("cmake", "--build", "out"))


def hide(*packages):
    return [f"-DCMAKE_DISABLE_FIND_PACKAGE_{package}=ON" for package in packages]


def test_a_build_says_what_it_leaves_out(root, run):
    printed = run(
        "cmake", "-S", root, "-B", "out", "-G", "Ninja", *hide("Python", "Catch2"), "-DLOOPWRIGHT_LLVM_CONFIG="
    )
    assert "leaves out the Python module" in printed
    assert "leaves out the test suite" in printed
    assert "leaves out the import of C" in printed


def test_a_build_names_all_the_libraries_that_it_lacks(root):
    printed = failure_of("cmake", "-S", root, "-B", "out", "-G", "Ninja", *hide("fmt", "CLI11"))
    assert "apt-get install libfmt-dev libcli11-dev" in printed


def test_without_opencl_the_command_says_so_and_runs_on_c(prefix, check_command, run, tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    printed = run(prefix / "bin/loopwright", "devices")
    assert "there is no opencl device: " in printed
    assert "there is no cuda device: " in printed
    check_command(prefix / "bin/loopwright")
