"""Products, convolutions, pools, resizing and the other layers of networks."""

from dataclasses import replace
from typing import Any

import numpy as np

from tests.differential.builder import Builder, Value
from tests.differential.draws import Size
from tests.differential.oracle import (
    Feed,
    Question,
    Rejected,
    Results,
    agreed,
    formula,
    is_float,
    reference,
    runtime,
)
from tests.differential.registry import ops


def product_shapes(g: Builder) -> tuple[list[Size | int], list[Size | int]]:
    batch = [g.size(0, 3) for _ in range(g.pick(0, 0, 1, 2))]
    m, k, n = g.width(), g.width(), g.width()
    return g.pick([k], *[[*g.narrowed(batch), m, k]] * 5), g.pick(
        [k], [k, n], *[[*g.narrowed(batch), k, n]] * 4
    )


@ops("MatMul")
def matmul(g: Builder) -> None:
    (left, right), element = product_shapes(g), g.element()
    oracle = formula(lambda a, b: np.matmul(a.astype(float), b.astype(float)))
    g.test(g.tensor(left, element), g.tensor(right, element, constant=0.6), oracle=oracle)


@ops("Gemm", since=7)
def gemm(g: Builder) -> None:
    m, k, n, element = g.width(), g.width(), g.width(), g.element()
    flip_a, flip_b = g.maybe(0, 1), g.maybe(0, 1)
    a = g.tensor([k, m] if flip_a else [m, k], element)
    b = g.tensor([n, k] if flip_b else [k, n], element, constant=0.6)
    c = g.tensor(g.narrowed([m, n]), element, constant=0.6)
    factors = (0.0, 0.5, -2.0) if is_float(element) else (2.0,)
    g.test(
        a,
        b,
        g.maybe(c),
        transA=flip_a,
        transB=flip_b,
        alpha=g.maybe(*factors),
        beta=g.maybe(*factors),
    )


@ops("Einsum")
def einsum(g: Builder) -> None:
    sizes = {letter: g.size(1, g.pick(4, 4, 12)) for letter in "abcDe"}
    batch = [g.size(1, 3) for _ in range(g.pick(0, 0, 1, 2))]
    terms = [
        "".join(g.pick(*sizes) for _ in range(g.integer(0, 3))) for _ in range(g.integer(1, 3))
    ]
    dots = "..." if batch else ""
    equation = ",".join(dots + term for term in terms)
    if g.chance(0.8) or not equation:
        letters = g.shuffled(sorted(set("".join(terms))))
        equation += "->" + "".join(g.shuffled([dots, *letters[: g.integer(0, len(letters))]]))
    element = g.element()
    inputs = [g.tensor([*batch, *(sizes[c] for c in term)], element, (-2, 2)) for term in terms]
    wide = float if is_float(element) else int
    oracle = formula(lambda *arrays: np.einsum(equation, *(a.astype(wide) for a in arrays)))
    g.test(*inputs, equation=equation, oracle=oracle)


@ops("Det")
def det(g: Builder) -> None:
    size = g.size(1, 4)
    g.test(g.tensor([*g.shape(0, 1, low=1), size, size], bounds=(-1, 1)))


