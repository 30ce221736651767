"""The processor: its name, its peak, and how the peers are held to the same instructions."""

import os
import re
import subprocess
from functools import cache
from pathlib import Path

from tests.models.layout import ROOT

BUILD = ROOT / "build" / "benchmarks"
AVX2 = "x86-64-v3"


def cpu_field(name: str) -> str:
    found = re.search(rf"^{name}\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else ""


@cache
def compiled(name: str, *flags: str) -> Path:
    BUILD.mkdir(parents=True, exist_ok=True)
    includes = ["-I", ROOT / "build/include", "-I", f"{os.environ['CONDA_PREFIX']}/include/eigen3"]
    source, target = Path(__file__).with_name(f"{name}.cpp"), BUILD / "".join([name, *flags])
    subprocess.run(
        ["g++", "-std=c++20", "-O2", *flags, *includes, source, "-o", target], check=True
    )
    return target


def peak_gflops(march: str | None) -> float:
    """Of one core, now: the clock of a shared machine changes from minute to minute."""
    return float(subprocess.check_output([compiled("peak", f"-march={march or 'native'}")]))


def exceeds_avx2() -> bool:
    return bool({"avx512f", "avx_vnni"} & set(cpu_field("flags").split()))


def can_hold_peers(march: str | None) -> bool:
    return march == AVX2 and exceeds_avx2() and "cpuid_fault" in cpu_field("flags").split()


def peer_environment(march: str | None) -> dict[str, str]:
    if not can_hold_peers(march):
        return dict(os.environ)
    return os.environ | {"LD_PRELOAD": str(compiled("avx2_only", "-shared", "-fPIC"))}


def describe(march: str | None) -> str:
    if march is None or (march == AVX2 and not exceeds_avx2()):
        sides = "Every side uses all of its instructions."
    elif can_hold_peers(march):
        sides = "Our code, ONNX Runtime and OpenVINO are held to AVX2."
    else:
        sides = f"Our code is held to {march}, but the peers are not."
    return f"{cpu_field('model name')}. {sides} A core peaks at {peak_gflops(march):.0f} GFLOP/s."
