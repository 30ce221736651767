"""Graphs that exporters write for quantised layers and for indexing, and their near misses."""

from contextlib import suppress

import numpy as np
from onnx import TensorProto

from tests.differential.builder import Builder, Value
from tests.differential.draws import Shape
from tests.differential.generators.movement import OPEN_END
from tests.differential.generators.networks import MOVES, Network
from tests.differential.generators.specialised import scale
from tests.differential.oracle import Rejected
from tests.differential.registry import graphs


class QuantizedNetwork(Network):
    """Every scale is a power of two, so all sums are exact and every rounding is determined."""

    def weights(self, *shape: object, size: float = 1) -> Value:
        g = self.g
        sizes: Shape = list(np.array(np.broadcast_arrays(*shape, [0]))[:-1, 0])
        if len(sizes) < 2:
            return g.tensor(sizes, "float32", (-1, 1), constant=1)
        element, axis = g.pick("int8", "int8", "uint8"), g.pick(0, 0, 1)
        lists = g.pick([], [sizes[axis]])
        exponents = g.tensor(lists, "int64", (-1, 0), constant=1).arrays[0]
        steps = np.asarray(2.0 ** (exponents + np.floor(np.log2(size / 8))), "float32")
        middle = 128 * (element == "uint8")
        codes = g.tensor(sizes, element, (middle - 12, middle + 12), constant=1)
        spread = g.pick(0, 0, 2)
        zero = g.tensor(lists, element, (middle - spread, middle + spread), constant=1)
        scales = g.operand([steps] * len(codes.arrays), True)
        return g.node("DequantizeLinear", codes, scales, zero, axis=axis)

    def keep(self, value: Value) -> None:
        g = self.g
        element, zero = g.pick(
            ("uint8", 128), ("uint8", 0), ("uint8", 77), ("int8", 0), ("int8", -9)
        )
        step = g.literal(g.pick(1 / 32, 1 / 16, 1 / 16), "float32", 1)
        point = g.literal(zero, element, 1)
        codes = g.node("QuantizeLinear", value, step, point)
        super().keep(g.node("DequantizeLinear", codes, step, point))

    def layer(self, x: Value) -> Value:
        g = self.g
        y = self.conv(x) if x.rank > 2 and g.chance(0.8) else self.linear(x)
        if g.chance(0.3):
            y = self.either_way("Add", y, self.partner(y))
        return g.pick(lambda: y, lambda: g.node("Relu", y), lambda: g.node("Clip", y, max=1.0))()

    def integer_layer(self, x: Value) -> Value:
        g, depth = self.g, x.shape[-1]
        zero = g.literal(g.pick(128, 90), "uint8")
        codes = g.node("QuantizeLinear", x, self.number(1 / 16), zero)
        w = g.tensor([depth, g.integer(1, 40)], "int8", (-12, 12), constant=0.9)
        w_zero = g.maybe(g.tensor(g.pick([], w.shape[1:]), "int8", (-2, 2), constant=0.9))
        sums = g.node("Cast", g.node("MatMulInteger", codes, w, zero, w_zero), to=TensorProto.FLOAT)
        factor = scale(g, g.pick([], w.shape[1:], g.narrowed(sums.shape)))
        y = self.either_way("Mul", sums, self.either_way("Mul", factor, self.number(1 / 1024)))
        return self.either_way("Add", y, self.weights(w.shape[1])) if g.chance() else y

    def halve(self, x: Value) -> Value:
        g, sizes = self.g, [2] * (x.rank - 2)
        self.require_fit(x, sizes)
        return g.node(g.pick("MaxPool", "AveragePool"), x, kernel_shape=sizes, strides=sizes)

    def exact(self, x: Value) -> Value:
        g = self.g
        return g.pick(
            lambda: self.either_way(g.pick("Add", "Mul", "Sub", "Max"), x, self.partner(x)),
            lambda: g.node(g.pick("Relu", "Neg", "LeakyRelu"), x, alpha=0.25),
            lambda: self.halve(x),
            lambda: g.node("Transpose", x, perm=g.shuffled(range(x.rank))),
            lambda: g.node("Flatten", x),
        )()


