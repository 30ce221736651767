"""Ops whose data says which elements they take."""

from collections.abc import Iterator

import numpy as np

from tests.benchmarks.ops.case import (
    TOKENS,
    WIDTHS,
    Case,
    constant,
    given,
    indices,
    permutations,
    random,
)

CUBE = (64, 56, 56)
AXES = {"first axis": 0, "middle axis": 1, "last axis": 2}
# The shape, the axis and K.
TOP_K = {
    "of a vocabulary": ((1, 150000), 1, 50),
    "of proposals": ((1, 25200), 1, 1000),
    "of many rows": ((1024, 256), 1, 8),
    "of short rows": ((16384, 8), 1, 2),
    "best of many rows": ((1024, 256), 1, 1),
    "sorting rows": ((256, 256), 1, 256),
    "middle axis": ((8, 100, 256), 1, 5),
}


def gathering() -> Iterator[Case]:
    for layout, axis in AXES.items():
        yield Case("Gather", layout, [random(CUBE), indices((56,), 56)], axis=axis)
        yield Case("GatherElements", layout, [random(CUBE), indices(CUBE, 56)], axis=axis)
    for dtype in WIDTHS:
        yield Case("Gather", "embedding", [random((2000, 384), dtype), indices((1, 512), 2000)])
        yield Case("Gather", "table", [random((256,), dtype), indices(CUBE, 256)])
    yield Case("Gather", "short rows", [random((9000, 4)), indices((50000,), 9000)])
    yield Case("Gather", "column", [random((65536, 4)), constant(1)], axis=1)
    yield Case("Gather", "colours", [random((65536, 3)), constant([2, 1, 0])], axis=1)
    yield Case("GatherElements", "one a row", [random((50000, 4)), indices((50000, 1), 4)], axis=1)
    yield Case("GatherElements", "boxes", [random((9000, 4)), indices((9000, 4), 9000)])
    yield Case("GatherElements", "last axis", [indices(CUBE, 99), indices(CUBE, 56)], axis=2)
    yield Case("GatherND", "elements", [random(CUBE), indices((50000, 3), 56)])
    yield Case("GatherND", "rows", [random(CUBE), indices((3584, 2), 56)])
    yield Case("Compress", "elements", [random((200000,)), random((200000,), "bool")])
    yield Case("Compress", "rows", [random((512, 384)), random((512,), "bool")], axis=0)
    yield Case("NonZero", "vector", [random((200000,), "bool")])
    yield Case("NonZero", "cube", [random(CUBE, "bool")])
    yield Case("NonZero", "sparse", [given(np.eye(448), "float32")])


def scattering() -> Iterator[Case]:
    x = random(CUBE)
    for layout, axis in AXES.items():
        yield Case("ScatterElements", layout, [x, permutations(CUBE, axis), x], axis=axis)
    yield Case("ScatterElements", "add", [x, indices(CUBE, 64), x], reduction="add")
    for layout, shape in {"rows": (512, 384), "elements": (50000,)}.items():
        x = random(shape)
        yield Case("ScatterND", layout, [x, permutations((shape[0], 1), 0), x])
        yield Case(
            "ScatterND", f"add {layout}", [x, indices((shape[0], 1), 99), x], reduction="add"
        )
    cache = [random((1, 8, 384, 64)), random((1, 8, 1, 64)), given([100])]
    yield Case("TensorScatter", "", cache)
    for depth in (4, 100):
        classes = indices((200000 // depth,), depth)
        yield Case("OneHot", f"of {depth}", [classes, constant(depth), constant([0, 1], "float32")])


def sorting() -> Iterator[Case]:
    for layout, (shape, axis, k) in TOP_K.items():
        yield Case("TopK", layout, [random(shape), constant([k])], outputs=2, axis=axis)
    for dtype in ("float16", "int64"):
        operands = [random(TOKENS, dtype, -999, 999), constant([8])]
        yield Case("TopK", "of many rows", operands, outputs=2)
    yield Case("Unique", "", [indices((20000,), 1000)], outputs=4)


def cases() -> Iterator[Case]:
    yield from (*gathering(), *scattering(), *sorting())
