"""Converts a synthetic model of 3 GB with external data, and watches the converter's own memory."""

import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper
from safetensors import safe_open

from tests.models.layout import ONNXCONV

WIDTH = 4096
LAYERS = 48
MOST_MEMORY_MB = 1000


def write_model(file: Path, matrix: np.ndarray) -> None:
    """A chain of products. Every other one transposes its weights first, as torch.export does."""
    nodes, weights = [], []
    with file.with_name("weights.data").open("wb") as data:
        for layer in range(LAYERS):
            name = f"w{layer}"
            weight = TensorProto(name=name, dims=matrix.shape, data_type=TensorProto.FLOAT)
            weight.data_location = TensorProto.EXTERNAL
            weight.external_data.add(key="location", value="weights.data")
            weight.external_data.add(key="offset", value=str(data.tell()))
            data.write(matrix.data)
            weights.append(weight)
            if layer % 2:
                nodes.append(helper.make_node("Transpose", [name], [f"{name}_t"]))
                name += "_t"
            nodes.append(helper.make_node("MatMul", [f"x{layer}", name], [f"x{layer + 1}"]))
    first, last = (
        helper.make_tensor_value_info(f"x{layer}", TensorProto.FLOAT, ["batch", WIDTH])
        for layer in (0, LAYERS)
    )
    onnx.save(helper.make_model(helper.make_graph(nodes, "large", [first], [last], weights)), file)


def peak_memory_mb(command: list[str | Path]) -> float:
    """The most memory without a file on disk behind it that a command held, sampled from /proc."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max(peak, sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", status))))
            time.sleep(0.02)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command, b"")
    return peak / 1024


def convert() -> tuple[float, bool]:
    """The peak memory, and whether every packed weight has the elements that it came with."""
    matrix = np.random.default_rng(0).standard_normal((WIDTH, WIDTH), np.float32)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_model(folder / "large.onnx", matrix)
        peak = peak_memory_mb([ONNXCONV, folder / "large.onnx", "-o", folder])
        with safe_open(folder / "large.safetensors", "np") as file:
            sums = [file.get_tensor(key).view(np.uint32).sum() for key in file.offset_keys()]
    return peak, sums == [matrix.view(np.uint32).sum()] * LAYERS