@graphs(weight=3)
def quantized_network(g: Builder) -> None:
    g.opset = max(g.opset, 13)
    spatial = [g.size(3, 9) for _ in range(g.pick(0, 1, 2, 2, 2))]
    network = QuantizedNetwork(g, [g.size(1, 2), g.pick(3, 4, 16, 20), *spatial])
    network.keep(network.values.pop())
    steps = (*[QuantizedNetwork.layer] * 5, *[QuantizedNetwork.exact] * 3, *MOVES[:3])
    network.grow((*steps, QuantizedNetwork.integer_layer))  # type: ignore[arg-type]


def random_cut(g: Builder, axis: int) -> list[Value]:
    bounds = (g.pick(0, 0, 1, -2), g.pick(OPEN_END, -1, 2), axis, g.pick(1, 1, 2))
    return [g.literal([bound], constant=1) for bound in bounds]


def positions(g: Builder, x: Value, axis: int, cut: list[Value] | None = None) -> Value:
    """Some positions on an axis, as PyTorch lists those of a slice."""
    size = g.node("Gather", g.node("Shape", x), g.literal(axis, constant=1))
    every = g.node("Range", g.literal(0, constant=1), size, g.literal(1, constant=1))
    if not cut and g.chance(0.3):
        return every
    return g.node("Slice", every, *cut or random_cut(g, 0))


def grid_of(g: Builder, lines: list[Value]) -> Value:
    """Every combination of the positions, as the indices of GatherND or ScatterND."""
    grid = g.node("Concat", *(g.node("Shape", line) for line in lines), axis=0)
    coordinates = []
    for axis, line in enumerate(lines):
        column = g.node(
            "Reshape", line, g.literal([-1] + [1] * (len(lines) - 1 - axis), constant=1)
        )
        spread = g.node("Expand", column, grid)
        coordinates.append(g.node("Unsqueeze", spread, g.literal([-1], constant=1)))
    return g.node("Concat", *coordinates, axis=-1)


def assigned(g: Builder, x: Value) -> Value:
    if g.chance(0.3):
        cut = random_cut(g, 0)
        part = assigned(g, g.node("Slice", x, *cut))
        return g.node("ScatterND", x, grid_of(g, [positions(g, x, 0, cut)]), part)
    lines = [positions(g, x, axis) for axis in range(g.integer(1, x.rank))]
    indices = grid_of(g, lines)
    if g.chance(0.2):
        g.outputs.append(g.node("GatherND", x, indices))
    shape = [*indices.shape[:-1], *x.shape[len(lines) :]]
    sizes = [g.node("Shape", line) for line in lines] + [g.node("Shape", x, start=len(lines))]
    values = g.tensor(g.narrowed(shape), "float32")
    return g.node(
        "ScatterND", x, indices, g.node("Expand", values, g.node("Concat", *sizes, axis=0))
    )


@graphs(weight=2)
def indexing(g: Builder) -> None:
    g.opset = max(g.opset, 17)
    x = g.tensor([g.size(2, 6) for _ in range(g.integer(1, 3))], "float32", constant=0)
    for _ in range(g.integer(1, 4)):
        axis, order = g.integer(0, x.rank - 1), g.shuffled(range(x.rank))
        with suppress(Rejected):
            if g.chance(0.2):
                x = g.node("Gather", x, positions(g, x, axis), axis=axis)
            elif g.chance():
                x = assigned(g, x)
            else:
                y = assigned(g, g.node("Transpose", x, perm=order))
                x = g.node("Transpose", y, perm=np.argsort(order).tolist())
        if g.chance(0.15):
            g.outputs.append(x)
    g.outputs.append(x)
