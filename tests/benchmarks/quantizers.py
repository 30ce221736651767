"""`onnxconv quantize`, and ONNX Runtime's quantisers at their best."""

import importlib
import json
import logging
import subprocess
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import onnx

from tests.benchmarks.compiled import read_samples
from tests.models.layout import ONNXCONV

PRODUCTS = ["Conv", "MatMul", "Gemm", "Gather"]


def ours(model: Path, samples: Path, tolerance: float, target: Path, *options: str) -> Any:
    """The command's report, with the seconds that it took."""
    command = [ONNXCONV, "quantize", model, "--samples", samples, "--tolerance", str(tolerance)]
    start = time.perf_counter()
    report = json.loads(subprocess.check_output([*command, "-o", target, "--json", *options]))
    return report | {"seconds": time.perf_counter() - start}


def prepare(model: Path, target: Path) -> None:
    """As ONNX Runtime's manual advises. Scales by channel need opset 13."""
    loaded = onnx.load(model)
    if loaded.opset_import[0].version < 13:
        loaded = onnx.version_converter.convert_version(loaded, 13)
    onnx.save(loaded, target)
    tools = importlib.import_module("onnxruntime.quantization.shape_inference")
    tools.quant_pre_process(target, target, skip_symbolic_shape=True)


def theirs(model: Path, samples: Path, folder: Path) -> Iterator[tuple[str, Path]]:
    """Each form's title and file. All have a scale for each channel."""
    logging.disable(logging.WARNING)
    tools = importlib.import_module("onnxruntime.quantization")
    prepared = folder / "prepared.onnx"
    prepare(model, prepared)
    for title, ops in ("quantize_static", None), ("quantize_static, products", PRODUCTS):
        inputs = read_samples(samples)
        reader = SimpleNamespace(get_next=lambda inputs=inputs: next(inputs, None))
        with redirect_stdout(None):
            tools.quantize_static(
                prepared,
                folder / f"{title}.onnx",
                reader,
                op_types_to_quantize=ops,
                per_channel=True,
                activation_type=tools.QuantType.QUInt8,
            )
        yield title, folder / f"{title}.onnx"
    tools.quantize_dynamic(prepared, folder / "dynamic.onnx", per_channel=True)
    yield "quantize_dynamic", folder / "dynamic.onnx"


def their_four_bits(model: Path, target: Path, symmetric: bool, ops: tuple[str, ...]) -> None:
    """Blocks of 32. For embeddings, the tool stamps opset 21 on a model without converting it."""
    tools = importlib.import_module("onnxruntime.quantization.matmul_nbits_quantizer")
    logging.disable(logging.WARNING)
    quantizer = tools.MatMulNBitsQuantizer(
        onnx.version_converter.convert_version(onnx.load(model), 21),
        block_size=32,
        is_symmetric=symmetric,
        op_types_to_quantize=ops,
    )
    quantizer.process()
    onnx.save(quantizer.model.model, target)
