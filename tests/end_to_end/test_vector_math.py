"""Functions and conversions of vectors agree with the C library, whatever the instructions."""

import os
import platform
from pathlib import Path

import pytest

from tests.end_to_end.support import ROOT, run

FLAGS = ["-march=native", "-DEIGEN_DONT_VECTORIZE"]
if platform.machine() == "x86_64":
    FLAGS.append("-march=x86-64")
    if "avx512f" in Path("/proc/cpuinfo").read_text():
        FLAGS.append("-march=x86-64-v3")
EXACT = ("round64", "floor64", "ceil64", "float16", "bfloat16")


@pytest.mark.parametrize("flag", FLAGS)
def test_errors_stay_within_a_few_places(flag, tmp_path):
    sources = [Path(__file__).parent / "vector_math/main.cpp", ROOT / "sdk/runtime/conversion.cpp"]
    eigen = Path(os.environ["CONDA_PREFIX"]) / "include/eigen3"
    options = ["-std=c++20", "-O2", "-ftree-vectorize", "-ffp-contract=off", flag]
    includes = ["-I", ROOT / "build/include", "-isystem", eigen]
    run("c++", *options, *includes, *sources, "-o", tmp_path / "measure")
    errors = dict(line.split() for line in run(tmp_path / "measure").stdout.splitlines())
    assert len(errors) == 25
    assert {name: e for name, e in errors.items() if float(e) > (0 if name in EXACT else 5)} == {}
