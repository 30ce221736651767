"""Ops that turn a last bit into another answer, with operands for which they would.

All that reaches one through elementwise and moving ops must be computed as the file says. So
their results are compared with no tolerance.
"""

import ml_dtypes
import numpy as np

from tests.differential.builder import Builder, Value
from tests.differential.generators.boundaries.steps import (
    FUNCTIONS,
    apply,
    cast,
    either_way,
    in_branches,
    number,
    require_finite,
)
from tests.differential.oracle import Array, Unsuitable

COMPARISONS = ("Equal", "Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual")


def elements(x: Value) -> Array:
    return np.concatenate([array.ravel() for array in x.arrays])


def neighbours(array: Array) -> list[Array]:
    return [np.nextafter(array, np.array(end, array.dtype)) for end in (-np.inf, np.inf)]


def one_of(g: Builder, x: Value) -> Value:
    """A number that occurs in `x`, as a constant."""
    every = elements(x)
    return number(g, x, float(every[g.integer(0, every.size - 1)]))


def against_threshold(g: Builder, x: Value) -> Value:
    return either_way(g, g.pick(*COMPARISONS), x, one_of(g, x))


def against_equal_operand(g: Builder, x: Value) -> Value:
    """The other operand is an input, which equals `x` or is a last bit away from it."""

    def nearly(rng: np.random.Generator, run: int) -> Array:
        array = x.arrays[run]
        below, above = neighbours(array)
        side = np.where(array == 0, 0, rng.choice([-1, 0, 0, 1], array.shape))
        return np.where(side < 0, below, np.where(side > 0, above, array))

    return either_way(g, g.pick(*COMPARISONS), x, g.made(nearly, constant=0))


def magnified(g: Builder, x: Value) -> Value:
    """`x` times the power of two that makes the last bit of its largest number worth 1."""
    _, exponent = np.frexp(float(np.abs(elements(x)).max()))
    with np.errstate(over="ignore"):
        factor = number(g, x, 2.0 ** (ml_dtypes.finfo(x.dtype).nmant + 1 - int(exponent)))
    y = apply(g, "Mul", x, factor)
    require_finite(y)
    return y


def to_integer(g: Builder, x: Value) -> Value:
    op = g.pick("Floor", "Ceil", "Round", "Cast")
    function, every = FUNCTIONS.get(op, np.trunc), elements(x)
    below, above = neighbours(every[every != 0])
    on_edges = np.mean(function(below) != function(above))
    if on_edges < 0.05 or float(np.abs(every).max()) > 2**24 or g.chance(0.3):
        x = magnified(g, x)
    if op == "Cast":
        return cast(g, x, g.pick("int32", "int64"))
    return in_branches(g, x, op) if x.dtype == np.float32 and g.chance(0.1) else apply(g, op, x)


def sign(g: Builder, x: Value) -> Value:
    difference = either_way(g, "Sub", x, one_of(g, x))
    return apply(g, "Sign", difference) if g.chance(0.7) else cast(g, difference, "bool")


def remainder(g: Builder, x: Value) -> Value:
    return apply(g, "Mod", x, number(g, x, 1, 2, 0.5, 3))


def peaks(g: Builder, x: Value) -> Value:
    """Where `x` equals the largest number around it, ties included."""
    if x.rank in (3, 4) and g.chance():
        axes = x.rank - 2
        largest = g.node("MaxPool", x, kernel_shape=[3] * axes, pads=[1] * 2 * axes)
    else:
        largest = g.node("ReduceMax", x, axes=[g.axis(x.rank)])
    return either_way(g, g.pick("Equal", "GreaterOrEqual"), x, largest)


def expect_exactly(g: Builder, result: Value) -> None:
    g.outputs.append(result)
    g.exact.add(result)


def read(g: Builder, x: Value) -> None:
    """Makes outputs of one or two discontinuous readers of `x`."""
    require_finite(x)
    if np.unique(elements(x).astype(np.float64)).size < 2:
        raise Unsuitable("all the numbers are equal")
    strong = g.pick(against_equal_operand, against_equal_operand, to_integer, to_integer, remainder)
    expect_exactly(g, strong(g, x))
    if g.chance(0.6):
        expect_exactly(g, g.pick(against_threshold, against_threshold, sign, peaks)(g, x))
    if g.chance(0.1):
        # Every reader sees the same bits, so these ties are ties too.
        last = g.pick(0, 1)
        expect_exactly(g, g.node("ArgMax", x, axis=g.axis(x.rank), select_last_index=last))
