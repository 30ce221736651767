"""Ops that read a few neighbours for each result."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tests.benchmarks.ops.case import (
    FLOATS,
    IMAGE,
    Case,
    Operand,
    Shape,
    constant,
    given,
    indices,
    random,
    weights,
)

PHOTO = (1, 3, 256, 256)
SMALL = (1, 64, 28, 28)
VOLUME = (1, 16, 16, 28, 28)
AUDIO = (1, 64, 3136)
# The shape, and the kernel, stride and padding of each axis.
POOLS = {
    "2x2": (IMAGE, 2, 2, 0),
    "3x3 stride 2": (IMAGE, 3, 2, 1),
    "5x5 stride 1": ((1, 128, 20, 20), 5, 1, 2),
    "3x3 of one channel": ((1, 1, 448, 448), 3, 1, 1),
    "1-D": (AUDIO, 4, 4, 0),
    "3-D": (VOLUME, 2, 2, 0),
}


def window(shape: Shape, kernel: int, stride: int, pad: int) -> dict[str, Any]:
    axes = len(shape) - 2
    return {"kernel_shape": [kernel] * axes, "strides": [stride] * axes, "pads": [pad] * 2 * axes}


def pools() -> Iterator[Case]:
    for layout, pool in POOLS.items():
        for op in ("MaxPool", "AveragePool"):
            yield Case(op, layout, [random(pool[0])], **window(*pool))
    halving = window(*POOLS["2x2"])
    for dtype in ("float16", "uint8"):
        yield Case("MaxPool", "2x2", [random(IMAGE, dtype, 0, 255)], **halving)
    yield Case("MaxPool", "with indices", [random(IMAGE)], outputs=2, **halving)
    yield Case("LpPool", "2x2", [random(IMAGE)], **halving)
    corners = np.arange(np.prod(IMAGE)).reshape(IMAGE)[..., ::2, ::2]
    yield Case("MaxUnpool", "", [random(SMALL), given(corners)], **halving)
    for op in ("GlobalAveragePool", "GlobalMaxPool"):
        yield Case(op, "56x56", [random(IMAGE)])
        yield Case(op, "7x7", [random((1, 2048, 7, 7))])
    yield Case("GlobalAveragePool", "7x7", [random((1, 2048, 7, 7), "float16")])
    yield Case("GlobalLpPool", "", [random(IMAGE)], opset=21)


def boxes(shape: Shape, extent: float) -> Operand:
    """Each is two corners, with a side of up to a quarter of the extent."""

    def draw(source: np.random.Generator) -> np.ndarray:
        corners = source.uniform(0, 0.75 * extent, (*shape, 2))
        return np.concatenate([corners, corners + source.uniform(1, extent / 4, (*shape, 2))], -1)

    return Operand((*shape, 4), np.dtype("float32"), draw)


def resizing() -> Iterator[Case]:
    def resize(layout: str, x: Operand, scales: list[float], **attributes: Any) -> Case:
        return Case("Resize", layout, [x, None, constant(scales, "float32")], **attributes)

    for mode in ("nearest", "linear", "cubic"):
        yield resize(f"{mode} up", random(SMALL), [1, 1, 2, 2], mode=mode)
        yield resize(f"{mode} photo", random(PHOTO), [1, 1, 0.875, 0.875], mode=mode)
    for mode in ("nearest", "linear"):
        yield resize(f"{mode} up", random(SMALL, "float16"), [1, 1, 2, 2], mode=mode)
        pixels = random((1, 256, 256, 3), "uint8", 0, 255)
        yield resize(f"{mode} pixels", pixels, [1, 0.875, 0.875, 1], mode=mode)
        yield resize(f"{mode} 3-D", random((1, 16, 8, 14, 14)), [1, 1, 2, 2, 2], mode=mode)
    yield resize("nearest 1-D", random((1, 64, 800)), [1, 1, 4])
    yield resize("antialias", random(PHOTO), [1, 1, 0.5, 0.5], mode="linear", antialias=1)


def sampling() -> Iterator[Case]:
    yield from resizing()
    grid = random((1, 56, 56, 2), low=-1.05, high=1.05)
    for mode in ("nearest", "linear", "cubic"):
        yield Case("GridSample", mode, [random(IMAGE), grid], mode=mode)
    flow = random((1, 256, 256, 2), low=-1.05, high=1.05)
    for padding in ("zeros", "border", "reflection"):
        yield Case("GridSample", f"photo {padding}", [random(PHOTO), flow], padding_mode=padding)
    for dtype in FLOATS:
        points = random((8, 300, 4, 2), dtype, -1, 1)
        yield Case("GridSample", "points", [random((8, 32, 40, 40), dtype), points])
    yield Case("GridSample", "3-D", [random(VOLUME), random((1, 16, 28, 28, 3), low=-1, high=1)])
    yield Case("AffineGrid", "", [random((1, 2, 3)), given(PHOTO)])
    regions = [random(IMAGE), boxes((50,), 56), indices((50,), 1)]
    yield Case("RoiAlign", "", regions, opset=21, output_height=7, output_width=7, sampling_ratio=2)
    regions = [
        random(IMAGE),
        given([[0, i % 9, i % 7, 20 + i % 30, 40] for i in range(50)], "float32"),
    ]
    yield Case("MaxRoiPool", "", regions, opset=21, pooled_shape=[7, 7])
    limits = [constant([100]), constant([0.5], "float32"), constant([0.25], "float32")]
    yield Case("NonMaxSuppression", "", [boxes((1, 2000), 640), random((1, 4, 2000)), *limits])
    patches = [random((1, 288, 784)), constant([28, 28]), constant([3, 3])]
    yield Case("Col2Im", "", patches, pads=[1] * 4)
    operands = [random(SMALL), weights((64, 64, 3, 3)), random((1, 18, 28, 28))]
    yield Case("DeformConv", "", operands, pads=[1] * 4)
