"""Ops that work on each element by itself."""

import math
from functools import reduce

import numpy as np
from onnx import helper

from tests.differential.builder import Builder
from tests.differential.oracle import Array, agreed, formula, is_float, reference, runtime
from tests.differential.registry import ops


def divide(a: Array, b: Array) -> Array:
    return a / b if is_float(a.dtype) else (a - np.fmod(a, b)) // b


BINARY = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": divide,
    "Equal": np.equal,
    "Less": np.less,
    "Greater": np.greater,
    "LessOrEqual": np.less_equal,
    "GreaterOrEqual": np.greater_equal,
    "And": np.logical_and,
    "Or": np.logical_or,
    "Xor": np.logical_xor,
    "BitwiseAnd": np.bitwise_and,
    "BitwiseOr": np.bitwise_or,
    "BitwiseXor": np.bitwise_xor,
}


@ops(
    "Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Celu Cos Cosh Elu Exp Floor Gelu "
    "HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Log Mish Neg Not Reciprocal Relu Round "
    "Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu",
    since=6,
)
def unary(g: Builder) -> None:
    extremes = g.chance()
    g.test(
        g.tensor(g.shape(), extremes=extremes and g.op != "Shrink"),
        oracle=agreed if extremes else runtime,
        **{name: g.maybe(0.25, 1.0, 2.0) for name in ("alpha", "beta", "gamma", "lambd")},
        **{name: g.maybe(0, 1) for name in ("detect_negative", "detect_positive")},
        bias=g.maybe(1.0),
        approximate=g.maybe("none", "tanh"),
    )


@ops("Erf", since=13)
def erf(g: Builder) -> None:
    # ONNX Runtime turns NaN into 1.
    oracle = formula(lambda x: np.vectorize(math.erf, [float])(x.astype(float)))
    g.test(g.tensor(g.shape(), extremes=True), oracle=oracle)


@ops(" ".join(BINARY))
def binary(g: Builder) -> None:
    shape, element, extremes = g.shape(), g.element(), g.chance()
    whole_divisor = g.op == "Div" and not is_float(element)
    bounds = (
        g.pick((1, 5), (2, 5) if element.kind == "u" else (-5, -2)) if whole_divisor else (-4, 4)
    )
    if g.opset >= 7:
        a = g.tensor(g.narrowed(shape), element, extremes=extremes)
        b = g.tensor(g.narrowed(shape), element, bounds, extremes and not whole_divisor)
        return g.test(a, b, oracle=formula(BINARY[g.op]))
    first = g.integer(0, len(shape))
    last = g.integer(first, len(shape))
    ones = (1,) * (len(shape) - last)
    return g.test(
        g.tensor(shape, element),
        g.tensor(shape[first:last], element, bounds),
        broadcast=1,
        axis=first if ones and first < last else None,
        oracle=formula(lambda a, b: BINARY[g.op](a, b.reshape(b.shape + ones))),
    )


@ops("Mod")
def mod(g: Builder) -> None:
    shape, element = g.shape(), g.element()
    fmod = 1 if is_float(element) else g.maybe(0, 1)
    a = g.tensor(g.narrowed(shape), element, (-9, 9), extremes=not is_float(element))
    b = g.tensor(
        g.narrowed(shape), element, (1, 5) if element.kind == "u" or g.chance() else (-5, -1)
    )
    # ONNX Runtime takes the fmod of integers in doubles, which rounds the large ones.
    g.test(a, b, fmod=fmod, oracle=formula(np.fmod if fmod else np.mod))


@ops("Pow", since=7)
def power(g: Builder) -> None:
    shape, element = g.shape(), g.element()
    exponent = g.element("T1")
    if is_float(element) and is_float(exponent) and g.chance():
        b = g.literal(g.pick(2, 3, 0.5, -0.5, -1, 0, 1, 1.5, 4, -2), exponent)
    else:
        b = g.tensor(g.narrowed(shape), exponent, (-4 if is_float(element) else 0, 4))
    a = g.tensor(g.narrowed(shape), element, (-4 if is_float(element) else 1, 4))
    g.test(a, b, oracle=formula(lambda a, b: a.astype(float) ** b.astype(float)))


