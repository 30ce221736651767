"""Models and test data in files."""

import json
import os
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from tests.end_to_end.support import ROOT, onnxconv, parse

COMMAND = Path(os.environ.get("ONNXCONV", ROOT / "build/bin/onnxconv"))
PLUGINS = COMMAND.parent.parent / "lib/onnxconv/plugins"

# Most tests run this one model, so that it is compiled once.
JOIN = "g (float[n] a, float[m] b) => (float[] y) { y = Concat<axis = 0>(a, b) }"


def floats(*numbers):
    return np.array(numbers, np.float32)


def with_environment(**variables):
    return os.environ | {name: str(value) for name, value in variables.items()}


def save_model(folder, graph=JOIN, opset=17):
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(parse(graph, opset), folder / "model.onnx")
    return folder / "model.onnx"


def save_values(folder, kind, values):
    """Each value is an array, or a message of ONNX."""
    folder.mkdir(parents=True, exist_ok=True)
    for index, value in enumerate(values):
        message = numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
        (folder / f"{kind}_{index}.pb").write_bytes(message.SerializeToString())
    return folder


def save_named(folder, **arrays):
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    return folder


def save_case(folder, *data_sets, graph=JOIN, opset=17):
    """Each data set is a pair: the inputs, and the expected outputs."""
    save_model(folder, graph, opset)
    for index, (inputs, outputs) in enumerate(data_sets):
        save_values(folder / f"test_data_set_{index}", "input", inputs)
        save_values(folder / f"test_data_set_{index}", "output", outputs)
    return folder


def load_output(folder, index=0):
    return numpy_helper.to_array(onnx.load_tensor(folder / f"output_{index}.pb"))


def as_json(*arguments, **options):
    return json.loads(onnxconv(*arguments, "--json", **options).stdout)
