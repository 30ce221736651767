"""How the time to compile a model's own source grows with the model."""

import os
import resource
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tests.benchmarks import table
from tests.models.layout import ONNXCONV

SIZES = 500, 5_000
WIDTH = 4
FLAGS = ["-std=c++20", "-O2", "-ftree-vectorize", "-ffp-contract=off", "-march=native"]

Step = Callable[[onnx.GraphProto, str, str, int], None]


def add_weight(graph: onnx.GraphProto, name: str, shape: list[int]) -> str:
    graph.initializer.append(numpy_helper.from_array(np.ones(shape, np.float32), name))
    return name


def equal_layers(graph: onnx.GraphProto, x: str, y: str, _: int) -> None:
    graph.node.add(
        op_type="MatMul", input=[x, add_weight(graph, f"{y}.w", [WIDTH] * 2)], output=[y]
    )


def mixed_layers(graph: onnx.GraphProto, x: str, y: str, draw: int) -> None:
    """They come in no order, so few of them make a loop."""
    op = ("MatMul", "LayerNormalization", "Mul", "PRelu")[draw % 4]
    weight = add_weight(graph, f"{y}.w", [WIDTH] * (2 if op == "MatMul" else 1))
    graph.node.add(op_type=op, input=[x, weight], output=[y])


def mixed_nodes(graph: onnx.GraphProto, x: str, y: str, draw: int) -> None:
    op = ("Softmax", "LogSoftmax", "Hardmax", "LpNormalization", "Trilu")[draw % 5]
    graph.node.add(op_type=op, input=[x], output=[y])


def outputs(graph: onnx.GraphProto, x: str, y: str, draw: int) -> None:
    mixed_nodes(graph, x, y, draw)
    graph.output.add(name=y)


def write(step: Step, count: int, file: Path) -> None:
    model = helper.make_model(onnx.GraphProto(), opset_imports=[helper.make_opsetid("", 17)])
    graph = model.graph
    graph.input.append(helper.make_tensor_value_info("v0", TensorProto.FLOAT, ["n", WIDTH]))
    for number, draw in enumerate(np.random.default_rng(0).integers(0, 20, count), start=1):
        step(graph, f"v{number - 1}", f"v{number}", int(draw))
    if not graph.output:
        graph.output.add(name=f"v{count}")
    onnx.save(model, file)


def compile_seconds(step: Step, count: int) -> float:
    """The processor's time for NAME.cpp, which includes the weights and the ports."""
    with tempfile.TemporaryDirectory() as folder:
        write(step, count, Path(folder, "net.onnx"))
        subprocess.run([ONNXCONV, "net.onnx", "-o", "net"], cwd=folder, check=True)
        includes = ["-Inet", "-isystem", f"{os.environ['CONDA_PREFIX']}/include/eigen3"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [os.environ.get("CXX", "g++"), *FLAGS, *includes, "-c", "net/net.cpp"]
        subprocess.run(command, cwd=folder, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def report() -> None:
    print(table.line(["compiling", *(f"{size:,}, s" for size in SIZES), "ratio"]))
    print("|---|" + "--:|" * 3)
    for title, step in {
        "weights of equal layers": equal_layers,
        "weights of mixed layers": mixed_layers,
        "mixed nodes": mixed_nodes,
        "outputs": outputs,
    }.items():
        small, large = (compile_seconds(step, size) for size in SIZES)
        print(table.line([title, *map(table.number, (small, large, large / small))]), flush=True)
