"""Formulas that are fused or recognised, then discontinuous readers."""

import numpy as np

from tests.differential.builder import Builder, Value
from tests.differential.draws import Shape, at
from tests.differential.generators.boundaries import steps
from tests.differential.generators.boundaries.readers import expect_exactly, read
from tests.differential.generators.boundaries.steps import (
    AWKWARD,
    apply,
    chosen,
    either_way,
    epilogue,
    fixed,
    number,
)
from tests.differential.generators.boundaries.sums import whole_numbers
from tests.differential.generators.movement import OPEN_END
from tests.differential.oracle import Array, formula
from tests.differential.registry import boundaries

# Tenths, of which nearly every product and sum must be rounded.
TENTHS = np.arange(-40, 41) / 10


def tenths(g: Builder, shape: Shape, element: str = "float32") -> Value:
    return chosen(g, shape, element, TENTHS, constant=0)


def twin(g: Builder, x: Value) -> Value:
    """Another input with the same numbers, which the converter cannot know."""
    return g.operand(x.arrays, constant=False)


def product_and_sum(g: Builder, x: Value) -> Value:
    """What a fused multiply-add would round only once."""

    def operand() -> Value:
        shape = g.narrowed(x.shape)
        return number(g, x, *AWKWARD) if g.chance() else tenths(g, shape, x.dtype.name)

    product = either_way(g, "Mul", x, operand())
    other = apply(g, "Mul", operand(), operand()) if g.chance(0.3) else operand()
    return either_way(g, g.pick("Add", "Sub", "Sum"), product, other)


def quotient(g: Builder, x: Value) -> Value:
    positive = either_way(g, "Add", apply(g, "Mul", x, x), number(g, x, 0.1, 1))
    divisor = apply(g, "Sqrt", positive) if g.chance() else positive
    if g.chance():
        return apply(g, "Div", x, divisor)
    return either_way(g, "Mul", x, apply(g, "Reciprocal", divisor))


@boundaries(weight=3)
def exact_formula(g: Builder) -> None:
    element = g.pick(*["float32"] * 4, "float64", "float16")
    x = tenths(g, [g.size(1, 4), g.size(17, 70)], element)
    others = (quotient, steps.affine, steps.there_and_back, steps.activation, steps.move)
    for step in g.shuffled([product_and_sum, *(g.pick(*others) for _ in range(g.integer(0, 3)))]):
        x = step(g, x)
    read(g, x)


@boundaries(weight=1)
def equal_operands(g: Builder) -> None:
    """Terms that cancel give 0, and so no NaN under a root, with no reader to ask for that."""
    x = tenths(g, [g.size(1, 4), g.size(17, 70)])
    if g.chance():
        other = number(g, x, *AWKWARD) if g.chance() else tenths(g, x.shape)
        terms = [apply(g, "Mul", each, other) for each in (x, twin(g, x))]
    else:
        # The variance of constant rows. Two equal numbers have an exact mean.
        pairs = g.operand([np.stack([array] * 2, -1) for array in x.arrays], constant=False)
        mean = g.node("ReduceMean", pairs, axes=[-1])
        squares = g.node("ReduceMean", apply(g, "Mul", pairs, pairs), axes=[-1])
        terms = [squares, apply(g, "Mul", mean, mean)]
    difference = either_way(g, "Sub", *terms)
    expect_exactly(g, apply(g, "Sqrt", difference) if g.chance() else difference)


def gated(g: Builder, x: Value, form: str) -> tuple[Value, Value]:
    """An activation as exporters write it, and the gate within it."""
    if form in ("Sigmoid", "Mish"):
        gate = g.node(form, x) if form == "Sigmoid" else g.node("Tanh", g.node("Softplus", x))
        return apply(g, "Mul", x, gate), gate
    if form == "Erf":
        gate = g.node("Erf", apply(g, "Div", x, number(g, x, 2**0.5)))
    else:
        cube = apply(g, "Mul", apply(g, "Mul", x, x), x)
        cubic = apply(g, "Add", x, apply(g, "Mul", cube, number(g, x, 0.044715)))
        gate = g.node("Tanh", apply(g, "Mul", cubic, number(g, x, (2 / np.pi) ** 0.5)))
    half = apply(g, "Mul", x, number(g, x, 0.5))
    return apply(g, "Mul", half, apply(g, "Add", gate, number(g, x, 1))), gate


@boundaries(weight=2)
def exact_activation(g: Builder) -> None:
    x = tenths(g, [g.size(1, 4), g.size(17, 70)])
    if g.chance():
        return read(g, epilogue(g, steps.hard_swish(g, x), axis=-1, least=0))
    # Nothing fixes the last bit of a gate, but the same ops on the same numbers agree. The second
    # gate is an output, which keeps its activation from being recognised.
    form = g.pick("Sigmoid", "Mish", "Erf", "Tanh")
    (first, _), (second, gate) = gated(g, x, form), gated(g, twin(g, x), form)
    g.outputs.append(gate)
    return expect_exactly(g, apply(g, "Equal", first, second))


