"""Runs the plugins' suites of the heavy kernels with code for a chosen instruction set."""

import os
from pathlib import Path

from tests.end_to_end.support import ROOT, run

BUILD = Path(os.environ.get("ONNXCONV", ROOT / "build/bin/onnxconv")).parents[1]
# The suites whose kernels go through a family of instructions for narrow numbers.
NARROW = ["int8_layers", "integer_product", "block_weights", "half_weights"]
HEAVY = ["matmul", "packing", "conv", "attention", *NARROW]


def run_suite(name: str, march: str, **variables: str) -> None:
    (program,) = BUILD.glob(f"plugins/*/{name}/test_{name}")
    printed = run(program, env=os.environ | variables | {"ONNXCONV_TEST_MARCH": march}).stdout
    assert "All tests passed" in printed
