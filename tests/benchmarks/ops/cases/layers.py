"""Matrix products, convolutions, and layers over sequences."""

from collections.abc import Iterator
from typing import Any

from tests.benchmarks.ops.case import FLOATS, NUMBERS, Case, Shape, indices, random, weights

PRODUCTS = {
    "heads": ((12, 128, 64), (12, 64, 128)),
    "tiny matrices": ((8192, 4, 4), (8192, 4, 4)),
    "points": ((65536, 3), (3, 3)),
    "row": ((1, 512), (512, 512)),
    "column": ((512, 512), (512, 1)),
    "dot products": ((2048, 1, 64), (2048, 64, 1)),
}
EINSUMS: dict[str, list[Shape]] = {
    "bhid,bhjd->bhij": [(1, 12, 128, 64)] * 2,
    "bqc,bchw->bqhw": [(1, 100, 64), (1, 64, 40, 40)],
    "ij,ij->i": [(512, 384)] * 2,
    "i,j->ij": [(512,), (384,)],
    "ijk->kj": [(64, 56, 56)],
}
# The input, the weights and the attributes.
CONVS: dict[str, tuple[Shape, Shape, dict[str, Any]]] = {
    "3x3": ((1, 64, 28, 28), (64, 64, 3, 3), {"pads": [1] * 4}),
    "1x1": ((1, 128, 28, 28), (128, 128, 1, 1), {}),
    "depthwise": ((1, 64, 56, 56), (64, 1, 3, 3), {"group": 64, "pads": [1] * 4}),
    "stem": ((1, 3, 112, 112), (32, 3, 7, 7), {"strides": [2, 2], "pads": [3] * 4}),
    "grouped": ((1, 128, 28, 28), (128, 4, 3, 3), {"group": 32, "pads": [1] * 4}),
    "dilated": ((1, 64, 28, 28), (64, 64, 3, 3), {"dilations": [2, 2], "pads": [2] * 4}),
    "depthwise multiplier": ((1, 32, 56, 56), (64, 1, 3, 3), {"group": 32, "pads": [1] * 4}),
    "one channel": ((1, 1, 256, 256), (1, 1, 5, 5), {"pads": [2] * 4}),
    "1-D": ((1, 64, 1000), (64, 64, 5), {"pads": [2, 2]}),
    "1-D depthwise": ((1, 256, 500), (256, 1, 31), {"group": 256, "pads": [15, 15]}),
    "long one-channel filter": ((1, 1, 16000), (1, 1, 255), {}),
    "3-D": ((1, 16, 8, 28, 28), (32, 16, 3, 3, 3), {"pads": [1] * 6}),
}
DOUBLING = {"strides": [2, 2], "pads": [1] * 4}
TRANSPOSED_CONVS: dict[str, tuple[Shape, Shape, dict[str, Any]]] = {
    "4x4": ((1, 64, 28, 28), (64, 32, 4, 4), DOUBLING),
    "grouped": ((1, 64, 28, 28), (64, 16, 4, 4), {"group": 4, **DOUBLING}),
    "depthwise": ((1, 64, 28, 28), (64, 1, 4, 4), {"group": 64, **DOUBLING}),
    "1-D": ((1, 128, 200), (128, 64, 16), {"strides": [8], "pads": [4, 4]}),
    "3-D": ((1, 32, 8, 14, 14), (32, 16, 2, 2, 2), {"strides": [2] * 3}),
}


def products() -> Iterator[Case]:
    for dtype in NUMBERS:
        yield Case("MatMul", "", [random((256, 256), dtype)] * 2)
    for dtype in (*FLOATS, "float64"):
        yield Case("MatMul", "weights", [random((128, 384), dtype), weights((384, 384), dtype)])
    for layout, shapes in PRODUCTS.items():
        for dtype in ("float32", "float64"):
            yield Case("MatMul", layout, [random(shape, dtype) for shape in shapes])
    for dtype in ("float32", "float64"):
        operands = [random((128, 384), dtype), weights((384, 384), dtype), weights((384,), dtype)]
        yield Case("Gemm", "weights", operands, transB=1)
    yield Case("Gemm", "transposed", [random((256, 256))] * 2, transA=1, transB=1)
    for equation, operand_shapes in EINSUMS.items():
        yield Case("Einsum", equation, list(map(random, operand_shapes)), equation=equation)
    for shape in ((4096, 3, 3), (16, 32, 32)):
        yield Case("Det", f"of {shape[1]}", [random(shape, low=-0.5, high=0.5)])


def convolutions() -> Iterator[Case]:
    for op, table, halves in (("Conv", CONVS, 3), ("ConvTranspose", TRANSPOSED_CONVS, 1)):
        for number, (layout, (x, w, attributes)) in enumerate(table.items()):
            for dtype in FLOATS if number < halves else FLOATS[:1]:
                yield Case(op, layout, [random(x, dtype), weights(w, dtype)], **attributes)
    yield Case("Conv", "computed weights", [random((1, 64, 28, 28)), random((64, 64, 3, 3))])


def sequences() -> Iterator[Case]:
    for op, gates in {"RNN": 1, "GRU": 3, "LSTM": 4}.items():
        matrix = weights((1, gates * 128, 128), low=-0.05, high=0.05)
        for batch in (1, 16):
            operands = [random((50, batch, 128)), matrix, matrix]
            yield Case(op, f"batch of {batch}", operands, hidden_size=128)
    for dtype in FLOATS:
        heads = random((1, 12, 128, 64), dtype, -1, 1)
        yield Case("Attention", "", [heads] * 3)
        table = weights((512, 32), dtype, -1, 1)
        yield Case("RotaryEmbedding", "", [heads, table, table, indices((1, 128), 512)])
    yield Case("Attention", "causal", [random((1, 12, 128, 64))] * 3, is_causal=1)
    yield Case("Attention", "one query", [random((1, 12, 1, 64)), *[random((1, 12, 512, 64))] * 2])
