"""Exact sums, then steps that a layer would take over, then discontinuous readers.

Only the last layer before a reader is exact. So no data passes through two layers, unless nothing
about the first could round.
"""

import numpy as np

from tests.differential.builder import Builder, Value
from tests.differential.draws import Shape, dtype_named
from tests.differential.generators.boundaries import sums
from tests.differential.generators.boundaries.readers import expect_exactly, peaks, read
from tests.differential.generators.boundaries.steps import (
    AWKWARD,
    apply,
    cast,
    chosen,
    either_way,
    epilogue,
    fixed,
    number,
)
from tests.differential.generators.boundaries.sums import whole_numbers, whole_weights
from tests.differential.registry import boundaries


def batch_norm(g: Builder, x: Value) -> Value:
    """Rounds at most once, in whatever order its formula is evaluated."""
    if g.chance():
        lists = (AWKWARD, [0], [0], [0.75])
    else:
        lists = ([0.5, 1, -2, 3], range(-3, 4), range(-3, 4), [0.75, 3.75, 15.75])
    operands = (chosen(g, x.shape[1:2], x.dtype, options) for options in lists)
    return g.node("BatchNormalization", x, *operands, epsilon=0.25)


def finish_layer(g: Builder, y: Value, axis: int, least: int = 1) -> None:
    if g.chance(0.1):
        g.outputs.append(y)
    if axis == 1 and g.chance(0.3):
        y, least = batch_norm(g, y), 0
    if g.chance(0.2):
        residual = chosen(g, y.shape, y.dtype, AWKWARD, constant=0)
        y = either_way(g, "Add", y, residual)
    read(g, epilogue(g, y, axis, least))


def convolved(g: Builder, layer: sums.Convolution, x: Value | None = None) -> Value:
    bias = whole_weights(g, [layer.outputs]) if g.chance(0.4) else None
    return layer.on(g, x or whole_numbers(g, layer.input), whole_weights(g, layer.weights), bias)


@boundaries(weight=3)
def exact_conv(g: Builder) -> None:
    grouping = g.pick(sums.ungrouped, sums.ungrouped, sums.narrow_groups, sums.depthwise)
    layer, x = sums.any_convolution(g, "Conv", grouping(g)), None
    if grouping is sums.depthwise and g.chance():
        batch, channels, *pixels = layer.input
        narrow = whole_numbers(g, [batch, 4, *pixels])
        wide = g.node("Conv", narrow, whole_weights(g, [channels, 4, *[1] * len(pixels)]))
        x = apply(g, "Relu", wide)
    finish_layer(g, convolved(g, layer, x), axis=1)


@boundaries(weight=2)
def exact_winograd(g: Builder) -> None:
    layer = sums.winograd_sized(g)
    y = convolved(g, layer)
    if g.chance(0.2):
        y = either_way(g, g.pick("Add", "Sub"), y, convolved(g, layer))
    finish_layer(g, y, axis=1, least=0)


@boundaries(weight=2)
def exact_conv_transpose(g: Builder) -> None:
    grouping = g.pick(sums.ungrouped, sums.ungrouped, sums.ungrouped, sums.narrow_groups)(g)
    finish_layer(g, convolved(g, sums.any_convolution(g, "ConvTranspose", grouping)), axis=1)


def rows(g: Builder, depth: int, most_axes: int = 2) -> Shape:
    """Often one row, which has kernels of its own."""
    leading = [g.size(1, g.pick(1, 3, 20)) for _ in range(g.integer(1, most_axes))]
    return [*leading, depth]


def gemm(g: Builder, depth: int, count: int) -> Value:
    x, flipped = whole_numbers(g, rows(g, depth, 1)), g.pick(0, 1)
    w = whole_weights(g, [count, depth] if flipped else [depth, count])
    if g.chance():
        # With C as well, it would be open whether the product and the sum round once or twice.
        return g.node("Gemm", x, w, transB=flipped, alpha=float(g.pick(*AWKWARD)))
    c = whole_weights(g, [count])
    return g.node("Gemm", x, w, c, transB=flipped, alpha=g.maybe(0.5), beta=g.maybe(2.0))


@boundaries(weight=3)
def exact_product(g: Builder) -> None:
    depth, count = g.pick(3, 16, 49, 70), g.pick(5, 16, 40, 70)
    if g.chance(0.4):
        return finish_layer(g, gemm(g, depth, count), axis=1, least=g.pick(0, 1))
    x = whole_numbers(g, rows(g, depth))
    y = g.pick(
        lambda: g.node("MatMul", x, whole_weights(g, [depth, count])),
        lambda: g.node("MatMul", x, g.node("Transpose", whole_weights(g, [count, depth]))),
        lambda: g.node("Einsum", x, whole_weights(g, [count, depth]), equation="...k,nk->...n"),
    )()
    return finish_layer(g, y, axis=-1)


