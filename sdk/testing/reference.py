"""Computes the expected outputs of the data sets that are named on the command line.

Each gets a folder `outputs`, from ONNX Runtime or else from ONNX's reference implementation, or
a file `errors.txt` that says why neither could run its model.
"""

import importlib
import multiprocessing
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

# ONNX Runtime reports to its maker unless this is set when it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime  # type: ignore[import-untyped]

Engine = Callable[[onnx.ModelProto, dict[str, Any]], list[Any]]

# ONNX Runtime hands these over as plain bytes, if at all.
NOT_IN_NUMPY = ("bfloat16", "float8", "float6", "float4", "int4", "int2")


def run_onnxruntime(model: onnx.ModelProto, inputs: dict[str, Any]) -> list[Any]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    for port in session.get_inputs() + session.get_outputs():
        if any(name in port.type for name in NOT_IN_NUMPY):
            raise TypeError(f"{port.name} is a {port.type}")
    return list(session.run(None, inputs))


def run_reference(model: onnx.ModelProto, inputs: dict[str, Any]) -> list[Any]:
    evaluator = importlib.import_module("onnx.reference").ReferenceEvaluator(model)
    return list(evaluator.run(None, inputs))


def read_value(file: Path, declared: onnx.TypeProto) -> Any:
    data = file.read_bytes()
    if declared.HasField("optional_type"):
        return numpy_helper.to_optional(onnx.OptionalProto.FromString(data))
    if declared.HasField("sequence_type"):
        return numpy_helper.to_list(onnx.SequenceProto.FromString(data))
    if declared.HasField("map_type"):
        entries = numpy_helper.to_dict(onnx.MapProto.FromString(data))
        return {k.decode() if isinstance(k, bytes) else k: v.item() for k, v in entries.items()}
    return numpy_helper.to_array(onnx.TensorProto.FromString(data))


def to_proto(value: Any) -> Any:
    if isinstance(value, dict):
        # The only op that gives maps gives floats, which Python has widened.
        return numpy_helper.from_dict({key: np.float32(item) for key, item in value.items()})
    if not isinstance(value, list):
        return numpy_helper.from_array(np.asarray(value))
    items = [to_proto(item) for item in value]
    if value and isinstance(value[0], dict):
        return onnx.SequenceProto(elem_type=onnx.SequenceProto.MAP, map_values=items)
    return onnx.SequenceProto(elem_type=onnx.SequenceProto.TENSOR, tensor_values=items)


def serialize(value: Any, declared: onnx.TypeProto) -> bytes:
    optional = value is None or declared.HasField("optional_type")
    return bytes((numpy_helper.from_optional if optional else to_proto)(value).SerializeToString())


def compute(engine: Engine, data_set: Path) -> None:
    try:
        model = onnx.load(data_set.parent / "model.onnx")
        weights = {weight.name for weight in model.graph.initializer}
        ports = [port for port in model.graph.input if port.name not in weights]
        inputs = {
            port.name: read_value(data_set / f"input_{index}.pb", port.type)
            for index, port in enumerate(ports)
        }
        results = zip(engine(model, inputs), model.graph.output, strict=True)
        outputs = [serialize(value, port.type) for value, port in results]
    except Exception as error:
        with (data_set / "errors.txt").open("a") as errors:
            print(f"\n{engine.__name__}: {error!r:.1000}", end="", file=errors)
        return
    (data_set / "outputs").mkdir()
    for index, output in enumerate(outputs):
        (data_set / "outputs" / f"output_{index}.pb").write_bytes(output)


def compute_apart(engine: Engine, data_set: Path) -> bool:
    """Works in a process of its own, since some inputs crash ONNX Runtime."""
    process = multiprocessing.get_context("fork").Process(target=compute, args=(engine, data_set))
    process.start()
    process.join()
    return (data_set / "outputs").exists()


def main() -> None:
    for data_set in map(Path, sys.argv[1:]):
        if not compute_apart(run_onnxruntime, data_set):
            # Slow to import, so it is done only when needed, and once for all the processes.
            importlib.import_module("onnx.reference.ops")
            compute_apart(run_reference, data_set)


if __name__ == "__main__":
    main()
