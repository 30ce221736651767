"""Compares a detector's boxes with ONNX Runtime's. Near ties may come in any order."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from tests.models.layout import ONNXCONV, Tensors, read_tensors
from tests.models.reference import MAX_ERROR, relative_error


def errors(found: Tensors, expected: Tensors) -> list[float]:
    """That of the scores in order, and then each expected box's against our most like it."""
    gaps = [
        np.abs(expected[name][:, None] - found[name]).reshape(-1, len(found[name]), width).max(2)
        / np.abs(expected[name]).max()
        for name, width in (("boxes", 4), ("scores", 1))
    ]
    same_label = expected["labels"][:, None] == found["labels"]
    nearest = np.where(same_label, np.maximum(*gaps), np.inf).min(1)
    # A box that ties with the last one kept may have lost its place to another.
    clear = expected["scores"] > expected["scores"][-1] + MAX_ERROR * expected["scores"][0]
    return [relative_error(found["scores"], expected["scores"]), *nearest[clear]]


def judge(folder: Path) -> tuple[bool, str]:
    worst, counts = 0.0, []
    for data in sorted(folder.glob("test_data_set_*")):
        with tempfile.TemporaryDirectory() as outputs:
            command = [ONNXCONV, "run", folder / "model.onnx", "--inputs", data]
            subprocess.run([*command, "--outputs", outputs], capture_output=True, check=True)
            each = errors(read_tensors(Path(outputs), "output"), read_tensors(data, "output"))
        worst = max(worst, *each)
        counts.append(len(each) - 1)
    return worst <= MAX_ERROR and min(counts) > 0, f"error {worst:.1e} in {sum(counts)} boxes"
