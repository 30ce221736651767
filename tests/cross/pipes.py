"""Prints how busy the AArch64 inner loops keep the multiply pipes, in llvm-mca's simulation."""

import argparse
import json
import shlex
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import onnx

from tests.cross.loops import Loop, inner_loop
from tests.cross.systems import ARM, ARM_COMPILER, cross
from tests.end_to_end.support import onnxconv, parse, run

GOAL = 0.85
GRAPH = """g (float[m, k] a, float[k, n] b, uint8[m, k] c, int8[k, n] d) => (float[] y, int32[] z) {
  y = MatMul(a, b)
  z = MatMulInteger(c, d)
}"""
# Each with the last family of instructions that it has. The last three run in order.
PROCESSORS = {
    "neoverse-n1": "dotprod",
    "neoverse-n2": "i8mm",
    "neoverse-v1": "i8mm",
    "cortex-a72": "neon",
    "cortex-a76": "dotprod",
    "cortex-a710": "i8mm",
    "cortex-a53": "neon",
    "cortex-a55": "dotprod",
    "cortex-a510": "i8mm",
}


@dataclass
class Kernel:
    title: str
    family: str
    file: str
    held_to_goal: tuple[str, str]

    def runs_on(self, processor: str) -> bool:
        return list(ARM).index(self.family) <= list(ARM).index(PROCESSORS[processor])


KERNELS = [
    Kernel("floats", "neon", "matrix_product.cpp", ("neoverse-n1", "cortex-a72")),
    Kernel("bytes, NEON", "neon", "byte_product.cpp", ("neoverse-n1", "cortex-a72")),
    Kernel("bytes, dotprod", "dotprod", "byte_product.cpp", ("neoverse-n1", "cortex-a76")),
    Kernel("bytes, i8mm", "i8mm", "byte_product.cpp", ("neoverse-v1", "cortex-a710")),
]


def compile_commands(folder: Path, compiler: str) -> list[list[str]]:
    """Those with which CMake builds a generated folder for each family."""
    onnx.save(parse(GRAPH), folder / "net.onnx")
    onnxconv(folder / "net.onnx", "-o", folder / "generated")
    settings = cross("Linux", "aarch64", compiler) | {
        "CMAKE_CXX_COMPILER_TARGET": "aarch64-linux-gnu",
        "ONNXCONV_ARCH": ";".join(march for march, _ in ARM.values()),
        "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
    }
    options = (f"-D{name}={value}" for name, value in settings.items())
    run("cmake", "-GNinja", folder / "generated", "-B", folder / "build", *options)
    entries = json.loads((folder / "build/compile_commands.json").read_text())
    return [shlex.split(entry["command"]) for entry in entries]


def loop_of(kernel: Kernel, commands: list[list[str]], folder: Path) -> Loop:
    march = f"-march={ARM[kernel.family][0]}"
    (words,) = (c for c in commands if march in c and Path(c[-1]).name == "kernels_1.cpp")
    source = folder / "generated/onnxconv/kernels" / kernel.file
    assembly = run(*words[: words.index("-o")], "-S", "-o", "-", source).stdout
    return inner_loop(assembly)


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev cross --pipes", description=__doc__)
    parser.add_argument("--compiler", default=ARM_COMPILER, help="another, such as clang++-14")
    compiler = parser.parse_args().compiler
    with tempfile.TemporaryDirectory() as folder:
        commands = compile_commands(Path(folder), compiler)
        loops = [loop_of(kernel, commands, Path(folder)) for kernel in KERNELS]
    print_row(["processor", *(kernel.title for kernel in KERNELS)])
    print_row(["---"] * (1 + len(KERNELS)))
    sizes = [f"{len(loop.multiplies)} of {len(loop.instructions)}" for loop in loops]
    print_row(["instructions that multiply", *sizes])
    missed = []
    for processor in PROCESSORS:
        cells = [processor]
        for kernel, loop in zip(KERNELS, loops, strict=True):
            share = loop.busy_share(processor) if kernel.runs_on(processor) else None
            cells.append("" if share is None else f"{share:.0%}")
            if processor in kernel.held_to_goal and (share or 0) < GOAL:
                missed.append(f"{kernel.title} on {processor}")
        print_row(cells)
    if missed:
        print(f"under {GOAL:.0%}:", "; ".join(missed), file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
