"""Control flow and sequences."""

import numpy as np
import onnx

from tests.differential.builder import Builder
from tests.differential.registry import ops

# Steps from X to Y, most of which change the shape.
STEPS = (
    "Y = Neg(X)",
    "Y = Identity(X)",
    "Y = Concat<axis = 0>(X, X)",
    "Y = Concat<axis = -1>(X, X)",
    "Y = Transpose(X)",
    "Y = Flatten<axis = 0>(X)",
    "Y_ = Shape(X) Y = ConstantOfShape(Y_)",
    "Y_ = Size(X) Y__ = Cast<to = 1>(Y_) Y = Add(X, Y__)",
)


def step(g: Builder, source: str, target: str, choices: tuple[str, ...] = STEPS) -> str:
    return g.pick(*choices).replace("X", source).replace("Y", target)


@ops("If", since=11)
def if_(g: Builder) -> None:
    x = g.tensor(g.shape(1, 3, low=1), "float32")
    size = g.node("Size", x)
    condition = g.pick(g.tensor([], "bool"), g.node("Less", size, g.literal(x.arrays[0].size + 1)))
    branches = {
        name: onnx.parser.parse_graph(f"{name} () => (float[] y) {{ {step(g, x.name, 'y')} }}")
        for name in ("then_branch", "else_branch")
    }
    y = g.node("If", condition, captures=[x], **branches)
    g.outputs += [y, g.node("Shape", y)]


@ops("Loop", since=11)
def loop(g: Builder) -> None:
    x, outer = (g.tensor(g.shape(1, 2, low=1), "float32") for _ in range(2))
    first, second = g.shuffled("cd")
    body = f"""body (int64 i, bool go, float[] a, float[] b)
        => (bool more, float[] {first}, float[] {second}, float[] e) {{
      last = Constant<value = int64 {{{g.integer(0, 4)}}}>()
      more = Less(i, last)
      {step(g, "a", "c")} {step(g, g.pick("a", "b", outer.name), "d")} {step(g, outer.name, "e")}
    }}"""
    count, start = g.literal(g.size(1, 4)), g.literal(True, "bool")
    g.test(count, start, x, outer, body=onnx.parser.parse_graph(body), outputs=3)


@ops("Scan", since=9)
def scan(g: Builder) -> None:
    state = g.tensor(g.shape(1, 2, low=1), "float32")
    axis = g.integer(0, state.rank)
    x = g.tensor([*state.shape[:axis], g.size(1), *state.shape[axis:]], "float32")
    # ONNX Runtime needs the ranks.
    kind = f"float[{','.join('?' * state.rank)}]"
    steps = tuple(each for each in STEPS if "Flatten" not in each)
    body = f"""body ({kind} sum, {kind} x) => ({kind} total, {kind} y) {{
      total = Add(sum, x) {step(g, g.pick("sum", "total", "x"), "y", steps)}
    }}"""
    g.test(
        state,
        x,
        body=onnx.parser.parse_graph(body),
        num_scan_inputs=1,
        scan_input_axes=[axis],
        **{
            f"scan_{name}": g.maybe([0], [1])
            for name in ("input_directions", "output_directions", "output_axes")
        },
        outputs=2,
    )


@ops(
    "ConcatFromSequence SequenceAt SequenceConstruct SequenceErase SequenceInsert SequenceLength "
    "SequenceMap SplitToSequence"
)
def sequence(g: Builder) -> None:
    x = g.tensor(
        g.shape(1, 3, low=2), "float32" if g.op == "SequenceMap" else g.pick("float32", "int64")
    )
    axis = g.axis(x.rank)
    if g.op == "SequenceConstruct":
        items = g.node(g.op, x, g.tensor(x.shape, x.dtype))
    else:
        split = g.maybe(g.size(1, 3), [1, x.shape[axis] - 1])
        keeps = g.maybe(0, 1) if split is None else None
        items = g.node("SplitToSequence", x, split=split, axis=axis, keepdims=keeps)
    length = np.array([len(each) for each in items.arrays])
    if g.op == "SequenceErase":
        items = g.node(g.op, items, g.maybe(g.indices([], length)))
    elif g.op == "SequenceInsert":
        items = g.node(g.op, items, x, g.maybe(g.indices([], length)))
    elif g.op == "SequenceMap":
        body = onnx.parser.parse_graph(f"body (float[] x) => (float[] y) {{ {step(g, 'x', 'y')} }}")
        items = g.node(g.op, items, body=body)
    elif g.op == "ConcatFromSequence":
        g.test(items, axis=axis, new_axis=g.maybe(0, 1))
    item = g.node("SequenceAt", items, g.indices([], length - (g.op == "SequenceErase")))
    g.outputs += [item, g.node("Shape", item), g.node("SequenceLength", items)]
