"""A library from `compile` checks the processor before it runs any code that needs more."""

import platform
import shutil
import sys
from pathlib import Path

import pytest

from apps.tests.support import COMMAND, with_environment
from tests.end_to_end.support import ROOT, onnxconv, run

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


def build(folder, *options):
    (folder / "net.onnxtxt").write_text(MODEL)
    plugins = ["--plugins", COMMAND.parent.parent / "faulty_plugin"]
    onnxconv("compile", folder / "net.onnxtxt", "-o", folder, *plugins, *options)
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


def test_another_processors_library_gives_an_error_and_runs_nothing(tmp_path):
    # Only AMD's Bulldozer family has XOP.
    if "xop" in Path("/proc/cpuinfo").read_text().split():
        pytest.skip("this processor has XOP")
    result = call(build(tmp_path, "--march", "bdver1"), status=1)
    assert "was not built for this processor, which lacks" in result.stderr
    assert " XOP" in result.stderr
    assert "is constructed" not in result.stderr


@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="needs qemu-user")
def test_the_check_itself_runs_on_an_old_processor(native):
    result = run("qemu-x86_64", "-cpu", "Nehalem", sys.executable, "-I", "-c", LOAD, native)
    assert result.stdout.startswith("None the library was not built for this processor")
    assert "lacks AVX AVX2" in result.stdout
