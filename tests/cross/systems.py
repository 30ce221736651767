"""The settings with which CMake and onnxconv build for other systems, and run the result here."""

import os
from pathlib import Path

EIGEN = {"Eigen3_DIR": os.environ["CONDA_PREFIX"] + "/share/eigen3/cmake"}
STRICT = "-Wall -Wextra -Werror"
ARM_COMPILER = "aarch64-linux-gnu-g++"
# For each family of instructions, its -march and the oldest processor of QEMU's that has it.
ARM = {
    "neon": ("armv8-a", "cortex-a53"),
    "dotprod": ("armv8.2-a+dotprod", "cortex-a76"),
    "i8mm": ("armv8.2-a+dotprod+i8mm", "max,sve=off"),
}


def cross(system: str, processor: str, compiler: str, flags: str = "") -> dict[str, str]:
    return EIGEN | {
        "CMAKE_SYSTEM_NAME": system,
        "CMAKE_SYSTEM_PROCESSOR": processor,
        "CMAKE_CXX_COMPILER": compiler,
        "CMAKE_CXX_FLAGS": f"{STRICT} {flags}",
    }


def qemu(processor: str) -> list[str]:
    return ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", processor]


def arm(processor: str) -> dict[str, str]:
    return {"CXX": ARM_COMPILER, "ONNXCONV_EMULATOR": " ".join(qemu(processor))}


def webassembly(flags: str) -> dict[str, str]:
    """It goes with `--march default`."""
    compiler = Path(__file__).with_name("wasm-c++")
    return {"CXX": f"'{compiler}'", "CXXFLAGS": flags, "ONNXCONV_EMULATOR": "node"}
