"""Graphs of many ops on floats, in the forms that the rewrites look for and in near misses."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from tests.differential.builder import Builder, Value
from tests.differential.draws import Shape
from tests.differential.generators.layers import resizing, window
from tests.differential.generators.movement import OPEN_END, cuts, replaced
from tests.differential.oracle import Rejected
from tests.differential.registry import graphs


class Network:
    """Each step adds a few nodes after a value, and gives their result."""

    def __init__(self, g: Builder, shape: Shape, element: str = "float32") -> None:
        self.g = g
        self.element = element
        self.values = [g.tensor(shape, self.element, (-2, 2), constant=0)]

    def weights(self, *shape: Any, size: float = 1) -> Value:
        return self.g.tensor(shape, self.element, (-size, size), constant=0.93)

    def number(self, *options: float) -> Value:
        return self.g.literal(self.g.pick(*options), self.element, 0.97)

    def either_way(self, op: str, a: Value, b: Value) -> Value:
        return self.g.node(op, *self.g.shuffled([a, b]))

    def partner(self, x: Value, free_axis: int | None = None) -> Value:
        """An earlier value of the same shape, if there is one."""

        def key(value: Value) -> list[Any]:
            shape = value.shape if free_axis is None else replaced(value.shape, free_axis, 0)
            return np.array(np.broadcast_arrays(*shape)).tolist()  # type: ignore[no-any-return]

        others = [v for v in self.values if v is not x and v.rank == x.rank and key(v) == key(x)]
        return self.g.pick(*others or [x])

    def conv(self, x: Value) -> Value:
        g, channels = self.g, int(x.shape[1][0])
        kernel = g.pick(1, 1, 3, 3, 5)
        same = {"kernel_shape": [kernel] * (x.rank - 2), "pads": [kernel // 2] * 2 * (x.rank - 2)}
        attributes = g.pick(same, same, window(g, x.rank - 2))
        groups = g.pick(1, 1, 1, channels, 2 - channels % 2)
        count = g.pick(channels, channels, groups * g.integer(1, 40 // groups + 1))
        taps = np.prod(attributes["kernel_shape"]) * channels / groups
        transposed = g.chance(0.12) and "auto_pad" not in attributes
        sizes = (channels, count // groups) if transposed else (count, channels // groups)
        w = self.weights(*sizes, *attributes["kernel_shape"], size=2 / np.sqrt(taps))
        bias = self.weights(count) if g.chance() else None
        return g.node(
            "ConvTranspose" if transposed else "Conv", x, w, bias, group=groups, **attributes
        )

    @staticmethod
    def require_fit(x: Value, kernel: list[int]) -> None:
        if any(size.min() < k for size, k in zip(x.shape[2:], kernel, strict=True)):
            raise Rejected("the window does not fit")

    def pool(self, x: Value) -> Value:
        g = self.g
        if g.chance(0.25):
            return g.node(g.pick("GlobalAveragePool", "GlobalMaxPool"), x)
        attributes = window(g, x.rank - 2, dilates=False) | {"auto_pad": None}
        self.require_fit(x, attributes["kernel_shape"])
        modes = {name: g.maybe(0, 1) for name in ("ceil_mode", "count_include_pad")}
        return g.node(g.pick("MaxPool", "AveragePool"), x, **attributes, **modes)

    def resize(self, x: Value) -> Value:
        arguments = resizing(self.g, x, list(range(2, x.rank)))
        # Ties between two neighbours, and sizes that are rounded down, are tested op by op.
        arguments |= {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        if "sizes" in arguments:
            arguments["mode"], arguments["exclude_outside"] = "linear", None
        elif min(arguments["scales"]) < 1 or 1.5 in arguments["scales"]:
            raise Rejected("ONNX Runtime skips a resizing that leaves the shape as it is")
        return self.g.node("Resize", x, **arguments)

    def rearrange_blocks(self, x: Value) -> Value:
        op = self.g.pick("DepthToSpace", "SpaceToDepth")
        return self.g.node(op, x, blocksize=2, mode=self.g.maybe("CRD"))

    def channel_norm(self, x: Value) -> Value:
        if x.rank < 2:
            raise Rejected("it has no channels")
        g, channels = self.g, x.shape[1]
        op = g.pick(*["BatchNormalization"] * 3, "InstanceNormalization", "GroupNormalization")
        lists = [self.weights(channels) for _ in range(2)]
        if op == "BatchNormalization":
            lists += [
                self.weights(channels),
                g.tensor([channels], self.element, (0.5, 2), constant=1),
            ]
        return g.node(op, x, *lists, epsilon=0.05, num_groups=g.pick(1, 2))

    def layer_norm(self, x: Value) -> Value:
        g = self.g
        if g.chance(0.4):
            axis = g.pick(-1, -1, g.axis(x.rank))
            op = g.pick("LayerNormalization", "RMSNormalization")
            return g.node(op, x, self.weights(*x.shape[axis:]), axis=axis, epsilon=0.05)
        axes = g.pick([-1], [-1], [1], g.axes(x.rank))
        if g.chance(0.7):
            x = g.node("Sub", x, g.node("ReduceMean", x, axes=axes))
        squares = g.node("Pow", x, self.number(2)) if g.chance() else g.node("Mul", x, x)
        variance = g.node("ReduceMean", squares, axes=g.pick(*[axes] * 5, g.axes(x.rank)))
        root = g.node("Sqrt", self.either_way("Add", variance, self.number(0.05)))
        y = g.node("Div", x, root) if g.chance() else g.node("Mul", x, g.node("Reciprocal", root))
        return self.affine(self.affine(y, "Mul"), "Add")

    def affine(self, x: Value, op: str | None = None) -> Value:
        g = self.g
        axis = g.pick(1, -1, g.axis(x.rank)) % x.rank
        along = [x.shape[axis], *[1] * (x.rank - 1 - axis)]
        shape = g.pick(
            along, along, along, [], [1] * (x.rank + g.pick(0, 0, 1)), g.narrowed(x.shape)
        )
        op = op or g.pick("Add", "Add", "Mul", "Mul", "Sub", "Div", "PRelu", "Max")
        if op in ("Div", "PRelu"):
            return g.node(op, x, g.tensor(shape, self.element, (0.5, 2), constant=0.9))
        other = self.weights(*shape) if shape else self.number(0, -0.0, 1, -1, 0.5)
        return self.either_way(op, x, other)

    def combine(self, x: Value) -> Value:
        g, other = self.g, self.partner(x)
        if g.chance(0.2):
            other = g.node("Sigmoid", g.node("ReduceMean", other, axes=g.axes(x.rank)))
        elif g.chance(0.2):
            other = g.tensor(g.narrowed(x.shape), self.element)
        if g.chance(0.1):
            return g.node("Where", g.tensor(g.narrowed(x.shape), "bool"), x, other)
        return self.either_way(g.pick(*["Add"] * 4, "Mul", "Sub", "Sum", "Min", "Mean"), x, other)

    def activation(self, x: Value) -> Value:
        g = self.g
        if g.chance(0.2):
            low, high = g.pick(0.0, -0.5, None), g.pick(6.0, 0.5, None)
            return g.node("Clip", x, min=low, max=high)
        if g.chance(0.1):
            ones = [1] * g.pick(0, 1, x.rank + 1)
            return g.node(
                "Pow", x, g.literal(np.full(ones, g.pick(1, 2, 3)).tolist(), self.element)
            )
        if g.chance(0.05):
            wide = g.node("Cast", x, to=g.pick(TensorProto.DOUBLE, TensorProto.FLOAT))
            return g.node("Cast", wide, to=helper.np_dtype_to_tensor_dtype(x.dtype))
        names = "Relu Relu Relu Sigmoid Tanh LeakyRelu HardSwish Neg Abs Elu Gelu Softplus Identity"
        return g.node(g.pick(*names.split()), x)

    def gated(self, x: Value) -> Value:
        g = self.g
        if g.chance():
            gate = g.node(g.pick("Sigmoid", "HardSigmoid"), x, alpha=g.maybe(1 / 6))
            return self.either_way("Mul", g.pick(x, x, self.partner(x)), gate)
        erf = g.node("Erf", g.node("Div", x, self.number(2**0.5, 2**0.5, 1.5)))
        factors = [x, self.number(0.5, 0.5, 0.4), self.either_way("Add", erf, self.number(1))]
        a, b, c = g.shuffled(factors)
        return self.either_way("Mul", g.node("Mul", a, b), c)

    def linear(self, x: Value) -> Value:
        g, depth = self.g, x.shape[-1]
        count, size = g.pick(depth, g.integer(1, 70)), 2 / np.sqrt(depth.max())
        if x.rank == 2 and g.chance():
            w, bias = (
                self.weights(count, depth, size=size),
                self.weights(*g.narrowed([x.shape[0], count])),
            )
            return g.node("Gemm", x, w, bias, transB=1, alpha=g.maybe(0.5), beta=g.maybe(2.0))
        if g.chance(0.1):
            w = self.weights(count, depth, size=size)
            return g.node("Einsum", x, w, equation=g.pick("...k,nk->...n", "...k,nk->n..."))
        if g.chance(0.15):
            return g.node("MatMul", x, g.node("Transpose", self.weights(count, depth, size=size)))
        return g.node("MatMul", x, self.weights(depth, count, size=size))

    def attention(self, x: Value) -> Value:
        g = self.g
        q, k, v = x, self.partner(x), self.partner(x)
        splits = x.rank == 3 and not (x.shape[-1] % 2).any() and g.chance(0.7)
        if splits:
            q, k, v = (
                g.node("Transpose", g.node("Reshape", each, shape=[0, 0, 2, -1]), perm=[0, 2, 1, 3])
                for each in (q, k, v)
            )
        swap = [*range(q.rank - 2), q.rank - 1, q.rank - 2]
        scores = g.node("MatMul", q, g.node("Transpose", k, perm=swap))
        scores = (
            g.node("Div", scores, self.number(4))
            if g.chance()
            else self.either_way("Mul", scores, self.number(0.125, -0.25))
        )
        if g.chance():
            scores = self.either_way(
                "Add", scores, g.tensor(g.narrowed(scores.shape), self.element)
            )
        if g.chance(0.3):
            kept = g.tensor(g.narrowed(scores.shape), "bool")
            scores = g.node("Where", kept, *g.shuffled([scores, self.number(-1e9, -3)]))
        y = g.node("MatMul", g.node("Softmax", scores, axis=g.pick(-1, -1, -1, -2)), v)
        if splits:
            y = g.node("Reshape", g.node("Transpose", y, perm=[0, 2, 1, 3]), shape=[0, 0, -1])
        return y

    def softmax(self, x: Value) -> Value:
        return self.g.node(self.g.pick("Softmax", "LogSoftmax"), x, axis=self.g.axis(x.rank))

    def reduce(self, x: Value) -> Value:
        g = self.g
        op = g.pick("ReduceMean", "ReduceMean", "ReduceSum", "ReduceMax", "ReduceL2")
        return g.node(op, x, axes=g.axes(x.rank)[:2], keepdims=g.pick(0, 1, 1))

    def transpose(self, x: Value) -> Value:
        g, last = self.g, x.rank - 1
        perm = g.pick(
            g.shuffled(range(x.rank)), [0, *range(2, x.rank), 1], [0, last, *range(1, last)]
        )
        y = g.node("Transpose", x, perm=perm)
        if g.chance(0.4):
            return y
        self.values.append(y)
        for _ in range(g.integer(0, 2)):
            y = g.pick(*MOVES, Network.affine, Network.activation, Network.combine)(self, y)
        return g.node("Transpose", y, perm=np.argsort(perm).tolist())

    def reshape(self, x: Value) -> Value:
        g, axis = self.g, self.g.integer(0, x.rank - 1)
        shape = g.pick(
            [0] * axis + [-1], [0] * axis + [2, -1], [-1, *x.shape[axis:]], g.shuffled(x.shape)
        )
        y = g.pick(
            lambda: g.node("Reshape", x, shape=shape),
            lambda: g.node("Reshape", x, shape=shape),
            lambda: g.node("Flatten", x, axis=axis),
            lambda: g.node("Unsqueeze", x, axes=[axis]),
            lambda: g.node("Squeeze", x, axes=[axis]),
        )()
        if g.chance():
            return y
        y = g.pick(Network.activation, Network.affine, Network.channel_norm, Network.transpose)(
            self, y
        )
        return g.node("Reshape", y, g.node("Shape", x))

    def concat(self, x: Value) -> Value:
        g = self.g
        axis = g.pick(1, g.axis(x.rank))
        parts = [x, *(self.partner(x, axis) for _ in range(g.integer(1, 2)))]
        if g.chance(0.2):
            parts.append(self.weights(*replaced(x.shape, axis, 2)))
        return g.node("Concat", *g.shuffled(parts), axis=axis)

    def split(self, x: Value) -> Value:
        axis = self.g.pick(1, self.g.axis(x.rank))
        half = x.shape[axis] // 2
        first, second = self.g.nodes("Split", 2, x, axis=axis, split=[half, x.shape[axis] - half])
        self.keep(first)
        return second

    def slice(self, x: Value) -> Value:
        g = self.g
        if g.chance(0.2):
            axis = g.axis(x.rank)
            return g.node("Gather", x, g.indices(g.pick([], [3]), x.shape[axis].min()), axis=axis)
        if g.chance(0.7):
            return g.node("Slice", x, **cuts(g, x.rank))
        cut, axes = g.integer(-3, 3), [g.axis(x.rank)]
        tail = g.node("Slice", x, starts=[cut], ends=[OPEN_END], axes=axes)
        head = g.node("Slice", x, starts=[0], ends=[cut + g.pick(0, 0, 1)], axes=axes)
        return g.node("Concat", tail, head, axis=axes[0])

    def pad(self, x: Value) -> Value:
        g = self.g
        first = g.pick(0, 2, 2)
        pads = [g.integer(0, 2) if axis >= first else 0 for axis in [*range(x.rank)] * 2]
        fill = g.pick(None, None, 0.0, 1.5)
        mode = g.pick("constant", "constant", "edge", "reflect")
        y = g.node("Pad", x, pads=pads, mode=mode, value=fill, constant_value=fill)
        return g.pick(Network.conv, Network.pool)(self, y) if first and x.rank > 2 else y

    def keep(self, value: Value) -> None:
        """Only moderate numbers go on, so that one tolerance suits every output."""
        if not 1 < value.rank < 6 or not all(
            0 < array.size < 40_000 and np.abs(array).max() < 30 for array in value.arrays
        ):
            raise Rejected("the result is too large or too small")
        self.values.append(value)

    def grow(self, steps: tuple["Step", ...]) -> None:
        g = self.g
        goal = g.integer(4, 12)
        for _ in range(4 * goal):
            x = self.values[-1] if g.chance(0.8) else g.pick(*self.values)
            step = g.pick(*steps)
            if len(self.values) > goal or (step in SPATIAL and x.rank < 3):
                continue
            before = len(g.graph.node)
            try:
                self.keep(step(self, x))
            except Rejected:
                self.drop_nodes(before)
        self.choose_outputs()

    def drop_nodes(self, count: int) -> None:
        dropped = {name for node in self.g.graph.node[count:] for name in node.output}
        self.values = [value for value in self.values if value.name not in dropped]
        del self.g.graph.node[count:]

    def choose_outputs(self) -> None:
        """The values that nothing uses, and now and then one from the middle of a pattern."""
        g = self.g
        used = {name for node in g.graph.node for name in node.input}
        g.outputs += [value for value in self.values if value.name not in used]
        inner = [node.output[0] for node in g.graph.node if node.op_type != "Constant"]
        g.outputs += [g.values[name] for name in inner if g.chance(0.05)]


Step = Callable[[Network, Value], Value]
SPATIAL: tuple[Step, ...] = (Network.conv, Network.pool, Network.resize, Network.rearrange_blocks)
MOVES: tuple[Step, ...] = (Network.concat, Network.split, Network.slice, Network.pad)
COMMON: tuple[Step, ...] = (
    *MOVES,
    *[Network.affine, Network.combine, Network.activation] * 3,
    *[Network.transpose] * 2,
    Network.gated,
    Network.layer_norm,
    Network.reduce,
    Network.reshape,
    Network.softmax,
)


@graphs(weight=8)
def image_network(g: Builder) -> None:
    spatial = [g.size(2, g.pick(6, 18)) for _ in range(g.pick(1, 2, 2, 2, 2))]
    network = Network(g, [g.size(1, 2), g.pick(1, 3, 4, 8, 16, 20, 32), *spatial])
    with suppress(Rejected):
        network.keep(network.conv(network.values[0]))
    network.grow(
        (
            *COMMON,
            *SPATIAL,
            *[Network.conv] * 8,
            *[Network.channel_norm, Network.pool] * 2,
            Network.linear,
        )
    )


@graphs(weight=5)
def token_network(g: Builder) -> None:
    leading = [g.size(1, 3) for _ in range(g.pick(0, 1, 1, 2))]
    network = Network(g, [*leading, g.size(1, g.pick(5, 40)), g.pick(2, 6, 16, 24, 34)])
    network.grow(
        (
            *COMMON,
            *[Network.linear] * 8,
            *[Network.attention] * 4,
            Network.layer_norm,
            Network.channel_norm,
        )
    )


@graphs(weight=2)
def half_network(g: Builder) -> None:
    network = Network(g, [*g.shape(1, 2, low=1), g.pick(6, 16, 24)], "float16")
    steps = (Network.affine, Network.combine, Network.activation, Network.softmax, *MOVES[:3])
    network.grow((*steps, *[Network.linear] * 5))