def window(g: Builder, rank: int, dilates: bool = True) -> dict[str, Any]:
    """The attributes that convolutions and pools share."""
    kernel = g.pick([1] * rank, [3] * rank, g.integers(rank, 1, 4))
    attributes: dict[str, Any] = {
        "kernel_shape": kernel,
        "strides": g.maybe(g.integers(rank, 1, 3), [1] * rank),
    }
    if g.chance(0.25):
        return attributes | {"auto_pad": g.pick("SAME_UPPER", "SAME_LOWER", "VALID")}
    return attributes | {
        "pads": g.maybe([g.integer(0, k - 1) for k in kernel * 2], [k // 2 for k in kernel * 2]),
        "dilations": g.integers(rank, 1, 2) if dilates and g.chance(0.3) else None,
    }


def image(g: Builder, channels: Size | int, attributes: dict[str, Any]) -> list[Size | int]:
    """A shape that the window fits into."""
    kernel = attributes["kernel_shape"]
    dilations = attributes.get("dilations") or [1] * len(kernel)
    room = g.pick(3, 8, 24) if len(kernel) < 3 else 3
    spatial = [(k - 1) * d + g.size(1, room) for k, d in zip(kernel, dilations, strict=True)]
    return [g.size(1, 2), channels, *spatial]


def convolution(
    g: Builder, element: Any, weights: Any = None
) -> tuple[Value, Value, dict[str, Any]]:
    attributes = window(g, g.pick(1, 2, 2, 2, 3))
    groups, inner, outer = g.pick(
        (1, g.integer(1, 40), g.integer(1, 70)),
        (g.integer(2, 40), 1, g.pick(1, 1, 2)),
        (g.integer(1, 3), g.integer(1, 9), g.integer(1, 20)),
    )
    x = g.tensor(image(g, groups * inner, attributes), element, (-2, 2))
    channels = [groups * inner, outer] if g.op == "ConvTranspose" else [groups * outer, inner]
    w = g.tensor(
        [*channels, *attributes["kernel_shape"]], weights or element, (-1, 1), constant=0.7
    )
    return x, w, attributes | {"group": groups, "kernel_shape": g.maybe(attributes["kernel_shape"])}


@ops("Conv")
def conv(g: Builder) -> None:
    x, w, attributes = convolution(g, g.element())
    g.test(x, w, g.maybe(g.tensor(w.shape[:1], x.dtype, constant=0.7)), **attributes)


@ops("ConvTranspose", since=11)
def conv_transpose(g: Builder) -> None:
    x, w, attributes = convolution(g, g.element())
    strides = attributes["strides"] or [1] * (x.rank - 2)
    if "auto_pad" not in attributes:
        attributes["output_padding"] = g.maybe([g.integer(0, stride - 1) for stride in strides])
    elif any(stride > k[0] for stride, k in zip(strides, w.shape[2:], strict=True)):
        raise Rejected("ONNX Runtime gives less than the specified input size times the stride")
    bias = g.tensor([w.shape[1] * attributes["group"]], x.dtype, constant=0.7)
    g.test(x, w, g.maybe(bias), **attributes)


@ops("MaxPool AveragePool LpPool", since=2)
def pool(g: Builder) -> None:
    attributes = window(g, g.pick(1, 2, 2, 3))
    x = g.tensor(image(g, g.width(1), attributes))
    if "SAME" in attributes.get("auto_pad", ""):
        # ONNX Runtime pads by a negative amount where the stride exceeds the kernel.
        attributes["strides"] = [g.integer(1, k) for k in attributes["kernel_shape"]]
    if g.op == "AveragePool" and g.opset < 7:
        # ONNX Runtime lacks this version, and the reference counts the padding against its text.
        attributes |= {"auto_pad": None, "pads": None}
    # For a window of nothing but a type's lowest value, ONNX Runtime's index lies outside it.
    with_indices = g.op == "MaxPool" and x.dtype != np.uint8
    g.test(
        x,
        **attributes,
        ceil_mode=None if "auto_pad" in attributes else g.maybe(0, 1),
        count_include_pad=g.maybe(0, 1),
        storage_order=g.maybe(0, 1),
        p=g.maybe(1, 2, 3),
        outputs=g.integer(1, 2) if with_indices else 1,
    )


@ops("GlobalAveragePool GlobalMaxPool GlobalLpPool", since=2)
def global_pool(g: Builder) -> None:
    g.test(g.tensor(g.shape(3, 5, low=1)), p=g.maybe(1, 2, 3))


@ops("MaxUnpool")
def unpool(g: Builder) -> None:
    kernel = g.integers(g.integer(1, 3), 1, 3)
    x = g.tensor([g.size(1), g.size(1), *(k * g.size(1) for k in kernel)], "float32")
    pooled = g.nodes("MaxPool", 2, x, kernel_shape=kernel, strides=kernel)
    g.test(*pooled, kernel_shape=kernel, strides=kernel)


def resizing(g: Builder, x: Value, axes: list[int]) -> dict[str, Any]:
    """Attributes and inputs with which Resize changes these axes."""
    mode = g.pick("nearest", "linear", "cubic" if g.opset >= 11 else "linear")
    named = axes if g.opset >= 18 and g.chance() else None
    listed = named or range(x.rank)
    grids = ["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"]
    arguments: dict[str, Any] = {
        "mode": mode,
        "axes": named,
        "coordinate_transformation_mode": g.maybe(
            *grids, *["half_pixel_symmetric"] * (g.opset >= 19)
        ),
        "nearest_mode": g.maybe("floor", "ceil", "round_prefer_ceil"),
        "cubic_coeff_a": g.maybe(-0.5),
        "exclude_outside": g.maybe(0, 1) if mode == "cubic" else None,
    }
    if 11 <= g.opset < 13:
        arguments["roi"] = arguments["scales"] = g.literal([], "float32", 1)
    if g.opset >= 11 and g.chance():
        return arguments | {"sizes": [g.size(1, 12) if i in axes else x.shape[i] for i in listed]}
    factors = (1.0, 2.0, 3.0, 1.5, 4.0) + ((0.5, 0.75) if g.opset >= 11 else ())
    return arguments | {"scales": [g.pick(*factors) if i in axes else 1.0 for i in listed]}


@ops("Resize Upsample", since=7)
def resize(g: Builder) -> None:
    x = g.tensor([g.size(1, 2), g.size(1, 3), g.size(2, 9), g.size(2, 20)])
    arguments = resizing(g, x, [2, 3])
    if arguments["mode"] != "nearest" and not is_float(x.dtype):
        raise Rejected("the rounding of interpolated integers is not specified")
    if g.opset >= 18 and arguments["axes"] and "sizes" in arguments:
        arguments["keep_aspect_ratio_policy"] = g.maybe("not_larger", "not_smaller")
    antialias = g.maybe(0, 1) if arguments["mode"] != "nearest" else None
    g.test(x, **arguments, antialias=antialias, oracle=agreed if g.opset >= 11 else runtime)


@ops("RNN GRU LSTM", since=7)
def recurrent(g: Builder) -> None:
    gates = {"RNN": 1, "GRU": 3, "LSTM": 4}[g.op]
    direction = g.maybe("forward", "reverse", "bidirectional")
    sides = 2 if direction == "bidirectional" else 1
    steps, batch, width, hidden = g.size(1), g.size(1, 8), g.width(1), g.integer(1, g.pick(5, 40))
    element = g.element()

    def weights(*shape: Size | int) -> Value:
        return g.tensor([sides, *shape], element, (-0.25, 0.25), constant=0.7)

    lengths = g.made(lambda rng, run: rng.integers(1, steps[run] + 1, batch[run], "int32"))
    functions = [
        g.pick("Tanh", "Sigmoid", "Softsign") for _ in range(sides * min(gates // 2 + 1, 3))
    ]
    g.test(
        g.tensor([steps, batch, width], element, (-1, 1)),
        weights(gates * hidden, width),
        weights(gates * hidden, hidden),
        B=g.maybe(weights(2 * gates * hidden)),
        sequence_lens=g.maybe(lengths),
        initial_h=g.maybe(weights(batch, hidden)),
        initial_c=g.maybe(weights(batch, hidden)),
        P=g.maybe(weights(3 * hidden)),
        hidden_size=hidden,
        direction=direction,
        activations=g.maybe(functions),
        linear_before_reset=g.maybe(0, 1),
        outputs=g.integer(1, 3 if g.op == "LSTM" else 2),
    )


def attended(question: Question) -> Results:
    """A query that may see no key gives zeros, as in ONNX Runtime. The reference gives NaN."""

    # With is_causal, the reference multiplies a boolean mask by infinity, which gives NaN too.
    def additive(feed: Feed) -> Feed:
        dtype = feed[question.node.input[0]].dtype
        return {
            name: np.where(x, 0, -np.inf).astype(dtype) if x.dtype == bool else x
            for name, x in feed.items()
        }

    results = reference(replace(question, feeds=list(map(additive, question.feeds))))
    return [[np.nan_to_num(array) for array in run] for run in results]


@ops("Attention")
def attention(g: Builder) -> None:
    batch, queries, keys, past = g.size(1, 2), g.width(1), g.width(1), g.maybe(g.size(1))
    shared, depth, value_depth = g.integer(1, 2), g.integer(1, 40), g.integer(1, 40)
    heads, flat, element = (
        shared * g.integer(1, 3),
        g.chance(),
        g.pick("float32", "float32", "float64"),
    )

    def operand(count: int, length: Size, width: int, flat: bool = False) -> Value:
        shape = [batch, length, count * width] if flat else [batch, count, length, width]
        return g.tensor(shape, element, (-1, 1))

    mask_shape = [*g.narrowed([batch, heads]), queries, keys if past is None else keys + past]
    g.test(
        operand(heads, queries, depth, flat),
        operand(shared, keys, depth, flat),
        operand(shared, keys, value_depth, flat),
        g.maybe(g.tensor(mask_shape, g.pick("bool", element))),
        *([] if past is None else [operand(shared, past, d) for d in (depth, value_depth)]),
        **({"q_num_heads": heads, "kv_num_heads": shared} if flat else {}),
        is_causal=g.maybe(0, 1),
        scale=g.maybe(0.25),
        softcap=g.maybe(2.0),
        outputs=1 if past is None else 3,
        oracle=attended,
    )


@ops("RotaryEmbedding")
def rotary(g: Builder) -> None:
    batch, heads, length, half = g.size(1, 3), g.integer(1, 3), g.size(1), g.integer(1, 20)
    turned = g.maybe(g.integer(1, half))
    flat, positions = g.chance(), g.maybe(g.tensor([batch, length], "int64", (0, 8)))
    x = g.tensor([batch, length, heads * 2 * half] if flat else [batch, heads, length, 2 * half])
    shape = [*([9] if positions else [batch, length]), turned or half]
    g.test(
        x,
        *(g.tensor(shape, x.dtype, (-1, 1)) for _ in range(2)),
        positions,
        interleaved=g.maybe(0, 1),
        num_heads=heads if flat else None,
        rotary_embedding_dim=turned and 2 * turned,
    )
