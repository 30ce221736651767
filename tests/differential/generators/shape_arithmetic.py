"""Random arithmetic on the dims of tensors, which the converter does with symbols."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from onnx import TensorProto

from tests.differential.builder import Builder, Value
from tests.differential.draws import DATA_SETS
from tests.differential.generators.movement import OPEN_END
from tests.differential.oracle import Rejected
from tests.differential.registry import graphs

Step = Callable[[Builder, Value, Value], Value]


def number(g: Builder, *options: float, element: str = "int64") -> Value:
    return g.literal([g.pick(*options)], element, 1)


def nonzero(value: Value) -> Value:
    if not all(array.all() for array in value.arrays):
        raise Rejected("the divisor is zero")
    return value


def small(value: Value) -> Value:
    if not all(array.min() >= 0 and array.max() < 200 for array in value.arrays):
        raise Rejected("it cannot be a size")
    return value


def arithmetic(g: Builder, a: Value, b: Value) -> Value:
    return g.node(g.pick("Add", "Sub", "Sub", "Mul", "Min", "Max"), *g.shuffled([a, b]))


def division(g: Builder, a: Value, b: Value) -> Value:
    return g.node(g.pick("Div", "Mod"), a, nonzero(b), fmod=g.maybe(0, 1))


def unary(g: Builder, a: Value, _: Value) -> Value:
    return g.node(g.pick("Neg", "Abs", "Sign"), a)


def comparison(g: Builder, a: Value, b: Value) -> Value:
    def compare(a: Value, b: Value) -> Value:
        return g.node(g.pick("Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"), a, b)

    condition = compare(a, b) if g.chance(0.8) else g.node("Cast", a, to=TensorProto.BOOL)
    if g.chance(0.3):
        condition = g.node(g.pick("And", "Or", "Xor"), condition, compare(b, number(g, 0, 1, 3)))
    if g.chance(0.2):
        condition = g.node("Not", condition)
    if g.chance(0.3):
        return g.node("Cast", condition, to=TensorProto.INT64)
    return g.node("Where", condition, *g.shuffled([a, g.pick(b, number(g, -1, 0, 1))]))


def through_float(g: Builder, a: Value, b: Value) -> Value:
    element, to = g.pick(("float32", TensorProto.FLOAT), ("float64", TensorProto.DOUBLE))
    y = g.node("Cast", a, to=to)
    for _ in range(g.integer(1, 2)):
        factor = number(g, 2, 3, 7, -4, 0.5, 1.25, -1.5, 0.1, element=element)
        other = factor if g.chance(0.7) else g.node("Cast", nonzero(b), to=to)
        y = g.node(g.pick("Div", "Div", "Mul", "Mul", "Add", "Max"), y, other)
    if g.chance(0.7):
        y = g.node(g.pick("Floor", "Ceil", "Round"), y)
    return g.node("Cast", y, to=TensorProto.INT64)


def through_integer(g: Builder, a: Value, _: Value) -> Value:
    to = g.pick(TensorProto.INT32, TensorProto.INT32, TensorProto.UINT8, TensorProto.UINT32)
    return g.node("Cast", g.node("Cast", a, to=to), to=TensorProto.INT64)


def reduction(g: Builder, a: Value, b: Value) -> Value:
    op = g.pick("ReduceProd", "ReduceSum", "ReduceMax", "ReduceMin")
    return g.node(op, g.node("Concat", a, b, number(g, 1, 2), axis=0))


def length_of_range(g: Builder, a: Value, b: Value) -> Value:
    start, limit = (g.node("Squeeze", each) for each in g.shuffled([a, b]))
    positions = g.node("Range", start, limit, g.literal(g.pick(1, 2, 3, -1, -2), constant=1))
    g.outputs.append(positions)
    return g.node("Shape", positions)


def length_of_slice(g: Builder, a: Value, b: Value) -> Value:
    x = g.node("ConstantOfShape", small(a)) if g.chance() else g.tensor([g.size(0, 9)], "float32")
    step = g.pick(1, 1, 2, 3, -1, -2)
    start, end = g.shuffled([b, g.pick(a, number(g, 0, 1, -1, -3, 4))])
    end = g.pick(end, number(g, OPEN_END if step > 0 else -OPEN_END))
    part = g.node("Slice", x, start, end, number(g, 0), number(g, step))
    g.outputs.append(part)
    return g.node("Shape", part)


def length_after_op(g: Builder, a: Value, b: Value) -> Value:
    x = g.node("ConstantOfShape", small(a))
    y = g.pick(
        lambda: g.node("Tile", x, small(b)),
        lambda: g.node("Expand", x, small(b)),
        lambda: g.node("Pad", x, g.node("Concat", small(b), number(g, 0, 2), axis=0)),
        lambda: g.node("Concat", x, g.node("ConstantOfShape", small(b)), axis=0),
        lambda: g.node("Reshape", x, g.node("Concat", number(g, -1), nonzero(b), axis=0)),
    )()
    g.outputs.append(y)
    return g.node("Gather", g.node("Shape", y), number(g, 0))


STEPS: tuple[Step, ...] = (
    *[arithmetic] * 5,
    *[division] * 4,
    *[comparison, through_float, length_of_slice] * 2,
    unary,
    through_integer,
    reduction,
    length_of_range,
    length_after_op,
)


@graphs(weight=6)
def shape_arithmetic(g: Builder) -> None:
    g.opset = max(g.opset, 13)
    sizes = [
        np.array(g.shuffled([g.pick(0, 1, 2), *g.integers(DATA_SETS - 1, 1, 13)])) for _ in range(2)
    ]
    shape = g.node("Shape", g.tensor(sizes, "float32", constant=0))
    values = [g.node("Gather", shape, number(g, axis, axis - 2)) for axis in range(2)]
    for _ in range(20):
        a = g.pick(*values, *values[-2:] * 3)
        b = g.pick(*values) if g.chance() else number(g, -7, -3, -2, -1, 0, 1, 2, 2, 3, 4, 6)
        with suppress(Rejected):
            result = g.pick(*STEPS)(g, a, b)
            if max(np.abs(array).max() for array in result.arrays) < 2000:
                values.append(result)
    g.outputs.append(g.node("Concat", *values, axis=0))