@boundaries(weight=2)
def exact_narrow_weights(g: Builder) -> None:
    """Weights in 8 or 16 bits, with scales that are powers of two."""
    depth, count = g.pick(32, 64, 256), g.pick(16, 24, 40)
    element, middle = g.pick(("int8", 0), ("uint8", 128))

    def codes() -> Value:
        return chosen(g, [depth, count], element, range(middle - 100, middle + 101))

    def dequantized() -> Value:
        lists = g.pick([], [count])
        scale = chosen(g, lists, "float32", [1, 0.25, 1 / 64])
        zero = g.maybe(chosen(g, lists, element, range(middle - 2, middle + 3)))
        return g.node("DequantizeLinear", codes(), scale, zero, axis=1)

    if g.chance(0.25):
        # Small codes, since ONNX Runtime's 8-bit sums saturate on some processors.
        x = chosen(g, rows(g, depth), "uint8", range(16), constant=0)
        y = cast(g, g.node("MatMulInteger", x, codes(), g.literal(7, "uint8", 1)), "float32")
    elif g.chance(0.25):
        w = cast(g, whole_weights(g, [depth, count], "float16"), "float32")
        y = g.node("MatMul", whole_numbers(g, rows(g, depth)), w)
    else:
        y = g.node("MatMul", whole_numbers(g, rows(g, depth)), dequantized())
    finish_layer(g, y, axis=-1, least=g.pick(0, 1, 1))


@boundaries(weight=1)
def exact_long_row(g: Builder) -> None:
    """Sums that stay under 2²⁴, unless the zero point of the weights is taken off after them."""
    depth, count = 4096, g.pick(16, 24)
    element, middle = g.pick(("int8", 0), ("uint8", 128))
    codes = chosen(g, [depth, count], element, range(middle - 12, middle + 13))
    scale = chosen(g, [count], "float32", [1, 0.25, 1 / 64])
    w = g.node("DequantizeLinear", codes, scale, chosen(g, [count], element, [middle]), axis=1)
    x = chosen(g, [g.size(1, g.pick(1, 1, 3)), depth], "float32", range(256), constant=0)
    read(g, g.node("MatMul", x, w))


@boundaries(weight=2)
def exact_mean(g: Builder) -> None:
    """The mean of an exact sum is one division."""
    side = g.pick(3, 5, 7, 7)
    x = whole_numbers(g, [g.size(1, 2), g.pick(3, 16, 20), side, g.pick(side, 2 * side)])
    if g.chance(0.4):
        # So that the channels come last.
        x = g.node("Conv", x, whole_weights(g, [g.pick(5, 16), x.shape[1], 1, 1]))
    window = {"kernel_shape": [side] * 2, "pads": [g.pick(0, side // 2)] * 4}
    y = g.pick(
        lambda: g.node("AveragePool", x, **window, count_include_pad=g.maybe(1)),
        lambda: g.node("GlobalAveragePool", x),
        lambda: g.node("ReduceMean", x, axes=g.pick([2, 3], [-1], [1])),
        lambda: g.node(g.pick("ReduceSum", "ReduceL1", "ReduceSumSquare"), x, axes=[2, 3]),
    )()
    read(g, epilogue(g, y, axis=1, least=0))


def copied(g: Builder, x: Value) -> Value:
    """`x` again, from an op that may have no use for wider floats."""
    return g.pick(
        lambda: g.node("Tile", x, fixed(g, *[1] * x.rank)),
        lambda: g.node("MaxPool", x, kernel_shape=[1] * (x.rank - 2)),
        lambda: g.node("Trilu", x, g.literal(-1000, constant=1)),
        lambda: cast(g, cast(g, x, "float64"), x.dtype),
    )()


@boundaries(weight=4)
def exact_half(g: Builder) -> None:
    """A sum that is exact in float32, and has to be rounded to 16 bits for all its readers."""
    element = dtype_named(g.pick("float16", "float16", "bfloat16"))
    if element.name == "bfloat16":
        g.opset = 23
    depth, side, fractions = g.pick(16, 32, 48), g.pick(4, 6), np.arange(-63, 64) / 64
    x = chosen(g, [g.size(1, g.pick(1, 6)), depth], element, fractions, constant=0)
    w = chosen(g, [depth, side * side], element, fractions)
    y = g.node(g.pick("MatMul", "MatMul", "Gemm"), x, w)
    if g.chance(0.4):
        g.outputs.append(y if g.chance() else g.node("Tanh", y))
    if g.chance(0.4):
        y = either_way(g, g.pick("Add", "Mul"), y, number(g, y, *AWKWARD))
    heat = g.node("Reshape", y, fixed(g, -1, 1, side, side))
    # The first two hold however wide the value is kept, provided that it is one value.
    g.pick(
        lambda: expect_exactly(g, apply(g, "Sub", heat, copied(g, heat))),
        lambda: expect_exactly(g, peaks(g, heat)),
        lambda: read(g, epilogue(g, heat, axis=-1, least=0)),
        lambda: read(g, epilogue(g, cast(g, heat, "float32"), axis=-1, least=0)),
    )()
