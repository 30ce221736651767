"""Ops that move, pick or make elements."""

from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from tests.differential.builder import Builder, Value
from tests.differential.draws import Size, at, numbers
from tests.differential.oracle import Array, Rejected, formula, is_float, reference
from tests.differential.registry import ops

OPEN_END = 2**63 - 1


def replaced(shape: list[Size], axis: int, size: Size | int) -> list[Size | int]:
    return [size if i == axis % len(shape) else old for i, old in enumerate(shape)]


@ops("Shape Size")
def shape_of(g: Builder) -> None:
    g.test(g.tensor(g.shape()), start=g.maybe(*range(-5, 6)), end=g.maybe(*range(-5, 6)))


@ops("Reshape", since=5)
def reshape(g: Builder) -> None:
    x = g.tensor(g.shape())
    target: list[Any] = g.pick(x.shape, g.shuffled(x.shape))
    if len(target) > 1 and g.chance():
        target[-2:] = [target[-2] * target[-1]]
    target.insert(g.integer(0, len(target)), 1)
    for code in (0, -1):
        if g.chance():
            target[g.axis(len(target))] = code
    g.test(x, shape=target, allowzero=g.maybe(0, 1))


@ops("Flatten")
def flatten(g: Builder) -> None:
    x = g.tensor(g.shape(1))
    g.test(x, axis=g.maybe(x.rank, g.axis(x.rank)))


@ops("Squeeze")
def squeeze(g: Builder) -> None:
    shape = g.shape(1, 5)
    axes = g.axes(len(shape))
    x = g.tensor([1 if {i, i - len(shape)} & {*axes} else size for i, size in enumerate(shape)])
    g.test(x, axes=g.maybe(axes))


@ops("Unsqueeze")
def unsqueeze(g: Builder) -> None:
    x, added = g.tensor(g.shape()), g.integer(1, 2)
    g.test(x, axes=g.axes(x.rank + added, added)[:added])


@ops("Transpose")
def transpose(g: Builder) -> None:
    x = g.tensor(g.shape(1, 5))
    g.test(x, perm=g.maybe(g.shuffled(range(x.rank))))


@ops("Concat", since=4)
def concat(g: Builder) -> None:
    shape, element = g.shape(1), g.element()
    axis = g.axis(len(shape))
    parts = [g.tensor(replaced(shape, axis, g.size()), element) for _ in range(g.integer(1, 4))]
    g.test(*parts, g.maybe(parts[0]), axis=axis)


@ops("Split", since=2)
def split(g: Builder) -> None:
    shape, count = g.shape(1), g.integer(1, 4)
    axis = g.axis(len(shape))
    sizes = [g.size() for _ in range(count)]
    if g.chance():
        x = g.tensor(replaced(shape, axis, sum(sizes)))
        return g.test(x, axis=axis, split=sizes, outputs=count)
    x = g.tensor(replaced(shape, axis, sizes[0] * count - (g.opset >= 18) * (sizes[0] > 1)))
    return g.test(x, axis=axis, num_outputs=count, outputs=count)


def cuts(g: Builder, rank: int) -> dict[str, Any]:
    def bound() -> Size | int:
        return g.pick(g.integer(-7, 7), g.integer(-3, 3), g.size(), -g.size(), -OPEN_END)

    axes = g.axes(rank)
    steps = [g.pick(1, 1, 2, 3, -1, -2) for _ in axes]
    # ONNX Runtime reads the largest end as an open one even when it steps backwards.
    ends = [g.pick(bound(), OPEN_END if step > 0 else -OPEN_END - 1) for step in steps]
    starts = [g.pick(bound(), g.integer(0, 1) if step > 0 else OPEN_END) for step in steps]
    return {"starts": starts, "ends": ends, "axes": g.maybe(axes, axes), "steps": g.maybe(steps)}


@ops("Slice")
def slice_(g: Builder) -> None:
    x = g.tensor(g.shape(1))
    g.test(x, **cuts(g, x.rank))