@ops("BitShift")
def bit_shift(g: Builder) -> None:
    shape, element = g.shape(), g.element()
    a = g.tensor(g.narrowed(shape), element, (0, 200), extremes=True)
    b = g.tensor(g.narrowed(shape), element, (0, 8 * element.itemsize - 1))
    g.test(a, b, direction=g.pick("LEFT", "RIGHT"), oracle=reference)


@ops("Min Max Sum Mean")
def variadic(g: Builder) -> None:
    shape, element, extremes = g.shape(), g.element(), g.chance()
    count = g.pick(1, 2, 3, 5, 11)
    shapes = [g.narrowed(shape) if g.opset >= 8 else shape for _ in range(count)]
    extremes = extremes and (g.op in ("Min", "Max") or element.itemsize > 2)
    function = {"Min": np.minimum, "Max": np.maximum}.get(g.op, np.add)

    def combine(*arrays: Array) -> Array:
        result = reduce(function, [a.astype(float) if is_float(element) else a for a in arrays])
        return result / count if g.op == "Mean" else result

    g.test(
        *(g.tensor(each, element, extremes=extremes) for each in shapes), oracle=formula(combine)
    )


@ops("Where")
def where(g: Builder) -> None:
    shape, element = g.shape(), g.element()
    operands = [g.tensor(g.narrowed(shape), each) for each in ("bool", element, element)]
    g.test(*operands, oracle=formula(np.where))


@ops("Clip", since=6)
def clip(g: Builder) -> None:
    x = g.tensor(g.shape())
    if g.opset < 11:
        return g.test(x, min=g.maybe(-1.0, 0.0), max=g.maybe(0.5, 6.0))
    return g.test(x, *(g.tensor([], x.dtype) if g.chance(0.7) else None for _ in range(2)))


@ops("PRelu", since=7)
def prelu(g: Builder) -> None:
    x = g.tensor(g.shape())
    slope = g.tensor(g.narrowed(x.shape), x.dtype)
    g.test(x, slope, oracle=formula(lambda x, slope: np.where(x < 0, x * slope, x)))


@ops("Cast CastLike", since=6)
def cast(g: Builder) -> None:
    source, target = g.element("T1"), g.element("T2")
    if "O" in (source.kind, target.kind) or "e8m0" in target.name:
        target = source
    # A float outside the range of an integer type has no defined result.
    truncates = is_float(source) and "int" in target.name
    bounds = (0, 1.9) if truncates else (-7, 7)
    x = g.tensor(g.shape(), source, bounds, extremes=not truncates and source.itemsize > 1)
    like = g.tensor([1], target) if g.op == "CastLike" else None
    g.test(x, like, to=helper.np_dtype_to_tensor_dtype(target), oracle=reference)


@ops("BitCast")
def bit_cast(g: Builder) -> None:
    width = g.pick(16, 32, 64)
    source, target = g.shuffled([f"{kind}{width}" for kind in ("int", "uint", "float")])[:2]
    to = helper.np_dtype_to_tensor_dtype(np.dtype(target))
    g.test(g.tensor(g.shape(), source), to=to, oracle=formula(lambda x: x.view(target)))


@ops("Dropout", since=7)
def dropout(g: Builder) -> None:
    x = g.tensor(g.shape(), g.pick("float32", "float64", "float16"))
    training = g.literal(False, "bool") if g.chance() else None
    g.test(x, ratio=0.25, training_mode=training, outputs=g.integer(1, 2) if g.opset >= 12 else 1)


@ops("Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike")
def random(g: Builder) -> None:
    """Only the shape can be compared."""
    x = g.tensor(g.shape(2, 2, low=1), "float32", (0, 1))
    inputs = [] if g.op in ("RandomNormal", "RandomUniform") else [x]
    y = g.node(g.op, *inputs, shape=g.integers(2, 1, 4), sample_size=g.maybe(3))
    g.outputs.append(g.node("Shape", y))
