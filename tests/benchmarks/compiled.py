"""Models as functions of real samples: through our generated code, and through ONNX Runtime."""

import importlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from tests.models import reference
from tests.models.layout import ONNXCONV, ROOT, Tensors

# It gives the first output.
Function = Callable[[Tensors], np.ndarray]


def read_samples(folder: Path) -> Iterator[Tensors]:
    for file in sorted(folder.glob("*.npz")):
        with np.load(file) as arrays:
            yield dict(arrays)


def ours(model: Path, folder: Path, *options: str) -> Function:
    """Builds the model into a folder."""
    os.environ["ONNXCONV"] = str(ONNXCONV)
    sys.path.append(str(ROOT / "apps/python"))
    package = importlib.import_module("onnxconv")
    loaded = package.Model(package.build(model, folder, *options), threads=2)
    return lambda inputs: loaded.run(inputs)[loaded.outputs[0].name]


def theirs(model: Path) -> Function:
    session = reference.open_session(model, 2)
    return lambda inputs: session.run(None, inputs)[0]
