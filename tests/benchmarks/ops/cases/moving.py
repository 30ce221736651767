"""Ops that move or make elements by a fixed rule."""

from collections.abc import Iterator

from onnx import TensorProto, helper

from tests.benchmarks.ops.case import IMAGE, POINTS, TOKENS, WIDTHS, Case, constant, given, random

PIXELS = (1, 256, 256, 3)
PLANES = (1, 3, 256, 256)
CUBE = (64, 56, 56)
TRANSPOSES = {
    "matrix": ((512, 384), [1, 0]),
    "to channels last": (IMAGE, [0, 2, 3, 1]),
    "colours to planes": (PIXELS, [0, 3, 1, 2]),
    "planes to colours": (PLANES, [0, 2, 3, 1]),
    "heads": ((1, 256, 12, 64), [0, 2, 1, 3]),
    "keys": ((1, 256, 12, 64), [0, 2, 3, 1]),
    "short last axis": ((256, 256, 3), [1, 0, 2]),
    "small matrices": ((12288, 4, 4), [0, 2, 1]),
    "channel shuffle": ((1, 2, 116, 28, 28), [0, 2, 1, 3, 4]),
}
# The shape, and then the start, end, axis and step.
SLICES = {
    "middle axis": (CUBE, 4, 52, 1, 1),
    "last axis": (TOKENS, 0, 384, 2, 1),
    "short last axis": (POINTS, 0, 2, 2, 1),
    "one of a short last axis": (POINTS, 1, 2, 2, 1),
    "every other": (TOKENS, 0, 768, 2, 2),
    "backwards": (TOKENS, -1, -999, 2, -1),
}


def joining() -> Iterator[Case]:
    for layout, axis in {"first axis": 0, "middle axis": 1, "last axis": 2}.items():
        yield Case("Concat", layout, [random(CUBE)] * 2, axis=axis)
        yield Case("Split", layout, [random(CUBE)], outputs=2, axis=axis, num_outputs=2)
    for dtype in WIDTHS:
        yield Case("Concat", "short last axis", [random((50000, 2), dtype)] * 2, axis=1)
        yield Case("Concat", "columns", [random((50000, 1), dtype)] * 4, axis=1)
        points = [random(POINTS, dtype)]
        yield Case("Split", "short last axis", points, outputs=3, axis=2, num_outputs=3)
    yield Case("Concat", "uneven", [random((8400, n)) for n in (4, 1, 20)], axis=1)


def repeating() -> Iterator[Case]:
    yield Case("Tile", "first axis", [random((16, 56, 56)), constant([4, 1, 1])])
    yield Case("Tile", "last axis", [random((64, 56, 14)), constant([1, 1, 4])])
    yield Case("Tile", "every axis", [random((32, 28, 28)), constant([2, 2, 2])])
    for dtype in WIDTHS:
        yield Case("Tile", "short last axis", [random((16384, 3), dtype), constant([1, 4])])
        yield Case("Expand", "short last axis", [random((65536, 1), dtype), given([65536, 3])])
    yield Case("Expand", "row", [random((768,)), given(TOKENS)])
    yield Case("Expand", "short row", [random((3,)), given(POINTS)])
    yield Case("Expand", "column", [random((256, 1)), given(TOKENS)])
    yield Case("Expand", "heads", [random((1, 4, 1, 256, 64)), given([1, 4, 3, 256, 64])])
    yield Case("Expand", "mask", [random((1, 1, 1, 512), "bool"), given([1, 1, 512, 512])])


def padding() -> Iterator[Case]:
    around = constant([0, 0, 2, 2] * 2)
    for mode in ("constant", "reflect", "edge", "wrap"):
        yield Case("Pad", mode, [random(IMAGE), around], mode=mode)
    for dtype in ("float16", "uint8"):
        yield Case("Pad", "constant", [random(IMAGE, dtype), around])
    for mode in ("constant", "reflect"):
        yield Case("Pad", f"{mode} pixels", [random(PIXELS), constant([0, 8, 8, 0] * 2)], mode=mode)
    yield Case("Pad", "reflect audio", [random((4, 48000)), constant([0, 512] * 2)], mode="reflect")
    yield Case("Pad", "short last axis", [random(POINTS), constant([0, 0, 0, 0, 0, 1])])
    yield Case("CenterCropPad", "", [random(PLANES), constant([224, 224])], axes=[2, 3])


def making() -> Iterator[Case]:
    one = helper.make_tensor("one", TensorProto.FLOAT, [1], [1])
    yield Case("ConstantOfShape", "", [given(IMAGE)], value=one)
    yield Case("EyeLike", "", [random((448, 448))])
    for dtype in ("float32", "int64"):
        yield Case("Range", "", [given(0, dtype), given(200000, dtype), given(1, dtype)])
    for dtype in ("float32", "bool"):
        yield Case("Trilu", "", [random((448, 448), dtype)], upper=0)


def cases() -> Iterator[Case]:
    yield from (*joining(), *repeating(), *padding(), *making())
    for number, (layout, (shape, order)) in enumerate(TRANSPOSES.items()):
        for dtype in WIDTHS if number < 4 else WIDTHS[:1]:
            yield Case("Transpose", layout, [random(shape, dtype)], perm=order)
    for layout, (shape, *cut) in SLICES.items():
        yield Case("Slice", layout, [random(shape), *(constant([each]) for each in cut)])
    for block in (2, 4):
        for mode in ("DCR", "CRD"):
            yield Case(
                "DepthToSpace", f"{mode} {block}", [random(IMAGE)], blocksize=block, mode=mode
            )
        yield Case("SpaceToDepth", f"{block}", [random(PLANES)], blocksize=block)
    yield Case("ReverseSequence", "", [random((64, 8, 384)), random((8,), "int64", 32, 64)])
