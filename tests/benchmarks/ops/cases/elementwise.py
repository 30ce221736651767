"""Functions of single elements."""

from collections.abc import Iterator

from onnx import TensorProto, helper

from tests.benchmarks.ops.case import (
    ALL_FLOATS,
    FLOATS,
    IMAGE,
    NUMBERS,
    POINTS,
    TOKENS,
    Case,
    constant,
    dtype_of,
    random,
    weights,
)

# The functions of each range of inputs.
DOMAINS = {
    (-3, 3): """Abs Asinh Atan Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid HardSwish
        LeakyRelu Mish Neg Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Swish Tan
        Tanh ThresholdedRelu""",
    (-0.99, 0.99): "Acos Asin Atanh",
    (1, 9): "Acosh Log Reciprocal Sqrt",
}
OTHER_TYPES = {
    "float16": "Abs Erf Exp Gelu HardSwish LeakyRelu Neg Relu Sigmoid Sqrt Tanh",
    "float64": "Abs Exp Floor Log Neg Relu Sigmoid Sin Sqrt Tanh",
    "int32": "Abs Neg Relu",
    "int64": "Abs Neg Sign",
}
BROADCASTS = {
    "scalar": (TOKENS, ()),
    "row": (TOKENS, (768,)),
    "column": (TOKENS, (256, 1)),
    "channel": (IMAGE, (64, 1, 1)),
    "channel of a small image": ((1, 4096, 7, 7), (4096, 1, 1)),
    "short row": (POINTS, (3,)),
    "short column": (POINTS, (65536, 1)),
    "outer": ((512, 1), (384,)),
    "mask": ((1, 12, 128, 128), (1, 1, 128, 128)),
}


def functions() -> Iterator[Case]:
    for (low, high), ops in DOMAINS.items():
        for op in ops.split():
            others = [dtype for dtype, names in OTHER_TYPES.items() if op in names.split()]
            for dtype in ("float32", *others):
                yield Case(op, "", [random(IMAGE, dtype, low, high)])
    yield Case("Gelu", "tanh", [random(TOKENS)], approximate="tanh")
    for op in ("BiasGelu", "FastGelu"):
        yield Case(f"com.microsoft::{op}", "", [random(TOKENS), weights((768,))])
    yield Case("com.microsoft::QuickGelu", "", [random(TOKENS)])


def arithmetic() -> Iterator[Case]:
    for op in ("Add", "Mul", "Div", "Max"):
        for dtype in NUMBERS:
            yield Case(op, "", [random(IMAGE, dtype, -99, 99), random(IMAGE, dtype, 1, 9)])
    for op in ("Sub", "Min", "Sum", "Mean"):
        yield Case(op, "", [random(IMAGE), random(IMAGE)])
    yield Case("Sum", "of four", [random(IMAGE)] * 4)
    yield Case("Add", "", [random(IMAGE, "uint8", 0, 99)] * 2)
    for layout, (a, b) in BROADCASTS.items():
        for dtype in FLOATS:
            yield Case("Add", layout, [random(a, dtype), random(b, dtype)])
    for dtype in ("float32", "int32", "int64"):
        dividends = random(IMAGE, dtype, -999, 999)
        yield Case("Div", "scalar", [dividends, constant(7, dtype)])
        yield Case("Mod", "scalar", [dividends, constant(7, dtype)], fmod=int(dtype == "float32"))
    for dtype in (*FLOATS, "int64", "uint8"):
        yield Case("Clip", "", [random(IMAGE, dtype), constant(0, dtype), constant(2, dtype)])
    for dtype in FLOATS:
        yield Case("PRelu", "channel", [random(IMAGE, dtype), weights((64, 1, 1), dtype)])
    yield Case("PRelu", "row", [random(TOKENS), weights((768,))])
    for exponent in (2, 3, 0.5, 2.2):
        yield Case("Pow", f"to {exponent}", [random(IMAGE, low=0), constant(exponent, "float32")])
    for dtype in ALL_FLOATS:
        yield Case("Pow", "", [random(IMAGE, dtype, 0.5), random(IMAGE, dtype)])


def logic() -> Iterator[Case]:
    for dtype in (*NUMBERS, "uint8"):
        x = random(IMAGE, dtype)
        yield Case("Equal", "", [x, x])
        yield Case("Greater", "scalar", [x, constant(1, dtype)])
        yield Case("Where", f"of {dtype}", [random(IMAGE, "bool"), x, x])
    for op in ("Less", "LessOrEqual", "GreaterOrEqual"):
        yield Case(op, "", [random(IMAGE), random(IMAGE)])
    scores, mask = BROADCASTS["mask"]
    yield Case("Where", "mask", [random(mask, "bool"), random(scores), constant(-9, "float32")])
    for op in ("IsNaN", "IsInf"):
        for dtype in FLOATS:
            yield Case(op, "", [random(IMAGE, dtype)])
    yield Case("Not", "", [random(IMAGE, "bool")])
    for op in ("And", "Or", "Xor"):
        yield Case(op, "", [random(IMAGE, "bool")] * 2)
    yield Case("And", "outer", [random(shape, "bool") for shape in BROADCASTS["outer"]])
    yield Case("BitwiseNot", "", [random(IMAGE, "int32")])
    for op in ("BitwiseAnd", "BitwiseOr", "BitwiseXor"):
        yield Case(op, "", [random(IMAGE, "int32", 0, 999)] * 2)
    for dtype in ("uint8", "uint32"):
        operands = [random(IMAGE, dtype, 0, 255), constant(4, dtype)]
        yield Case("BitShift", "scalar", operands, direction="RIGHT")


def casts() -> Iterator[Case]:
    others = ("float16", "bfloat16", "float64", "int64", "int32", "uint8", "bool")
    pairs = [("float32", other) for other in others]
    pairs += [("int64", "int32"), ("int64", "bool"), ("float16", "int64"), ("float16", "bool")]
    pairs += [("float16", "uint8"), ("float64", "int64")]
    for pair in pairs:
        for source, target in (pair, pair[::-1]):
            to = helper.np_dtype_to_tensor_dtype(dtype_of(target))
            yield Case("Cast", f"to {target}", [random(IMAGE, source, 0, 99)], to=to)
    yield Case("BitCast", "", [random(IMAGE)], opset=26, to=TensorProto.INT32)
