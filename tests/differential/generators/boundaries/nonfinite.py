"""A NaN or an infinity in an input reaches the results that depend on it, and no others.

No weight is zero, so it is never in doubt which results those are.
"""

import numpy as np

from tests.differential.builder import Builder, Value
from tests.differential.draws import Shape, at
from tests.differential.generators.boundaries import formulas, sums
from tests.differential.generators.boundaries.steps import (
    apply,
    channel_constant,
    chosen,
    either_way,
    number,
)
from tests.differential.oracle import Array, Unsuitable
from tests.differential.registry import boundaries

FACTORS = (-1, -0.7, -0.3, 0.4, 0.6, 1)


def poisoned(g: Builder, shape: Shape, poisons: tuple[float, ...] = ()) -> Value:
    """Moderate numbers, of which one or two are not finite."""

    def make(rng: np.random.Generator, run: int) -> Array:
        array = rng.uniform(-2, 2, at(shape, run)).astype("float32")
        places = rng.integers(0, array.size, rng.integers(1, 3))
        array.flat[places] = rng.choice(poisons or (np.nan, np.inf, -np.inf), places.size)
        return array

    return g.made(make, constant=0)


def weights(g: Builder, shape: Shape, terms: int) -> Value:
    """Weights with which a sum of so many terms stays moderate."""
    return chosen(g, shape, "float32", np.array(FACTORS) / np.sqrt(terms), constant=0.95)


def epilogue(g: Builder, y: Value, axis: int) -> Value:
    for _ in range(g.integer(0, 2)):
        y = either_way(g, g.pick("Mul", "Add"), y, channel_constant(g, y, axis, FACTORS))
    return g.pick(
        lambda: y,
        lambda: y,
        lambda: apply(g, "Relu", y),
        lambda: either_way(g, "Add", y, poisoned(g, y.shape)),
        lambda: apply(g, "Where", g.node("IsNaN", y), number(g, y, 77), y),
    )()


def expect_contained(g: Builder, reached: Value, output: Value) -> None:
    finite = np.concatenate([np.isfinite(array).ravel() for array in reached.arrays])
    if finite.all() or finite.mean() < 0.25:
        raise Unsuitable("nothing is reached, or nearly all")
    g.outputs.append(output)


def contain_in(g: Builder, layer: sums.Convolution) -> None:
    terms = int(np.prod(layer.weights)) // layer.outputs
    bias = g.maybe(weights(g, [layer.outputs], 1))
    y = layer.on(g, poisoned(g, layer.input), weights(g, layer.weights, terms), bias)
    if g.chance(0.2):
        y = g.node("AveragePool", y, kernel_shape=[2] * (y.rank - 2))
    expect_contained(g, y, epilogue(g, y, axis=1))


@boundaries(weight=2)
def nonfinite_winograd(g: Builder) -> None:
    contain_in(g, sums.winograd_sized(g))


@boundaries(weight=2)
def nonfinite_groups(g: Builder) -> None:
    contain_in(g, sums.any_convolution(g, "Conv", sums.narrow_groups(g)))


@boundaries(weight=2)
def nonfinite_conv(g: Builder) -> None:
    op, grouping = g.pick(
        ("Conv", sums.ungrouped),
        ("Conv", sums.depthwise),
        ("ConvTranspose", sums.ungrouped),
        ("ConvTranspose", sums.narrow_groups),
    )
    contain_in(g, sums.any_convolution(g, op, grouping(g)))


def attention(g: Builder) -> Value:
    """A NaN in a query spoils its row, and one in a key the rows whose mask keeps that key."""
    shape = [g.size(1, 2), g.integer(2, 3), g.size(3, g.pick(8, 70)), g.pick(4, 16)]
    spoiled = g.pick(0, 1, 1)
    q, k, v = (
        poisoned(g, shape, (np.nan,)) if i == spoiled else g.tensor(shape, "float32", (-1, 1))
        for i in range(3)
    )
    causal = g.made(lambda _, run: np.tri(at(shape[2], run), dtype=bool))
    return formulas.attended(g, q, k, v, causal, adds=spoiled == 0 and g.chance())


@boundaries(weight=3)
def nonfinite_rows(g: Builder) -> None:
    width = g.pick(6, 16, 34)
    shape = [g.size(1, 2), g.size(3, 15), width]
    y = g.pick(
        lambda: g.node("MatMul", poisoned(g, shape), weights(g, [width, g.pick(5, 40)], width)),
        lambda: formulas.written_norm(g, poisoned(g, shape), -1),
        lambda: formulas.rotated(g, poisoned(g, [1, *shape])),
        lambda: attention(g),
    )()
    expect_contained(g, y, epilogue(g, y, axis=-1))