@ops("Pad", since=2)
def pad(g: Builder) -> None:
    mode = g.maybe("constant", "edge", "reflect", "wrap" if g.opset >= 19 else "edge")
    x = g.tensor(g.shape(1, low=0 if mode in (None, "constant") else 1))
    axes = g.maybe(g.axes(x.rank)) if g.opset >= 18 else None
    listed = axes or list(range(x.rank))
    pads = [g.pick(0, g.size(), g.integer(-1, 3)) for _ in listed * 2]
    fill = g.tensor([], x.dtype) if g.opset >= 11 and g.chance() else None
    value = g.maybe(1.5) if g.opset < 11 else None

    def padded(x: Array, *rest: Array) -> Array:
        amounts = rest[0] if rest else np.array(at(pads, 0))
        widths = np.zeros((x.ndim, 2), int)
        widths[listed] = amounts.reshape(2, -1).T
        kept = x.shape + np.minimum(widths, 0).sum(1)
        if kept.min() < 1 and widths.min() < 0:
            raise Rejected("the pads remove everything")
        x = x[
            tuple(
                slice(max(-w[0], 0), max(-w[0], 0) + n) for w, n in zip(widths, kept, strict=True)
            )
        ]
        if mode not in (None, "constant"):
            return np.pad(x, np.maximum(widths, 0), mode)  # type: ignore[call-overload]
        default = "" if x.dtype.kind == "O" else np.array(value or 0).astype(x.dtype)
        return np.pad(x, np.maximum(widths, 0), constant_values=rest[1][()] if fill else default)

    if "e8m0" in x.dtype.name and not fill:
        raise Rejected("the type has no zero")
    # ONNX Runtime refuses to reflect or wrap more than once, and the reference cannot crop.
    g.test(
        x, pads=pads, constant_value=fill, value=value, axes=axes, mode=mode, oracle=formula(padded)
    )


@ops("CenterCropPad")
def center_crop_pad(g: Builder) -> None:
    x = g.tensor(g.shape(1, low=1), g.pick("float32", "int32", "uint8"))
    axes = g.maybe(g.axes(x.rank))
    g.test(x, shape=[g.size(1, 8) for _ in axes or x.shape], axes=axes, oracle=reference)


@ops("Expand")
def expand(g: Builder) -> None:
    shape = g.shape()
    oracle = formula(lambda x, to: np.broadcast_to(x, np.broadcast_shapes(x.shape, tuple(to))))
    g.test(g.tensor(g.narrowed(shape)), shape=g.narrowed(shape), oracle=oracle)


@ops("Tile", since=6)
def tile(g: Builder) -> None:
    x = g.tensor(g.shape(1, 3))
    g.test(x, repeats=[g.size(0, 3) for _ in x.shape])


@ops("Gather")
def gather(g: Builder) -> None:
    x = g.tensor(g.shape(1))
    axis = g.axis(x.rank)
    shape = [g.size() for _ in range(g.integer(0, 2))]
    g.test(x, g.indices(shape, x.shape[axis], g.element("Tind")), axis=axis)


def reduction_of(g: Builder, x: Value) -> str | None:
    if x.dtype.kind not in "fi" or x.dtype.itemsize < 4:
        return None
    return g.maybe("add", "mul", *(("min", "max") if g.opset >= 18 else ()))


@ops("GatherElements ScatterElements Scatter")
def elements(g: Builder) -> None:
    x = g.tensor(g.shape(1, low=1))
    axis, element = g.axis(x.rank), g.element("Tind")
    shape = [np.minimum(size, g.pick(size, g.size())) for size in x.shape]
    if g.op == "GatherElements":
        return g.test(
            x, g.indices(replaced(shape, axis, g.size()), x.shape[axis], element), axis=axis
        )

    def distinct(rng: np.random.Generator, run: int) -> Array:
        order = rng.random(at(replaced(shape, axis, x.shape[axis]), run)).argsort(axis)
        return order.take(range(shape[axis][run]), axis).astype(element)

    reduction = reduction_of(g, x) if g.opset >= 16 else None
    indices = g.indices(shape, x.shape[axis], element) if reduction else g.made(distinct)
    return g.test(x, indices, g.tensor(shape, x.dtype), axis=axis, reduction=reduction)


@ops("GatherND")
def gather_nd(g: Builder) -> None:
    x = g.tensor(g.shape(1, low=1))
    batch = g.integer(0, x.rank - 1) if g.opset >= 12 else 0
    sizes = x.shape[batch : g.integer(batch + 1, x.rank)]
    shape = [*x.shape[:batch], *(g.size() for _ in range(g.integer(0, 2))), len(sizes)]
    indices = g.made(
        lambda rng, run: rng.integers(np.negative(at(sizes, run)), at(sizes, run), at(shape, run))
    )
    g.test(x, indices, batch_dims=batch)


@ops("ScatterND")
def scatter_nd(g: Builder) -> None:
    x = g.tensor(g.shape(1, low=1))
    sizes = x.shape[: g.integer(1, x.rank)]
    count = np.minimum(g.size(), np.prod(sizes, axis=0))

    def distinct(rng: np.random.Generator, run: int) -> Array:
        flat = rng.permutation(np.prod(at(sizes, run)))[: count[run]]
        return np.stack(np.unravel_index(flat, at(sizes, run)), -1) - rng.integers(2) * np.array(
            at(sizes, run)
        )

    updates = g.tensor([count, *x.shape[len(sizes) :]], x.dtype)
    g.test(x, g.made(distinct), updates, reduction=reduction_of(g, x))