def rows_with_whole_means(g: Builder, shape: Shape, axis: int) -> Value:
    """Integers whose mean along the axis is one too. A third of the rows are constant."""

    def make(rng: np.random.Generator, run: int) -> Array:
        noise = rng.integers(-3, 4, at(shape, run))
        one_each = np.take(noise, [0], axis).shape
        deviations = (noise - np.roll(noise, 1, axis)) * (rng.random(one_each) < 0.67)
        return (deviations + rng.integers(-50, 51, one_each)).astype("float32")

    return g.made(make, constant=0)


def written_norm(g: Builder, x: Value, axis: int) -> Value:
    axes = fixed(g, axis) if g.opset >= 18 else [axis]
    if g.chance(0.6):
        x = apply(g, "Sub", x, g.node("ReduceMean", x, axes=axes))
    squares = apply(g, "Mul", x, x) if g.chance() else g.node("Pow", x, number(g, x, 2))
    variance = g.node("ReduceMean", squares, axes=axes)
    root = apply(g, "Sqrt", either_way(g, "Add", variance, number(g, x, 1e-5, 0.1)))
    if g.chance(0.7):
        y = apply(g, "Div", x, root)
    else:
        y = either_way(g, "Mul", x, apply(g, "Reciprocal", root))
    for op in ("Mul", "Add")[: g.integer(0, 2)]:
        y = either_way(g, op, y, steps.channel_constant(g, y, axis))
    return y


@boundaries(weight=3)
def exact_norm(g: Builder) -> None:
    width = g.pick(7, 16, 24, 49)
    if g.chance(0.2):
        x = rows_with_whole_means(g, [g.size(1, 2), width, g.size(2, 4), g.size(2, 4)], 1)
        return read(g, written_norm(g, x, 1))
    x = rows_with_whole_means(g, [g.size(1, 3), g.size(3, 9), width], -1)
    if g.chance(0.7):
        return read(g, written_norm(g, x, -1))
    if g.chance(0.3):
        return expect_exactly(g, peaks_of_rows(g, g.node(g.pick("Softmax", "LogSoftmax"), x)))

    # One op may round as it likes, but a number that equals its row's mean gives 0.
    def normalized(x: Array, scale: Array) -> Array:
        deviations = x - x.mean(-1, np.float64, keepdims=True)
        return deviations / np.sqrt((deviations**2).mean(-1, keepdims=True) + 1e-5) * scale

    scale = chosen(g, [width], "float32", AWKWARD)
    y = g.node("LayerNormalization", x, scale, oracle=formula(normalized))
    return expect_exactly(g, apply(g, "Sign", y))


def peaks_of_rows(g: Builder, x: Value) -> Value:
    return apply(g, "Equal", x, g.node("ReduceMax", x, axes=[-1]))


def rotated(g: Builder, x: Value) -> Value:
    half = int(x.shape[-1][0]) // 2
    first, second = (
        g.node("Slice", x, *(fixed(g, each) for each in bounds))
        for bounds in ((0, half, 3), (half, OPEN_END, 3))
    )
    turned = g.node("Concat", apply(g, "Neg", second), first, axis=-1)
    terms = [either_way(g, "Mul", each, tenths(g, x.shape[2:])) for each in (x, turned)]
    return either_way(g, "Add", *terms)


def attended(g: Builder, q: Value, k: Value, v: Value, kept: Value, adds: bool) -> Value:
    """Attention to the keys that are `kept`. The mask is added to the scores, or replaces them."""
    scores = g.node("MatMul", q, g.node("Transpose", k, perm=[0, 1, 3, 2]))
    scores = apply(g, g.pick("Mul", "Div"), scores, number(g, q, 0.35, 3))
    lowest = number(g, q, -np.inf, -1e9)
    if adds:
        scores = apply(g, "Add", scores, apply(g, "Where", kept, number(g, q, 0), lowest))
    else:
        scores = apply(g, "Where", kept, scores, lowest)
    return g.node("MatMul", g.node("Softmax", scores, axis=-1), v)


@boundaries(weight=2)
def exact_attention(g: Builder) -> None:
    shape = [g.size(1, 2), g.integer(1, 3), g.size(8, g.pick(12, 70)), g.pick(4, 16, 20)]
    if g.chance():
        return read(g, rotated(g, tenths(g, shape)))

    # Queries of zeros weigh their keys alike, and each sees a power of two of them.
    def mask(rng: np.random.Generator, run: int) -> Array:
        length = at(shape[2], run)
        return rng.permuted(np.arange(length) < 2 ** rng.integers(0, 4, [length, 1]), axis=1)

    q = chosen(g, shape, "float32", [0], constant=0)
    y = attended(g, q, tenths(g, shape), whole_numbers(g, shape), g.made(mask), g.chance())
    return read(g, epilogue(g, y, axis=-1, least=0))
