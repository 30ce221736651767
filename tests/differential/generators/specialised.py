"""Quantisation, vision, signals and text."""

from typing import Any

import numpy as np
from onnx import helper

from tests.differential.builder import Builder, Value
from tests.differential.draws import Shape
from tests.differential.generators.layers import convolution, image, product_shapes, window
from tests.differential.generators.movement import replaced
from tests.differential.oracle import Rejected, agreed, is_float, reference, runtime
from tests.differential.registry import ops

BYTES = ("int8", "uint8")


def scale(g: Builder, shape: Shape) -> Value:
    """Powers of two, so that the way of dividing by them cannot change a rounding."""
    sizes = g.tensor(shape, "int64", (-3, 1), constant=1).arrays
    return g.operand([np.asarray(2.0**each, np.float32) for each in sizes], g.chance(0.7))


@ops("QuantizeLinear DequantizeLinear")
def quantize(g: Builder) -> None:
    shape, quantizes = g.shape(1, low=1), g.op == "QuantizeLinear"
    axis, block = g.axis(len(shape)), g.integer(2, 4)
    element = g.element(("T3" if g.opset >= 23 else "T2") if quantizes else "T1")
    layouts: list[Shape] = [[], [shape[axis]], replaced(shape, axis, -(-shape[axis] // block))]
    layout = g.integer(0, (g.opset >= 13) + (g.opset >= 21))
    centered = is_float(element) or element == np.int32
    zero = g.tensor(layouts[layout], element, (0, 0) if centered else (-1, 1), constant=0.7)
    x = g.tensor(shape, "float32", (-40, 40)) if quantizes else g.tensor(shape, element)
    size = block if layout == 2 else None
    g.test(
        x, scale(g, layouts[layout]), g.maybe(zero), axis=axis, block_size=size, oracle=reference
    )


@ops("DynamicQuantizeLinear")
def dynamic_quantize(g: Builder) -> None:
    x = g.tensor(g.shape(1, low=1), "float32", g.pick((-1.3, 4.1), (0.7, 3.3), (-5.3, -0.7)))
    g.test(x, outputs=3, oracle=agreed)


def integer_product(g: Builder, x: Value, w: Value, channels: Shape, **named: Any) -> None:
    zeros = [g.tensor([], x.dtype), g.tensor(channels, w.dtype, constant=0.7)]
    if "Integer" in g.op:
        return g.test(x, w, *map(g.maybe, zeros), **named)
    first, second = (x, scale(g, []), zeros[0]), (w, scale(g, channels), zeros[1])
    if (x.dtype, w.dtype) == (np.int8, np.uint8):
        raise Rejected("only the reference has these types, and it rounds after adding the zero")
    return g.test(*first, *second, scale(g, []), g.tensor([], x.dtype), **named)


@ops("MatMulInteger QLinearMatMul")
def integer_matmul(g: Builder) -> None:
    left, right = product_shapes(g)
    if min(np.min(size) for size in (*left, *right)) == 0:
        raise Rejected("ONNX Runtime leaves the result of an empty sum unwritten")
    a, b = (g.tensor(shape, g.pick(*BYTES), (-60, 60)) for shape in (left, right))
    integer_product(g, a, b, g.pick([], right[-1:]) if len(right) == 2 else [])


@ops("ConvInteger QLinearConv")
def integer_conv(g: Builder) -> None:
    x, w, attributes = convolution(g, g.pick(*BYTES), g.pick(*BYTES))
    if attributes.get("auto_pad") == "VALID":
        # The reference implementation pads all the same.
        attributes["auto_pad"] = None
    bias = g.maybe(g.tensor(w.shape[:1], "int32", (-30, 30)))
    integer_product(g, x, w, [], B=bias, **attributes)


@ops("GridSample")
def grid_sample(g: Builder) -> None:
    rank = g.pick(2, 2, 3) if g.opset >= 20 else 2
    x = g.tensor([g.size(1, 2), g.size(1), *(g.size(2) for _ in range(rank))], "float32")
    grid = g.tensor([x.shape[0], *(g.size(1) for _ in range(rank)), rank], "float32", (-1.71, 1.93))
    modes = ("linear", "cubic") if g.opset >= 20 else ("bilinear", "bicubic")
    g.test(
        x,
        grid,
        mode=g.maybe("nearest", *modes[: 4 - rank]),
        padding_mode=g.maybe("zeros", "border", "reflection"),
        align_corners=g.maybe(0, 1),
        **({"oracle": agreed} if g.opset >= 20 else {}),
    )


@ops("AffineGrid")
def affine_grid(g: Builder) -> None:
    rank, batch = g.pick(2, 3), g.size(1, 3)
    size = [batch, 1, *(g.size(2) for _ in range(rank))]
    g.test(g.tensor([batch, rank, rank + 1]), size=size, align_corners=g.maybe(0, 1))


@ops("RoiAlign MaxRoiPool")
def regions(g: Builder) -> None:
    x, count = g.tensor([g.size(2, 3), g.size(1), g.size(4, 9), g.size(4, 9)]), g.size(1)

    def boxes(rng: np.random.Generator, run: int) -> Any:
        corners = np.sort(rng.uniform(0, 9, (count[run], 2, 2)), 1).reshape(-1, 4)
        images = rng.integers(0, 2, (count[run], int(g.op == "MaxRoiPool")))
        return np.hstack([images, corners]).astype(x.dtype)

    g.test(
        x,
        g.made(boxes),
        batch_indices=g.tensor([count], "int64", (0, 1)),
        pooled_shape=g.integers(2, 1, 3),
        **{name: g.maybe(1, 2, 3) for name in ("output_height", "output_width", "sampling_ratio")},
        spatial_scale=g.maybe(0.5),
        coordinate_transformation_mode=g.maybe("half_pixel", "output_half_pixel"),
    )


@ops("NonMaxSuppression")
def non_max_suppression(g: Builder) -> None:
    batch, count = g.size(1, 2), g.width(1)
    g.test(
        g.tensor([batch, count, 4], "float32", (1, 5)),
        g.tensor([batch, g.size(1, 3), count], "float32", (0, 1)),
        max_output_boxes_per_class=g.maybe([3], [100]),
        iou_threshold=g.maybe([0.1234], [0.4567]),
        score_threshold=g.maybe([0.3]),
        center_point_box=g.maybe(0, 1),
    )


@ops("Col2Im")
def col2im(g: Builder) -> None:
    rank = g.pick(1, 2, 2, 3)
    block, strides, dilations = (g.integers(rank, 1, high) for high in (3, 2, 2))
    pads = g.integers(2 * rank, 0, 1)
    counts = [g.size(3) for _ in block]
    sizes = [
        (counts[i] - 1) * strides[i] + (block[i] - 1) * dilations[i] + 1 - pads[i] - pads[rank + i]
        for i in range(rank)
    ]
    x = g.tensor([g.size(1, 2), g.size(1, 3) * np.prod(block), np.prod(counts, axis=0)], "float32")
    steps = {"strides": strides, "dilations": dilations, "pads": pads}
    # ONNX Runtime misplaces the blocks of a single axis, and can read beyond its input with three.
    g.test(
        x, image_shape=sizes, block_shape=block, **steps, oracle=runtime if rank == 2 else reference
    )


@ops("DeformConv")
def deform_conv(g: Builder) -> None:
    attributes = window(g, 2) | {"auto_pad": None, "group": g.integer(1, 2)}
    kernel, offset_groups = attributes["kernel_shape"], g.integer(1, 2)
    x = g.tensor(image(g, 2 * attributes["group"], attributes), "float32")
    w = g.tensor([2 * g.integer(1, 3), 2, *kernel], "float32")
    batch, _, *sizes = g.node("Conv", x, w, **attributes).shape
    taps = offset_groups * int(np.prod(kernel))
    offsets, mask = (g.tensor([batch, count * taps, *sizes], "float32") for count in (2, 1))
    bias = g.tensor(w.shape[:1], "float32")
    g.test(x, w, offsets, g.maybe(bias), g.maybe(mask), offset_group=offset_groups, **attributes)


@ops("DFT")
def dft(g: Builder) -> None:
    parts, inverse = g.integer(1, 2), g.maybe(0, 1)
    x = g.tensor([*g.shape(2, 3, low=1), parts], g.pick("float32", "float64"), (-1, 1))
    onesided = g.maybe(0, 1) if parts == 1 and not inverse else None
    axis = g.pick(g.integer(0, x.rank - 2), g.integer(-x.rank, -2))
    length = g.maybe(g.size(1, 40))
    g.test(x, dft_length=length, axis=axis, inverse=inverse, onesided=onesided, oracle=reference)


@ops("STFT")
def stft(g: Builder) -> None:
    length = g.size(2, 20)
    x = g.tensor([g.size(1, 2), length + g.width(), 1], "float32", (-1, 1))
    taper = g.maybe(g.tensor([length], "float32", (0, 1)))
    g.test(x, frame_step=g.size(1, 7), window=taper, frame_length=length, onesided=g.maybe(0, 1))


@ops("BlackmanWindow HammingWindow HannWindow")
def taper(g: Builder) -> None:
    element = helper.np_dtype_to_tensor_dtype(np.dtype(g.pick("float32", "float64")))
    size = g.literal(g.width(2), g.element("T1"))
    g.test(size, periodic=g.maybe(0, 1), output_datatype=g.maybe(element))


@ops("MelWeightMatrix")
def mel_weight_matrix(g: Builder) -> None:
    counts = (g.size(1, 12), g.pick(16, 64, 400), 16000)
    edges = (g.pick(0.0, 123.0), g.pick(3900.0, 7600.0))
    g.test(*map(g.literal, counts), *(g.literal(edge, "float32") for edge in edges), oracle=agreed)


@ops("StringConcat")
def string_concat(g: Builder) -> None:
    shape = g.shape(1, 2, low=1)
    g.test(g.tensor(g.narrowed(shape)), g.tensor(shape))


@ops("StringSplit")
def string_split(g: Builder) -> None:
    x = g.tensor(g.shape(1, 2, low=1))
    delimiter = g.maybe(" ", "-")
    # ONNX Runtime cuts "" into no parts at a delimiter, and the reference keeps trailing spaces.
    oracle = reference if delimiter else runtime
    g.test(x, delimiter=delimiter, maxsplit=g.maybe(1, 2), outputs=2, oracle=oracle)


@ops("RegexFullMatch")
def regex_full_match(g: Builder) -> None:
    g.test(g.tensor(g.shape(0, 2)), pattern=g.pick("a|b", ".*b.*", r"\w+", "[A-Z].*"))


@ops("StringNormalizer")
def string_normalizer(g: Builder) -> None:
    g.test(
        g.tensor([*g.pick([], [1]), g.size(1)], object),
        case_change_action=g.maybe("LOWER", "UPPER"),
        is_case_sensitive=g.maybe(0, 1),
        stopwords=g.maybe(["the"], ["a", "b", "Zebra"]),
        locale="C",
    )


@ops("TfIdfVectorizer")
def tf_idf(g: Builder) -> None:
    g.test(
        g.tensor(g.shape(1, 2, low=1), g.pick("int32", "int64"), (0, 3)),
        mode=g.pick("TF", "IDF", "TFIDF"),
        min_gram_length=g.integer(1, 2),
        max_gram_length=2,
        max_skip_count=g.integer(0, 2),
        pool_int64s=[1, 3, 0, 1, 2, 2, 3, 1],
        ngram_counts=[0, 2],
        ngram_indexes=list(range(5)),
        weights=g.maybe([0.5, 1.0, 2.0, 3.0, 4.0]),
    )
