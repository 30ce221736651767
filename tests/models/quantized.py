"""Quantised and 16-bit forms of other models, as ONNX Runtime's tools make them."""

import importlib
import logging
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnx

from tests.models import published
from tests.models.layout import MODELS, Tensors, data_set, read_samples, read_tensors

CALIBRATION_INPUTS = 4


class Calibration:
    """Shifted and scaled copies of one input, as ONNX Runtime's quantiser reads them."""

    def __init__(self, sample: Tensors) -> None:
        self.samples: Iterator[Tensors] = (
            {name: np.roll(x, 17 * i, -1) * np.float32(1 + i / 10) for name, x in sample.items()}
            for i in range(CALIBRATION_INPUTS)
        )

    def get_next(self) -> Tensors | None:
        return next(self.samples, None)


def static_int8(form: str, activations: str, source: Path, folder: Path) -> None:
    """int8 weights: QDQ has a scale for each channel, and QOperator one for each tensor."""
    tools = importlib.import_module("onnxruntime.quantization")
    tools.quantize_static(
        source / "model.onnx",
        folder / "model.onnx",
        Calibration(read_tensors(data_set(source, 0), "input")),
        quant_format=tools.QuantFormat[form],
        per_channel=form == "QDQ",
        activation_type=tools.QuantType[activations],
        weight_type=tools.QuantType.QInt8,
    )


def xenova_int8(_source: Path, folder: Path) -> None:
    """As published: dynamic quantisation, with a scale for each channel."""
    cached = published.download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")
    (folder / "model.onnx").write_bytes(cached.read_bytes())


def dynamic_uint8(source: Path, folder: Path) -> None:
    """uint8 weights with a zero point for each tensor."""
    tools = importlib.import_module("onnxruntime.quantization")
    tools.quantize_dynamic(
        source / "model.onnx", folder / "model.onnx", weight_type=tools.QuantType.QUInt8
    )


def in_float16(model: onnx.ModelProto) -> onnx.ModelProto:
    # ONNX Runtime 1.26 fails to load a float16 layer norm that is written out.
    wrapper = importlib.import_module("onnxruntime.transformers.onnx_model").OnnxModel(model)
    fusions = importlib.import_module("onnxruntime.transformers.fusion_layernorm")
    fusions.FusionLayerNormalization(wrapper).apply()
    wrapper.topological_sort()
    tools = importlib.import_module("onnxruntime.transformers.float16")
    converted: onnx.ModelProto = tools.convert_float_to_float16(model, keep_io_types=True)
    return converted


def float16(source: Path, folder: Path) -> None:
    onnx.save(in_float16(onnx.load(source / "model.onnx")), folder / "model.onnx")


def four_bits(accuracy_level: int, halves: bool, source: Path, folder: Path) -> None:
    """MatMulNBits with blocks of 32. With `halves`, everything else is float16."""
    tools = importlib.import_module("onnxruntime.quantization.matmul_nbits_quantizer")
    tools.logger.setLevel(logging.WARNING)
    quantizer = tools.MatMulNBitsQuantizer(
        onnx.load(source / "model.onnx"),
        block_size=32,
        is_symmetric=True,
        accuracy_level=accuracy_level,
    )
    quantizer.process()
    model = quantizer.model.model
    onnx.save(in_float16(model) if halves else model, folder / "model.onnx")


def bitsandbytes(source: Path, folder: Path) -> None:
    """MatMulBnb4 with NF4 codes in blocks of 64."""
    tools = importlib.import_module("onnxruntime.quantization.matmul_bnb4_quantizer")
    tools.logger.setLevel(logging.WARNING)
    model = onnx.load(source / "model.onnx")
    quantizer = tools.MatMulBnb4Quantizer(model, tools.MatMulBnb4Quantizer.NF4, block_size=64)
    quantizer.process()
    onnx.save(quantizer.model.model, folder / "model.onnx")


# The name of each one's source, and the function that makes it from that model's folder.
VARIANTS: dict[str, tuple[str, Callable[[Path, Path], None]]] = {
    "minilm-bnb4": ("minilm-xenova", bitsandbytes),
    "minilm-fp16": ("minilm-xenova", float16),
    "minilm-int8": ("minilm-xenova", xenova_int8),
    "minilm-q4": ("minilm-xenova", partial(four_bits, 0, False)),
    "minilm-q4-int8": ("minilm-xenova", partial(four_bits, 4, False)),
    "minilm-q4f16": ("minilm-xenova", partial(four_bits, 0, True)),
    "minilm-uint8": ("minilm-xenova", dynamic_uint8),
    "mobilenetv2-fp16": ("mobilenetv2", float16),
    "mobilenetv2-int8": ("mobilenetv2", partial(static_int8, "QDQ", "QUInt8")),
    "resnet18-fp16": ("resnet18", float16),
    "resnet18-int8": ("resnet18", partial(static_int8, "QDQ", "QUInt8")),
    "resnet50-fp16": ("resnet50", float16),
    "resnet50-int8": ("resnet50", partial(static_int8, "QDQ", "QInt8")),
    "resnet50-qlinear": ("resnet50", partial(static_int8, "QOperator", "QUInt8")),
    "yolo-fp16": ("yolo", float16),
    "yolo-int8": ("yolo", partial(static_int8, "QDQ", "QUInt8")),
}
# A language model whose cache is joined with Concat.
DECODERS = {"smollm2-plain-q4-int8": ("smollm2", partial(four_bits, 4, False))}


def main(name: str, folder: Path) -> None:
    source, make = (VARIANTS | DECODERS)[name]
    make(MODELS / source, folder)
    published.record(folder, read_samples(MODELS / source))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
