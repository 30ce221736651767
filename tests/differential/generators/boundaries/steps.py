"""Ops that have one right result, bit for bit: single roundings, and moves."""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from tests.differential.builder import Builder, Element, Value
from tests.differential.draws import Shape, at
from tests.differential.generators.elementwise import BINARY
from tests.differential.generators.movement import OPEN_END
from tests.differential.oracle import Array, Unsuitable, formula

Step = Callable[[Builder, Value], Value]

# A product with one of these, or with its reciprocal, must be rounded.
AWKWARD = (3, 7, 9, 10, 49, -6, 0.1, 0.3, 1.1, -0.7, 1 / 3)

# NumPy rounds these as IEEE 754 says, which ONNX Runtime does not promise.
FUNCTIONS: dict[str, Callable[..., Array]] = BINARY | {
    "Abs": np.abs,
    "Ceil": np.ceil,
    "Clip": lambda x, low, high: np.minimum(np.maximum(x, low), high),
    "Floor": np.floor,
    "Max": np.maximum,
    "Min": np.minimum,
    "Mod": np.fmod,
    "Neg": np.negative,
    "PRelu": lambda x, slope: np.where(x < 0, x * slope, x),
    "Reciprocal": np.reciprocal,
    "Relu": lambda x: np.maximum(x, np.zeros_like(x)),
    "Round": np.rint,
    "Sign": np.sign,
    "Sqrt": np.sqrt,
    "Sum": np.add,
    "Where": np.where,
}


def apply(g: Builder, op: str, *inputs: Value) -> Value:
    return g.node(op, *inputs, fmod=1, oracle=formula(FUNCTIONS[op]))


def either_way(g: Builder, op: str, a: Value, b: Value) -> Value:
    return apply(g, op, *g.shuffled([a, b]))


def cast(g: Builder, x: Value, element: Element) -> Value:
    to = helper.np_dtype_to_tensor_dtype(np.dtype(element))
    return g.node("Cast", x, to=to, oracle=formula(lambda array: array.astype(element)))


def number(g: Builder, like: Value, *options: float) -> Value:
    return g.literal(g.pick(*options), like.dtype, 1)


def fixed(g: Builder, *entries: int) -> Value:
    return g.literal(list(entries), constant=1)


def chosen(g: Builder, shape: Shape, element: Element, options: Any, constant: float = 1) -> Value:
    """A tensor of numbers from a list."""
    return g.made(
        lambda rng, run: np.asarray(rng.choice(options, at(shape, run))).astype(element), constant
    )


def channel_constant(g: Builder, x: Value, axis: int, options: Any = AWKWARD) -> Value:
    """One number, or one for each position on the axis."""
    along = [x.shape[axis], *[1] * (x.rank - 1 - axis % x.rank)]
    return chosen(g, g.pick([], along), x.dtype, options)


def affine(g: Builder, x: Value, axis: int = -1) -> Value:
    """What a layer would fold into its weights and its bias."""
    op, other = g.pick("Div", "Div", "Mul", "Mul", "Add", "Sub"), channel_constant(g, x, axis)
    return apply(g, op, x, other) if op == "Div" else either_way(g, op, x, other)


def there_and_back(g: Builder, x: Value) -> Value:
    """Steps that would cancel, if they did not round."""
    if g.chance(0.25):
        return cast(g, cast(g, x, g.pick("float16", "float32", "float64")), x.dtype)
    first, second = g.pick(("Div", "Mul"), ("Mul", "Div"), ("Add", "Sub"))
    other = number(g, x, *((0.1, 1536) if first == "Add" else AWKWARD))
    return apply(g, second, apply(g, first, x, other), other)


def activation(g: Builder, x: Value) -> Value:
    return g.pick(
        lambda: apply(g, g.pick("Relu", "Relu", "Abs", "Neg"), x),
        lambda: apply(g, "Clip", x, number(g, x, 0, -2.5), number(g, x, 6, 20)),
        lambda: apply(g, "PRelu", x, number(g, x, 0.1, 0.3)),
        lambda: either_way(g, g.pick("Min", "Max"), x, number(g, x, 0.3, 1)),
        lambda: apply(g, "Sqrt", apply(g, "Abs", x)),
        lambda: apply(g, "Where", g.tensor(g.narrowed(x.shape), "bool"), x, number(g, x, 0, 1)),
    )()


def hard_swish(g: Builder, x: Value) -> Value:
    shifted = either_way(g, "Add", x, number(g, x, 3))
    gate = apply(g, "Clip", shifted, number(g, x, 0), number(g, x, 6))
    return g.pick(
        lambda: apply(g, "Div", either_way(g, "Mul", x, gate), number(g, x, 6)),
        lambda: either_way(g, "Mul", x, apply(g, "Div", gate, number(g, x, 6))),
        lambda: either_way(g, "Mul", apply(g, "Mul", x, gate), number(g, x, 1 / 6)),
    )()


def in_branches(g: Builder, x: Value, op: str) -> Value:
    """The op on a float32 value, inside an If."""

    def branch(side: str) -> Any:
        name = f"{g.prefix}_{len(g.values)}_{side}"
        result = helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
        return helper.make_graph([helper.make_node(op, [x.name], [name])], side, [], [result])

    branches = {f"{side}_branch": branch(side) for side in ("then", "else")}
    return g.node("If", g.tensor([], "bool", constant=0), captures=[x], **branches)


def move(g: Builder, x: Value) -> Value:
    axis = g.integer(0, x.rank - 1)
    return g.pick(
        lambda: g.node("Transpose", x, perm=g.shuffled(range(x.rank))),
        lambda: g.node("Flatten", x, axis=axis),
        lambda: g.node("Reshape", x, fixed(g, 0, -1)),
        lambda: g.node("Slice", x, *(fixed(g, each) for each in (0, OPEN_END, axis, 2))),
        lambda: g.node("Concat", x, x, axis=axis),
        lambda: g.node("Gather", x, fixed(g, -1, 0), axis=axis),
        lambda: g.node("Pad", x, fixed(g, *g.integers(2 * x.rank, 0, 1))),
        lambda: g.node("Tile", x, fixed(g, *(1 + (each == axis) for each in range(x.rank)))),
        lambda: in_branches(g, x, "Identity") if x.dtype == np.float32 else g.node("Identity", x),
    )()


def require_finite(x: Value) -> None:
    if not all(np.isfinite(array).all() for array in x.arrays):
        raise Unsuitable("a number is not finite")


def epilogue(g: Builder, x: Value, axis: int, least: int = 1) -> Value:
    """Steps after a layer whose channels are on `axis`."""
    for _ in range(g.integer(least, 2)):
        x = affine(g, x, axis) if g.chance(0.8) else there_and_back(g, x)
    for _ in range(g.pick(0, 0, 1, 2)):
        x = g.pick(activation, activation, move, move, hard_swish)(g, x)
    return x
