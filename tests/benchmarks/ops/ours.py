"""Compiles many cases as one model, in which an input chooses the one that runs."""

import ctypes
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxconv import _c_api
from onnxconv._model import _checked, _open
from onnxconv._tensors import to_array, to_tensor

from tests.benchmarks.ops.case import Case, make_model
from tests.benchmarks.ops.timing import median_seconds
from tests.models.layout import ONNXCONV

NO_CASE = -1


@dataclass(frozen=True)
class Member:
    case: Case
    output_elements: list[int]


def empty_branch(prefix: str, elements: list[int]) -> onnx.GraphProto:
    names = [f"{prefix}empty{i}" for i in range(len(elements))]
    values = [helper.make_tensor(*each, [0], []) for each in zip(names, elements, strict=True)]
    nodes = [helper.make_node("Constant", [], [value.name], value=value) for value in values]
    outputs = [helper.make_empty_tensor_value_info(name) for name in names]
    return helper.make_graph(nodes, f"{prefix}skip", [], outputs)


def join(members: list[Member]) -> onnx.ModelProto:
    """Each case is a branch of an If of its own, whose other branch gives empty tensors."""
    chosen = helper.make_tensor_value_info("chosen", onnx.TensorProto.INT64, [])
    graph = helper.make_graph([], "cases", [chosen], [])
    for number, member in enumerate(members):
        prefix = f"case{number}_"
        body = member.case.graph(prefix)
        graph.input.extend(body.input)
        body.ClearField("input")
        results = [f"{prefix}result{i}" for i in range(len(body.output))]
        graph.output.extend(map(helper.make_empty_tensor_value_info, results))
        graph.initializer.append(numpy_helper.from_array(np.array(number), f"{prefix}number"))
        skip = empty_branch(prefix, member.output_elements)
        graph.node.extend(
            [
                helper.make_node("Equal", ["chosen", f"{prefix}number"], [f"{prefix}runs"]),
                helper.make_node(
                    "If", [f"{prefix}runs"], results, then_branch=body, else_branch=skip
                ),
            ]
        )
    return make_model(graph, members[0].case.opset)


def compile_cases(members: list[Member], folder: Path, march: str) -> Path:
    """The library of cases that share an opset."""
    folder.mkdir()
    onnx.save(join(members), folder / "cases.onnx")
    options = ["-o", str(folder), "--march", march, "-j", "1"]
    subprocess.check_output([ONNXCONV, "compile", folder / "cases.onnx", *options])
    return folder / "cases.so"


class Library:
    """Calls the C API itself, since preparing arrays in Python takes longer than most cases."""

    def __init__(self, path: Path, threads: int) -> None:
        api = self.api = _open(path)
        self.model = _checked(api.load_file, os.fsencode(path.with_suffix(".safetensors")))
        self.threads = threads
        self.inputs = {port.name.decode(): port for port in api.inputs[: api.input_count]}
        self.outputs = [port.name.decode() for port in api.outputs[: api.output_count]]
        self.idle_seconds = min(self.run(NO_CASE, {})[0] for _ in range(10))

    def __del__(self) -> None:
        self.api.destroy_model(self.model)

    def run(self, number: int, inputs: dict[int, np.ndarray]) -> tuple[float, list[np.ndarray]]:
        """The seconds of a call, and the outputs."""
        arrays = {f"case{number}_x{position}": array for position, array in inputs.items()}
        arrays["chosen"] = np.array(number)
        unused = np.zeros(1)
        tensors = [
            to_tensor(name, port.element, arrays[name])[0]
            if name in arrays
            else _c_api.Tensor(port.element, port.rank, data=unused.ctypes.data)
            for name, port in self.inputs.items()
        ]
        given = (_c_api.Tensor * len(tensors))(*tensors)
        results = (_c_api.Tensor * len(self.outputs))()
        references = [ctypes.byref(result) for result in results]
        api, release = self.api, self.api.release
        context = _checked(api.create_context, self.model, self.threads)
        arguments = (context, given, len(given), results, len(results))

        def release_all() -> None:
            for reference in references:
                release(reference)

        _checked(api.run, *arguments)
        seconds = median_seconds(lambda: api.run(*arguments, None), before=release_all)
        outputs = [to_array(result, release) for result in results]
        api.destroy_context(context)
        prefix = f"case{number}_"
        return seconds, [
            x for name, x in zip(self.outputs, outputs, strict=True) if name.startswith(prefix)
        ]
