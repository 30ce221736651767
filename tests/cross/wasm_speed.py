"""Verifies models under Node, and times their SIMD128 builds beside their scalar ones."""

import argparse
import json
import os
import statistics
import sys
from pathlib import Path

from tests.cross.systems import webassembly
from tests.end_to_end.support import onnxconv
from tests.models import catalog
from tests.models.layout import data_set
from tests.models.reference import MAX_ERROR

GOAL = 2.5
BUILDS = ["", "-msimd128"]


def under_node(flags: str, *arguments: str | Path) -> str:
    environment = os.environ | webassembly(flags)
    return str(onnxconv(*arguments, "--march", "default", env=environment).stdout)


def milliseconds(folder: Path, flags: str) -> float:
    options = ["--inputs", str(data_set(folder, 0)), "--runs", "3", "--json"]
    printed = under_node(flags, "bench", folder / "model.onnx", *options)
    return float(json.loads(printed)["median_ms"])


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev cross --wasm-speed", description=__doc__)
    parser.add_argument("names", nargs="*", default=["mobilenetv2", "minilm"], metavar="MODEL")
    parser.add_argument("--rounds", type=int, default=3, help="how often the builds take turns")
    arguments = parser.parse_args()
    print("| model | scalar, ms | SIMD128, ms | ratio |\n|---|---|---|---|")
    ratios = []
    for name in arguments.names:
        folder = catalog.ensure(name)
        under_node(BUILDS[-1], "verify", folder, "--max-error", str(MAX_ERROR))
        rounds = [[milliseconds(folder, f) for f in BUILDS] for _ in range(arguments.rounds)]
        scalar, vectors = map(statistics.median, zip(*rounds, strict=True))
        ratios.append(scalar / vectors)
        print(f"| {name} | {scalar:.1f} | {vectors:.1f} | {ratios[-1]:.2f} |")
    if min(ratios) < GOAL:
        print(f"a ratio is under {GOAL}", file=sys.stderr)
    return int(min(ratios) < GOAL)


if __name__ == "__main__":
    sys.exit(main())
