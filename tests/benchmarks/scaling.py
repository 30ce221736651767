"""How the converter's time and memory grow with the graph."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tests.benchmarks import table
from tests.models.layout import ONNXCONV

SIZES = 10_000, 100_000
WIDTH = 4


def chain(graph: onnx.GraphProto, x: str, y: str, number: int) -> None:
    graph.node.add(op_type=("Tanh", "Neg", "Abs")[number % 3], input=[x], output=[y])


def layers(graph: onnx.GraphProto, x: str, y: str, number: int) -> None:
    """A residual layer, with the shape arithmetic that exporters write."""
    weights = np.full((WIDTH, WIDTH), number, np.float32)
    graph.initializer.append(numpy_helper.from_array(weights, f"{y}.w"))
    steps = [
        ("MatMul", [x, f"{y}.w"], f"{y}.product"),
        ("Relu", [f"{y}.product"], f"{y}.active"),
        ("Shape", [x], f"{y}.shape"),
        ("Reshape", [f"{y}.active", f"{y}.shape"], f"{y}.reshaped"),
        ("Add", [f"{y}.reshaped", x], y),
    ]
    for op, inputs, output in steps:
        graph.node.add(op_type=op, input=inputs, output=[output], name=f"/layer.{number}/{op}")


def fan(graph: onnx.GraphProto, x: str, y: str, number: int) -> None:
    """Every step reads the graph's input."""
    graph.node.append(helper.make_node("LeakyRelu", ["v0"], [f"{y}.leak"], alpha=1 / number))
    graph.node.add(op_type="Max", input=[x, f"{y}.leak"], output=[y])


def write(step: Callable[[onnx.GraphProto, str, str, int], None], nodes: int, file: Path) -> None:
    model = helper.make_model(onnx.GraphProto(), opset_imports=[helper.make_opsetid("", 17)])
    graph = model.graph
    graph.input.append(helper.make_tensor_value_info("v0", TensorProto.FLOAT, ["n", WIDTH]))
    number = 0
    while len(graph.node) < nodes:
        number += 1
        step(graph, f"v{number - 1}", f"v{number}", number)
    graph.output.add(name=f"v{number}")
    onnx.save(model, file)


def convert(file: Path) -> tuple[float, float]:
    """Seconds and peak megabytes. A direct child would start with our own peak."""
    start = time.perf_counter()
    command = ["/usr/bin/time", "-f", "%M", ONNXCONV, file, "-o", file.with_suffix("")]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return time.perf_counter() - start, int(printed) / 1024


def report() -> None:
    titles = [f"{size:,} nodes, {unit}" for unit in ("s", "MB") for size in SIZES]
    print(table.line(["graph", *titles[:2], "ratio", *titles[2:], "ratio"]))
    print("|---|" + "--:|" * 6)
    for step in chain, layers, fan:
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, f"net{size}.onnx") for size in SIZES]
            for size, file in zip(SIZES, files, strict=True):
                write(step, size, file)
            figures = zip(*map(convert, files), strict=True)
            cells = [
                table.number(x) for small, large in figures for x in (small, large, large / small)
            ]
        print(table.line([step.__name__, *cells]), flush=True)
