"""ONNX's test-data layout: model.onnx beside test_data_set_K/{input,output}_N.pb."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / "models"
ONNXCONV = Path(os.environ.get("ONNXCONV", ROOT / "build" / "bin" / "onnxconv"))

Tensors = dict[str, np.ndarray]


def data_set(folder: Path, index: int) -> Path:
    """Data set 0 has the size to benchmark, and data set 1 differs in every dynamic dim."""
    return folder / f"test_data_set_{index}"


def write_tensors(folder: Path, kind: str, tensors: Tensors) -> None:
    """Writes the tensors in order. `kind` is "input" or "output"."""
    folder.mkdir(parents=True, exist_ok=True)
    for index, (name, array) in enumerate(tensors.items()):
        onnx.save_tensor(onnx.numpy_helper.from_array(array, name), folder / f"{kind}_{index}.pb")


def write_data_sets(folder: Path, cases: Iterable[tuple[Tensors, Tensors]]) -> None:
    """Writes one data set for each pair of inputs and expected outputs."""
    for index, (inputs, outputs) in enumerate(cases):
        write_tensors(data_set(folder, index), "input", inputs)
        write_tensors(data_set(folder, index), "output", outputs)


def read_tensors(folder: Path, kind: str) -> Tensors:
    """The inputs or the outputs of a data set, by name and in order."""
    count = len(list(folder.glob(f"{kind}_*.pb")))
    protos = [onnx.load_tensor(folder / f"{kind}_{index}.pb") for index in range(count)]
    return {proto.name: onnx.numpy_helper.to_array(proto) for proto in protos}


def read_samples(folder: Path) -> list[Tensors]:
    """The inputs of each of a model's data sets."""
    return [read_tensors(data, "input") for data in sorted(folder.glob("test_data_set_*"))]
