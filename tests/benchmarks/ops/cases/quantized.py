"""Ops on quantised values."""

from collections.abc import Iterator

from tests.benchmarks.ops.case import FLOATS, IMAGE, TOKENS, Case, constant, random, weights

SCALE = constant(0.05, "float32")
# A scale and a zero point.
UNSIGNED = [SCALE, constant(128, "uint8")]
SIGNED = [constant(0.001, "float32"), constant(0, "int8")]
CODES = random(IMAGE, "uint8", 0, 256)


def conversions() -> Iterator[Case]:
    for dtype in FLOATS:
        yield Case("QuantizeLinear", "", [random(IMAGE, dtype), constant(0.05, dtype), UNSIGNED[1]])
        yield Case("DequantizeLinear", f"to {dtype}", [CODES, constant(0.05, dtype), UNSIGNED[1]])
    for layout, (shape, axis) in {"channel": (IMAGE, 1), "last axis": (TOKENS, 2)}.items():
        lists = [weights((shape[axis],), low=0.02), weights((shape[axis],), "int8", -9, 9)]
        yield Case("QuantizeLinear", layout, [random(shape), *lists], axis=axis)
        yield Case("DequantizeLinear", layout, [random(shape, "int8", -99, 99), *lists], axis=axis)
    blocks = [random(TOKENS, "int8", -99, 99), weights((1, 256, 24), low=0.02)]
    yield Case("DequantizeLinear", "blocks", blocks, axis=2, block_size=32)
    yield Case("DynamicQuantizeLinear", "", [random(TOKENS)], outputs=3)


def products() -> Iterator[Case]:
    # Weights of 7 bits, since ONNX Runtime's sums saturate on AVX2.
    rows, matrix = random((128, 384), "uint8", 0, 256), weights((384, 384), "int8", -63, 64)
    yield Case("MatMulInteger", "weights", [rows, matrix, UNSIGNED[1]])
    yield Case("QLinearMatMul", "weights", [rows, *UNSIGNED, matrix, *SIGNED, *UNSIGNED])
    for layout, shape in {"heads": (12, 64, 64), "tiny matrices": (4096, 4, 4)}.items():
        operands = [random(shape, "uint8", 0, 256), random(shape, "int8", -63, 64)]
        yield Case("MatMulInteger", layout, [*operands, UNSIGNED[1]])
    image = random((1, 64, 28, 28), "uint8", 0, 256)
    for layout, group in {"3x3": 1, "depthwise": 64}.items():
        filters = weights((64, 64 // group, 3, 3), "int8", -63, 64)
        operands = [image, *UNSIGNED, filters, *SIGNED, *UNSIGNED]
        yield Case("QLinearConv", layout, operands, group=group, pads=[1] * 4)
    filters = weights((64, 64, 3, 3), "uint8", 0, 128)
    yield Case("ConvInteger", "3x3", [image, filters, UNSIGNED[1]], pads=[1] * 4)
    blocks = [weights((512, 16, 16), "uint8", 0, 256), weights((512, 16))]
    for count in (1, 128):
        operands = [random((count, 512)), *blocks]
        sizes = {"K": 512, "N": 512, "bits": 4, "block_size": 32}
        yield Case("com.microsoft::MatMulNBits", f"{count} by 512", operands, **sizes)


def cases() -> Iterator[Case]:
    yield from (*conversions(), *products())
    codes = [CODES, *UNSIGNED]
    for op in ("QLinearAdd", "QLinearMul"):
        yield Case(f"com.microsoft::{op}", "", [*codes, *codes, *UNSIGNED])
    for op in ("QLinearSigmoid", "QLinearGlobalAveragePool"):
        yield Case(f"com.microsoft::{op}", "", [*codes, *UNSIGNED])
