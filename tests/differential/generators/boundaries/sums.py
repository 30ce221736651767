"""Layers on small integers and masks, whose sums are exact in any order."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tests.differential.builder import Builder, Element, Value
from tests.differential.draws import Shape, at
from tests.differential.generators.boundaries.steps import cast, chosen, fixed
from tests.differential.oracle import Array


def blocks(rng: np.random.Generator, shape: list[int]) -> Array:
    """A mask that the channels share, with areas of ones and of zeros that hold whole windows."""
    mask = rng.random([shape[0], 1, *shape[2:]]) < 0.5
    for fill in (False, True):
        corner = [rng.integers(0, size // 2 + 1) for size in shape[2:]]
        mask[:, :, *(slice(c, c + 7) for c in corner)] = fill
    return np.broadcast_to(mask, shape)


def whole_numbers(g: Builder, shape: Shape, element: Element = "float32") -> Value:
    """An input of small integers, a mask, or rows that are constant."""
    kind = g.pick("integers", "integers", "mask", "blocks", "rows")

    def make(rng: np.random.Generator, run: int) -> Array:
        sizes = at(shape, run)
        if kind == "integers":
            return rng.integers(-8, 9, sizes)
        if kind == "rows":
            return np.broadcast_to(rng.integers(-8, 9, [*sizes[:-1], 1]), sizes)
        return (
            blocks(rng, sizes) if kind == "blocks" and len(sizes) > 2 else rng.random(sizes) < 0.7
        )

    if kind in ("mask", "blocks") and g.chance(0.3):
        return cast(g, g.made(make, constant=0), element)
    return g.made(lambda rng, run: make(rng, run).astype(element), constant=0)


def whole_weights(g: Builder, shape: Shape, element: Element = "float32") -> Value:
    options = g.pick([1], range(-3, 4), range(-3, 4), range(-9, 10))
    return chosen(g, shape, element, options, constant=0.95)


@dataclass(frozen=True)
class Convolution:
    """The sizes of a Conv or a ConvTranspose, and of an input that suits it."""

    op: str
    input: Shape
    weights: Shape
    outputs: int
    attributes: dict[str, Any]

    def on(self, g: Builder, x: Value, weights: Value, bias: Value | None = None) -> Value:
        attributes = dict(self.attributes)
        if self.op == "Conv" and g.chance(0.15):
            pads, axes = attributes.pop("pads"), x.rank - 2
            x = g.node("Pad", x, fixed(g, 0, 0, *pads[:axes], 0, 0, *pads[axes:]))
        return g.node(self.op, x, weights, bias, **attributes)


def winograd_sized(g: Builder) -> Convolution:
    """Has the channels and the pixels for which Winograd's method pays."""
    inputs, outputs = g.pick(16, 24, 32), g.pick(16, 20, 32)
    shape = [g.size(1, 2), inputs, g.size(14, 20), g.size(14, 20)]
    pads = [g.pick(1, 1, 0)] * 4
    return Convolution("Conv", shape, [outputs, inputs, 3, 3], outputs, {"pads": pads})


def any_convolution(g: Builder, op: str, grouping: tuple[int, int, int]) -> Convolution:
    """`grouping` is the number of groups, and the inputs and outputs of each."""
    groups, inputs, outputs = grouping
    axes, kernel = g.pick(1, 2, 2, 2), g.pick(1, 2, 3, 3, 5, 7)
    shape = [g.size(1, 2), groups * inputs, *(g.size(9, 13) for _ in range(axes))]
    channels = [groups * outputs, inputs] if op == "Conv" else [groups * inputs, outputs]
    attributes = {
        "group": groups,
        "pads": [g.pick(0, kernel // 2)] * 2 * axes,
        "strides": [g.pick(1, 1, 2)] * axes,
        "dilations": [g.pick(1, 1, 2) if kernel < 5 else 1] * axes,
    }
    return Convolution(op, shape, [*channels, *[kernel] * axes], groups * outputs, attributes)


def ungrouped(g: Builder) -> tuple[int, int, int]:
    return 1, g.pick(1, 3, 8, 20), g.pick(1, 5, 16, 35)


def narrow_groups(g: Builder) -> tuple[int, int, int]:
    return g.pick(2, 4, 8), g.pick(1, 2, 4), g.pick(2, 3, 4, 8)


def depthwise(g: Builder) -> tuple[int, int, int]:
    return g.pick(3, 16, 24), 1, 1
