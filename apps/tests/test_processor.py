"""A model checks the processor before it runs any code that needs more."""

import platform
import shutil
import sys
from pathlib import Path

import pytest

from apps.tests.support import COMMAND, with_environment
from tests.end_to_end.support import ROOT, cmake_build, onnxconv, run

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the check is x86-64's")

MODEL = """<ir_version: 9, opset_import: ["" : 17, "test" : 1]>
g (float[n] x) => (float[n] y) { y = test.Announced(x) }"""
CALL = "import onnxconv, sys; print(onnxconv.Model(sys.argv[1])([1.5])[0])"
LOAD = """import ctypes, sys
library = ctypes.CDLL(sys.argv[1])
library.net_c_api.restype = ctypes.POINTER(ctypes.c_void_p)
load = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p, ctypes.c_char_p)(library.net_c_api()[6])
error = ctypes.create_string_buffer(400)
print(load(sys.argv[1].replace(".so", ".safetensors").encode(), error), error.value.decode())
"""
PROJECT = """cmake_minimum_required(VERSION 3.20)
project(program CXX)
add_subdirectory(net)
add_executable(program main.cpp)
target_link_libraries(program PRIVATE net)
"""
PROGRAM = """#include <cstdio>
#include <exception>
#include "net.hpp"
int main() try {
  const onnxconv::models::Net model("net/net.safetensors");
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
"""
STATIC = """#include "one_c.h"
#include "two_c.h"
int main() {
  return !one_c_api()->load_file(nullptr, nullptr) || !two_c_api()->load_file(nullptr, nullptr);
}
"""
# Takes the compiler's place. It logs its arguments, and fails once it has seen the check's.
LOGGER = """#!/bin/sh
case "$*" in *-march=x86-64\\ *) echo "$*" > "$0.log"; exit 1 ;; esac
echo "#define __x86_64__ 1"
while [ $# -gt 0 ]; do if [ "$1" = -o ]; then : > "$2"; fi; shift; done
"""


def write(command, folder, *options, **settings):
    (folder / "net.onnxtxt").write_text(MODEL)
    plugins = ["--plugins", COMMAND.parent.parent / "faulty_plugin"]
    onnxconv(command, folder / "net.onnxtxt", *plugins, *options, **settings)


def build(folder, *options, **settings):
    write("compile", folder, "-o", folder, *options, **settings)
    return folder / "net.so"


def call(library, status):
    environment = with_environment(PYTHONPATH=ROOT / "apps/python")
    return run(sys.executable, "-c", CALL, library, env=environment, status=status)


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    return build(tmp_path_factory.mktemp("native"))


def test_it_runs_here_with_its_variables_constructed_once(native):
    result = call(native, status=0)
    assert result.stdout == "[1.5]\n"
    assert result.stderr.count("is constructed") == 1


def test_it_exports_nothing_that_a_program_could_call_unchecked(native):
    assert run("nm", "-D", "--defined-only", native).stdout.split()[2:] == ["net_c_api"]


@pytest.fixture
def foreign():
    """A processor whose code cannot run here. Only AMD's Bulldozer family has XOP."""
    if "xop" in Path("/proc/cpuinfo").read_text().split():
        pytest.skip("this processor has XOP")
    return "bdver1"


# The two put the constructor of an inline variable in different places.
@pytest.fixture(params=["/usr/bin/g++", "/usr/bin/clang++"])
def compiler(request):
    if not Path(request.param).exists():
        pytest.skip(f"needs {request.param}")
    return request.param


def assert_refused(errors):
    assert "was not built for this processor, which lacks" in errors
    assert " XOP" in errors
    assert "is constructed" not in errors


def test_another_processors_library_gives_an_error_and_runs_nothing(tmp_path, foreign, compiler):
    library = build(tmp_path, "--march", foreign, env=with_environment(CXX=compiler))
    assert_refused(call(library, status=1).stderr)


def test_a_library_of_several_builds_starts_only_the_one_that_can_run(tmp_path, foreign, compiler):
    library = build(tmp_path, "--march", f"{foreign},x86-64", env=with_environment(CXX=compiler))
    result = call(library, status=0)
    assert (result.stdout, result.stderr.count("is constructed")) == ("[1.5]\n", 1)


def test_two_static_libraries_link_into_one_program(tmp_path):
    for name in "one", "two":
        write("compile", tmp_path, "-o", tmp_path, "--name", name, "--static", "--embed-weights")
    (tmp_path / "main.cpp").write_text(STATIC)
    run("g++", "main.cpp", "libone.a", "libtwo.a", "-o", "program", cwd=tmp_path)
    assert run(tmp_path / "program").stderr.count("is constructed") == 2


def test_a_cmake_build_constructs_the_variables_of_the_chosen_build_alone(
    tmp_path, foreign, compiler
):
    write("convert", tmp_path, "-o", tmp_path / "net")
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    (tmp_path / "main.cpp").write_text(PROGRAM)
    settings = {"CMAKE_CXX_COMPILER": compiler, "CMAKE_BUILD_TYPE": "Debug"}
    settings["CMAKE_LINKER"] = "/usr/bin/ld"  # which leaves section groups alone, as lld does not
    program = (
        cmake_build(tmp_path, tmp_path / "build", ONNXCONV_ARCH=foreign, **settings) / "program"
    )
    assert_refused(run(program, cwd=tmp_path, status=1).stderr)
    cmake_build(tmp_path, tmp_path / "build", ONNXCONV_ARCH=f"{foreign};x86-64")
    assert run(program, cwd=tmp_path).stderr.count("is constructed") == 1


@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="needs qemu-user")
def test_the_check_itself_runs_on_an_old_processor(native):
    result = run("qemu-x86_64", "-cpu", "Nehalem", sys.executable, "-I", "-c", LOAD, native)
    assert result.stdout.startswith("None the library was not built for this processor")
    assert "lacks AVX AVX2" in result.stdout


def test_the_check_is_compiled_with_every_flag_that_adds_no_instructions(tmp_path):
    logger = tmp_path / "logger"
    logger.write_text(LOGGER)
    logger.chmod(0o755)
    kept = "-mllvm -foo -mllvm -max-foo -Xassembler -mbar -m64 -mcmodel=large -mno-red-zone"
    flags = f"-mavx2 -march=haswell {kept} -mfma"
    environment = with_environment(CXX=logger, CXXFLAGS=flags, ONNXCONV_CACHE=tmp_path / "cache")
    build(tmp_path, env=environment, status=1)
    assert f"-ffp-contract=off {kept} -fno-lto -I " in (tmp_path / "logger.log").read_text()
