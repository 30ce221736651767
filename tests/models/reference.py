"""ONNX Runtime as a referee."""

from pathlib import Path

import numpy as np
import onnxruntime

from tests.models.layout import Tensors, read_tensors

# The largest error that is allowed, as a fraction of an output's largest value.
MAX_ERROR = 1e-4


def open_session(model: Path | bytes, threads: int = 1) -> onnxruntime.InferenceSession:
    """A session on the processor, with every optimisation on."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def run(session: onnxruntime.InferenceSession, inputs: Tensors) -> Tensors:
    """All the outputs, by name and in order."""
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, inputs), strict=True))


def relative_error(found: np.ndarray, expected: np.ndarray) -> float:
    """The largest error over the largest value. Infinite for another shape or a NaN."""
    if found.shape != expected.shape or not np.isfinite([found, expected]).all():
        return float("inf")
    if expected.size == 0:
        return 0
    return float(np.abs(found - expected).max() / np.abs(expected).max())


def export_error(folder: Path) -> float:
    """How far ONNX Runtime is from the expected outputs, at worst, over all the data sets."""
    session = open_session(folder / "model.onnx")
    errors = []
    for data in folder.glob("test_data_set_*"):
        found = run(session, read_tensors(data, "input"))
        for name, expected in read_tensors(data, "output").items():
            errors.append(relative_error(found[name], expected))
    return max(errors)
