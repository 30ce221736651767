"""Attention in the many forms that exporters write, and in forms that only look like those."""

import numpy as np

from tests.differential.builder import Builder, Value
from tests.differential.generators.layers import attended
from tests.differential.generators.movement import OPEN_END
from tests.differential.generators.networks import Network
from tests.differential.registry import graphs


class Transformer(Network):
    def __init__(self, g: Builder) -> None:
        self.batch, self.length = g.size(1, 3), g.size(1, g.pick(4, 20, 70))
        self.shared, self.copies = g.integer(1, 3), g.pick(1, 1, 2)
        self.heads, self.depth = self.shared * self.copies, g.pick(2, 4, 6, 16, 18)
        self.sequence_first = g.chance(0.25)
        leading = [self.length, self.batch] if self.sequence_first else [self.batch, self.length]
        super().__init__(g, [*leading, g.pick(5, 8, self.heads * self.depth)])

    def fixed(self, *entries: int) -> Value:
        return self.g.literal(list(entries), constant=1)

    def projected(self, x: Value, count: int) -> Value:
        width = int(x.shape[-1][0])
        y = self.g.node("MatMul", x, self.weights(width, count, size=1 / np.sqrt(width)))
        return self.either_way("Add", y, self.weights(count)) if self.g.chance() else y

    def thirds(self, x: Value, axis: int) -> list[Value]:
        g, size = self.g, int(x.shape[axis][0]) // 3
        if g.chance():
            parts = g.nodes("Split", 3, x, axis=axis, split=self.fixed(size, size, size))
        else:
            bounds = [(i * size, (i + 1) * size, axis) for i in range(3)]
            parts = [g.node("Slice", x, *map(self.fixed, each)) for each in bounds]
        return g.shuffled(parts) if g.chance(0.2) else parts

    def by_head(self, x: Value, count: int) -> Value:
        return self.g.node("Reshape", x, self.fixed(0, 0, count, -1))

    def operands(self, x: Value) -> list[Value]:
        """The query, the key and the value, whose third axis is that of the heads."""
        g, counts = self.g, (self.heads, self.shared, self.shared)
        if self.copies > 1 or g.chance():
            return [self.by_head(self.projected(x, n * self.depth), n) for n in counts]
        whole = self.projected(x, 3 * self.heads * self.depth)
        if g.chance(0.4):
            return [self.by_head(part, self.heads) for part in self.thirds(whole, g.pick(2, -1))]
        if g.chance(0.3):
            return self.thirds(self.by_head(whole, self.heads), 3)
        axis = g.pick(2, 2, 3)
        sizes = (3, self.heads) if axis == 2 else (self.heads, 3)
        whole = g.node("Reshape", whole, self.fixed(0, 0, *sizes, -1))
        return [g.node("Gather", whole, g.literal(i, constant=1), axis=axis) for i in range(3)]

    def rotated(self, x: Value) -> Value:
        g, half = self.g, self.depth // 2
        bounds = ((0, half, 3), (g.pick(half, -half), OPEN_END, -1))
        first, second = (g.node("Slice", x, *map(self.fixed, each)) for each in bounds)
        if g.chance(0.1):
            first, second = second, first
        turned = g.node("Concat", g.node("Neg", second), first, axis=-1)
        a, b, c, d = x.shape
        shape = g.pick([c, d], [a, 1, c, d], [b, 1, d], [a, b, 1, d], g.narrowed(x.shape))
        terms = [
            self.either_way("Mul", y, g.tensor(shape, "float32", (-1, 1))) for y in (x, turned)
        ]
        return self.either_way("Add", *terms)

    def repeated(self, x: Value) -> Value:
        g, axis = self.g, self.g.pick(2, 2, 2, 1)
        if self.copies == 1 or (self.shared == 1 and g.chance()):
            return x
        copies = self.fixed(*(self.copies if i == axis else 1 for i in range(5)))
        spread = g.node("Expand", g.node("Unsqueeze", x, self.fixed(axis)), copies)
        return g.node("Reshape", spread, self.fixed(0, self.heads, -1, self.depth))

    def adjusted(self, scores: Value) -> Value:
        g = self.g
        mask = g.pick(g.narrowed(scores.shape), scores.shape[-2:])
        zero, lowest = self.number(0), self.number(-3e38, -np.inf, -1e4)
        return g.pick(
            lambda: self.either_way("Mul", scores, self.number(0.25, -0.5)),
            lambda: g.node("Div", scores, self.number(2, 8**0.5)),
            lambda: g.node("Mul", g.node("Tanh", scores), self.number(3, -2)),
            lambda: self.either_way("Add", scores, g.tensor(mask, "float32")),
            lambda: g.node("Where", g.tensor(mask, "bool"), *g.shuffled([scores, lowest])),
            lambda: g.node("Add", scores, g.node("Where", self.causal(), zero, lowest)),
        )()

    def causal(self) -> Value:
        shift = self.g.pick(0, 0, 1)
        return self.g.made(lambda _, run: np.tri(self.length[run], k=shift, dtype=bool))

    def written_out(self, q: Value, k: Value, v: Value) -> Value:
        g, shape = self.g, self.g.node("Shape", q)
        if g.chance(0.3):
            q, k = (g.node("Mul", each, self.number(0.5, 8**-0.25)) for each in (q, k))
        merges = g.chance(0.3)
        if merges:
            q, k, v = (g.node("Reshape", each, shape=[-1, *q.shape[2:]]) for each in (q, k, v))
        swap = [0, 2, 1] if merges else [0, 1, 3, 2]
        scores = g.node("MatMul", q, g.node("Transpose", k, perm=swap))
        regroups = merges and g.chance()
        if regroups:
            leading = g.pick([-1, self.heads], [-1, self.heads], [self.heads, -1])
            scores = g.node("Reshape", scores, shape=[*leading, self.length, self.length])
        for _ in range(g.integer(0, 3)):
            scores = self.adjusted(scores)
        if regroups:
            scores = g.node("Reshape", scores, shape=[-1, self.length, self.length])
        weights = g.node("Softmax", scores, axis=-1)
        if g.chance(0.3):
            weights = g.node("Where", g.node("IsNaN", weights), self.number(0), weights)
        y = g.node("MatMul", weights, v)
        return g.node("Reshape", y, shape) if merges else y

    def attend(self, x: Value) -> Value:
        g, operands = self.g, self.operands(x)
        turns = g.pick("", "", "before", "after")
        if turns == "before":
            operands[:2] = map(self.rotated, operands[:2])
        perm = [1, 2, 0, 3] if self.sequence_first else [0, 2, 1, 3]
        q, k, v = (g.node("Transpose", each, perm=perm) for each in operands)
        if turns == "after":
            q, k = self.rotated(q), self.rotated(k)
        if g.opset >= 23 and g.chance():
            mask = g.maybe(g.tensor([self.length, self.length], g.pick("bool", "float32")))
            y = g.node("Attention", q, k, v, mask, is_causal=g.maybe(1), oracle=attended)
        else:
            y = self.written_out(q, self.repeated(k), self.repeated(v))
        y = g.node("Transpose", y, perm=np.argsort(perm).tolist())
        return g.node("Reshape", y, self.fixed(0, 0, -1))


@graphs(weight=4)
def transformer(g: Builder) -> None:
    g.opset = max(g.opset, 13)
    network = Transformer(g)
    network.keep(network.attend(network.values[0]))
    for _ in range(g.integer(0, 3)):
        step = g.pick(Network.linear, Network.layer_norm, Network.combine, Network.affine)
        network.keep(step(network, network.values[-1]))
    if g.chance(0.4):
        token = g.literal(g.pick(0, -1), constant=1)
        network.keep(g.node("Gather", network.values[-1], token, axis=g.pick(0, 1, 1, 2)))
    network.choose_outputs()