@ops("TensorScatter")
def tensor_scatter(g: Builder) -> None:
    cache = g.tensor(g.shape(3, low=1))
    axis = g.integer(1, cache.rank - 1)
    length = np.minimum(cache.shape[axis], g.size(1))
    room = cache.shape[axis] - length + 1
    starts = g.made(lambda rng, run: rng.integers(0, room[run], cache.shape[0][run]))
    update = g.tensor(replaced(cache.shape, axis, length), cache.dtype)
    mode = g.maybe("linear", "circular")
    if cache.dtype.kind == "O":
        raise Rejected("ONNX Runtime crashes, and the reference wraps around on every axis")
    g.test(cache, update, g.maybe(starts), axis=axis, mode=mode)


@ops("Compress")
def compress(g: Builder) -> None:
    x = g.tensor(g.shape(1))
    axis = g.maybe(g.axis(x.rank))
    length = np.prod(x.shape, axis=0) if axis is None else x.shape[axis]
    g.test(x, g.tensor([np.minimum(length, g.width())], "bool"), axis=axis)


@ops("NonZero")
def non_zero(g: Builder) -> None:
    g.test(g.tensor(g.shape(1), bounds=(0, 2)))


@ops("Trilu")
def trilu(g: Builder) -> None:
    g.test(g.tensor(g.shape(2)), k=g.maybe(g.integer(-6, 6), g.size()), upper=g.maybe(0, 1))


@ops("DepthToSpace SpaceToDepth")
def blocks(g: Builder) -> None:
    block, (n, c, h, w) = g.integer(1, 3), g.shape(4, 4, low=1)
    shape = [n, c * block**2, h, w] if g.op == "DepthToSpace" else [n, c, h * block, w * block]
    g.test(g.tensor(shape), blocksize=block, mode=g.maybe("DCR", "CRD"))


@ops("ReverseSequence")
def reverse_sequence(g: Builder) -> None:
    x, batch = g.tensor(g.shape(2, low=1)), g.integer(0, 1)
    lengths = g.made(lambda rng, i: rng.integers(1, x.shape[1 - batch][i] + 1, x.shape[batch][i]))
    g.test(x, lengths, batch_axis=batch, time_axis=1 - batch)


@ops("Constant")
def constant(g: Builder) -> None:
    array = g.tensor(g.shape()).arrays[0]
    g.test(value=numpy_helper.from_array(array), oracle=formula(lambda: array))


@ops("ConstantOfShape")
def constant_of_shape(g: Builder) -> None:
    fill = numbers(np.random.default_rng(g.integer(0, 99)), [1], g.element("T2"), -4, 4)
    oracle = formula(lambda shape: np.broadcast_to(fill[0], shape))
    g.test(g.literal(g.shape()), value=numpy_helper.from_array(fill), oracle=oracle)


@ops("Range")
def range_(g: Builder) -> None:
    element = g.element()
    delta = g.pick(1, 2, 3, -1, -2, *((0.5, -0.25) if is_float(element) else ()))
    ends = [g.pick(g.size(), g.width(), -g.size()) for _ in range(2)]
    oracle = formula(lambda *bounds: np.arange(*map(float, bounds)))
    g.test(*(g.literal(each, element) for each in (*ends, delta)), oracle=oracle)


@ops("EyeLike")
def eye_like(g: Builder) -> None:
    x = g.tensor(g.shape(2, 2), g.element("T1"))
    dtype = g.maybe(helper.np_dtype_to_tensor_dtype(g.element("T2")))
    k = g.integer(-4, 4)
    g.test(x, k=k, dtype=dtype, oracle=formula(lambda x: np.eye(*x.shape, k=k)))


@ops("OneHot", since=11)
def one_hot(g: Builder) -> None:
    indices = g.tensor(g.shape(0, 3, low=1), g.pick("int64", "int32", "int8", "uint8"), (-7, 7))
    depth = g.literal(g.size(1, 6), g.element("T2"))
    axis = g.axis(indices.rank + 1)

    def encoded(indices: Array, depth: Array, values: Array) -> Array:
        count = int(depth)
        positions = np.where(indices < 0, indices + count, indices)
        return values[np.moveaxis(positions[..., None] == np.arange(count), -1, axis).astype(int)]

    # The reference implementation wraps the indices that are out of range.
    g.test(indices, depth, g.tensor([2], g.element("T3")), axis=axis, oracle=formula(encoded))
