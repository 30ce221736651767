"""Arithmetic on sizes, at lengths for which it rounds or wraps."""

from fractions import Fraction

import numpy as np

from tests.differential.builder import Builder, Value
from tests.differential.draws import DATA_SETS
from tests.differential.generators.boundaries.readers import expect_exactly
from tests.differential.generators.boundaries.steps import FUNCTIONS, apply, cast, fixed
from tests.differential.oracle import Array, Unsuitable
from tests.differential.registry import boundaries

RATIOS = ((160, 441), (441, 160), (147, 160), (1, 3), (2, 3), (7, 10), (1, 49), (3, 4), (1, 2))
MOST_STORED = 300_000


def length_of_input(g: Builder, lengths: list[int]) -> Value:
    """A size as int64[1]. A large one is that of an empty tensor, which takes no room."""
    if g.chance(0.15):
        lengths = lengths[:1] * DATA_SETS
    rest = [0] if max(lengths) > MOST_STORED else []
    x = g.operand([np.zeros([length, *rest], "uint8") for length in lengths], constant=False)
    return g.node("Gather", g.node("Shape", x), fixed(g, 0))


def use_as_size(g: Builder, size: Value) -> None:
    """Makes an output of the size, and often of the shape of a tensor that has it."""
    expect_exactly(g, size)
    if g.chance() and min(array.min() for array in size.arrays) >= 0:
        empty = g.node("ConstantOfShape", g.node("Concat", size, fixed(g, 0), axis=0))
        expect_exactly(g, g.node("Shape", empty))


def lengths_that_differ(
    g: Builder, scaling: list[tuple[str, float]], rounding: str, element: str
) -> list[int]:
    """Lengths for which the floats give another integer than exact arithmetic does."""
    most = 4000 if element == "float16" else g.pick(MOST_STORED, MOST_STORED, 2**26)
    first = g.integer(1, max(most - MOST_STORED, 1))
    lengths = np.arange(first, min(first + MOST_STORED, most))
    found: Array = lengths.astype(element)
    ratio = Fraction(1)
    for op, operand in scaling:
        stored = np.array(operand, element)
        with np.errstate(over="ignore"):
            found = FUNCTIONS[op](found, stored)
        ratio *= Fraction(float(stored)) ** (1 if op == "Mul" else -1)
    exact = lengths.astype(np.longdouble) * ratio.numerator / ratio.denominator
    function = FUNCTIONS.get(rounding, np.trunc)
    differing = lengths[np.isfinite(found) & (function(found) != function(exact))].tolist()
    if not differing:
        raise Unsuitable("the floats are exact for these lengths")
    return [*(g.pick(*differing) for _ in range(DATA_SETS - 1)), g.integer(1, 100)]


@boundaries(weight=4)
def float_sizes(g: Builder) -> None:
    element = g.pick(*["float32"] * 4, "float64", "float16")
    up, down = g.pick(*RATIOS)
    scaling = g.pick(
        *[[("Mul", up), ("Div", down)]] * 4,
        *[[("Div", down), ("Mul", up)]] * 2,
        [("Mul", up / down)],
        [("Div", down / up)],
    )
    rounding = g.pick("Floor", "Ceil", "Round", "Cast")
    size = length_of_input(g, lengths_that_differ(g, scaling, rounding, element))
    if scaling[0] == ("Mul", up) and element != "float16" and g.chance():
        # For lengths that the float holds, this product is rounded just as the other.
        size, scaling = apply(g, "Mul", size, fixed(g, up)), scaling[1:]
    y = cast(g, size, element)
    for op, operand in scaling:
        y = apply(g, op, y, g.literal([operand], element, 1))
    if rounding != "Cast":
        y = apply(g, rounding, y)
    use_as_size(g, cast(g, y, "int64"))


@boundaries(weight=2)
def integer_sizes(g: Builder) -> None:
    """A product that wraps, and then steps for which that matters."""
    element = g.pick("int32", "int32", "int32", "uint32", "int16", "uint8")
    limit = int(np.iinfo(element).max)
    lengths = [*g.integers(DATA_SETS - 1, 70_000, MOST_STORED), g.integer(1, 9)]
    x = cast(g, length_of_input(g, lengths), element)

    def constant(*options: int) -> Value:
        return g.literal([g.pick(*options)], element, 1)

    y = apply(g, "Mul", x, g.pick(x, constant(limit // 9 + 2, limit // 2001 + 3)))
    if g.chance(0.3):
        y = apply(g, g.pick("Add", "Sub"), y, constant(limit, 1))
    y = g.pick(
        lambda: y,
        lambda: apply(g, g.pick("Div", "Mod"), y, constant(3, 7, 100)),
        lambda: g.node(g.pick("Min", "Max"), y, x),
        lambda: apply(g, g.pick("Less", "Greater"), y, x),
    )()
    use_as_size(g, cast(g, y, "int64"))


@boundaries(weight=1)
def resized_sizes(g: Builder) -> None:
    """The corners align with the size as it is rounded down, as in PyTorch and ONNX Runtime."""
    x = g.tensor([1, g.size(1, 3), g.size(5, 15), g.size(5, 15)], "float32")
    scales = [1.0, 1.0, *(g.pick(0.5, 0.625, 0.75, 1.25, 1.5, 2.5) for _ in range(2))]
    if not any((size * scale % 1).any() for size, scale in zip(x.shape, scales, strict=True)):
        raise Unsuitable("the sizes are whole numbers")
    mode, grid = g.pick("linear", "cubic"), "align_corners"
    y = g.node("Resize", x, scales=scales, mode=mode, coordinate_transformation_mode=grid)
    g.outputs.append(y)
