"""The suites of the heavy kernels, for each x86 instruction set below this processor's own."""

import re
from pathlib import Path

import pytest

from tests.end_to_end.suites import HEAVY, NARROW, run_suite

# For each set: its -march, further flags, what it needs, and its suites. The last two differ from
# their successor or predecessor only for bytes.
SETS = {
    "sse2": ("x86-64", "", {"sse2"}, HEAVY),
    "avx2": ("x86-64-v3", "", {"avx2"}, HEAVY),
    "avx_vnni": ("x86-64-v3", "-mavxvnni", {"avx2", "avx_vnni"}, NARROW),
    "avx512": ("x86-64-v4", "", {"avx2", "avx512vl"}, NARROW),
}


def extensions() -> set[str]:
    """Those of this processor that choose a family of instructions."""
    file = Path("/proc/cpuinfo")
    words = re.findall(r"\w+", file.read_text()) if file.exists() else []
    return {"sse2", "avx2", "avx_vnni", "avx512vl", "avx512_vnni"}.intersection(words)


@pytest.mark.parametrize(("name", "suite"), [(k, s) for k, v in SETS.items() for s in v[-1]])
def test_suite(name, suite):
    march, flags, needs, _ = SETS[name]
    if not needs <= extensions():
        pytest.skip("this processor lacks the instructions")
    if extensions() <= needs | {"sse2"}:
        pytest.skip("the suite's own run has these instructions")
    run_suite(suite, march, **({"CXXFLAGS": flags} if flags else {}))
