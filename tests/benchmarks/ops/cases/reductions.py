"""Ops that combine the elements along axes."""

from collections.abc import Iterator

from tests.benchmarks.ops.case import (
    FLOATS,
    IMAGE,
    POINTS,
    TOKENS,
    Case,
    constant,
    random,
    weights,
)

# A shape and an axis.
LINES = {
    "first axis": ((256, 768), 0),
    "middle axis": (IMAGE, 1),
    "last axis": (TOKENS, 2),
    "short last axis": (POINTS, 2),
    "last axis of 16": ((12288, 16), 1),
    "short inner axis": ((64, 1024, 3), 1),
}
RARER = "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMin ReduceProd ReduceSumSquare"
OTHER_TYPES = ("float16", "float64", "int32", "int64")


def reductions() -> Iterator[Case]:
    for layout, (shape, axis) in LINES.items():
        for op in ("ReduceSum", "ReduceMean", "ReduceMax"):
            yield Case(op, layout, [random(shape), constant([axis])])
        yield Case("ArgMax", layout, [random(shape)], axis=axis)
        yield Case("CumSum", layout, [random(shape), constant(axis)])
    for layout, axes in {"image": [2, 3], "all": [0, 1, 2, 3], "outer axes": [0, 2]}.items():
        for op in ("ReduceMean", "ReduceMax"):
            yield Case(op, layout, [random(IMAGE, low=0), constant(axes)])
    for layout in ("middle axis", "last axis"):
        shape, axis = LINES[layout]
        for op in RARER.split():
            yield Case(op, layout, [random(shape, low=0.9, high=1.1), constant([axis])])
        for dtype in OTHER_TYPES:
            for op in ("ReduceSum", "ReduceMax"):
                yield Case(op, layout, [random(shape, dtype), constant([axis])])
    for dtype in ("float16", "int32"):
        yield Case("ArgMax", "last axis", [random(TOKENS, dtype, -999, 999)], axis=2)
    yield Case("ReduceMax", "last axis", [random(TOKENS, "uint8", 0, 255), constant([2])])
    yield Case("ArgMin", "last axis", [random(TOKENS)], axis=2)
    yield Case("CumSum", "last axis", [random(TOKENS, "int64"), constant(2)])
    yield Case("CumProd", "last axis", [random(TOKENS, low=0.9, high=1.1), constant(2)], opset=26)


def norms() -> Iterator[Case]:
    for layout, (shape, axis) in LINES.items():
        yield Case("Softmax", layout, [random(shape)], axis=axis)
    for layout in ("middle axis", "last axis", "short last axis"):
        shape, axis = LINES[layout]
        for op in ("LogSoftmax", "Hardmax", "LpNormalization"):
            yield Case(op, layout, [random(shape)], axis=axis)
    for dtype in ("float16", "float64"):
        yield Case("Softmax", "last axis", [random(TOKENS, dtype)])
    for dtype in FLOATS:
        for width in (768, 16):
            x, scale = random((196608 // width, width), dtype), weights((width,), dtype)
            yield Case("LayerNormalization", f"of {width}", [x, scale, scale])
            yield Case("RMSNormalization", f"of {width}", [x, scale])
        x, scale = random(IMAGE, dtype), weights((64,), dtype, 0.5, 1)
        yield Case("BatchNormalization", "", [x, *[scale] * 4])
        yield Case("InstanceNormalization", "", [x, scale, scale])
        yield Case("GroupNormalization", "", [x, scale, scale], num_groups=8)
    yield Case("BatchNormalization", "rows", [random((3072, 64)), *[weights((64,), low=0.1)] * 4])
    yield Case("MeanVarianceNormalization", "", [random(IMAGE)])
    yield Case("LRN", "", [random(IMAGE)], size=5)
    x, scale = random(TOKENS), weights((768,))
    yield Case("com.microsoft::SkipLayerNormalization", "", [x, x, scale, scale], epsilon=1e-5)
