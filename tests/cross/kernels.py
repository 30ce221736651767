"""The suites of the heavy kernels, under QEMU and Node. `./dev cross` runs this."""

import os
import shlex
from pathlib import Path

import pytest

from tests.cross.systems import ARM, STRICT, arm, webassembly
from tests.end_to_end.suites import BUILD, HEAVY, NARROW, run_suite
from tests.end_to_end.support import run

# The later families change nothing for floats.
ARM_SUITES = [(family, s) for family in ARM for s in (HEAVY if family == "neon" else NARROW)]
# In WebAssembly, every function of simd::Floats is our own.
WASM_SUITES = [*HEAVY, "elementwise", "softmax", "reduce"]


@pytest.mark.parametrize(("family", "suite"), ARM_SUITES)
def test_suite_under_qemu(family, suite):
    march, processor = ARM[family]
    run_suite(suite, march, **arm(processor))


@pytest.mark.parametrize("suite", WASM_SUITES)
def test_suite_under_node(suite):
    run_suite(suite, "default", **webassembly("-msimd128"))


@pytest.mark.parametrize("family", [*ARM, "simd128"])
def test_each_narrow_value(family, tmp_path):
    system = arm(ARM[family][1]) if family in ARM else webassembly("")
    target = f"-march={ARM[family][0]}" if family in ARM else "-msimd128"
    eigen = Path(os.environ["CONDA_PREFIX"]) / "include/eigen3"
    flags = [
        "-std=c++20",
        "-O2",
        target,
        *STRICT.split(),
        "-I",
        BUILD / "include",
        "-isystem",
        eigen,
    ]
    compiler = shlex.split(system["CXX"])
    run(
        *compiler, *flags, "-c", Path(__file__).with_name("family.cpp"), "-o", tmp_path / "family.o"
    )
    run(*compiler, tmp_path / "family.o", "-o", tmp_path / "family")
    printed = run(*system["ONNXCONV_EMULATOR"].split(), tmp_path / "family").stdout
    assert printed.count(": right") == 5
