"""Networks of repeated blocks, with the names that PyTorch's exporter gives or with none."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

FLOAT, INT64 = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64


class Builder:
    def __init__(self, named, seed=0):
        self.named = named
        self.random = np.random.default_rng(seed)
        self.graph = onnx.GraphProto(name="net")
        self.module = ""

    def input(self, name, shape, element=FLOAT):
        self.graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def output(self, name, value):
        self.graph.node.append(helper.make_node("Identity", [value], [name]))
        self.graph.output.append(helper.make_tensor_value_info(name, FLOAT, None))

    def add(self, op, *inputs, part="", **attributes):
        number = len(self.graph.node)
        module = "/".join(filter(None, [self.module, part]))
        name = f"/{module}/{op}_{number}" if self.named else ""
        result = f"{name}_output_0" if self.named else str(number)
        self.graph.node.append(helper.make_node(op, inputs, [result], name, **attributes))
        return result

    def weight(self, *shape):
        values = self.random.normal(size=shape) / np.sqrt(np.prod(shape) / max(shape[0], 1) + 8)
        name = f"onnx::Weight_{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(values.astype(np.float32), name))
        return name

    def constant(self, values, dtype=np.int64):
        return self.add("Constant", value=numpy_helper.from_array(np.array(values, dtype)))

    def linear(self, part, x, inputs, outputs):
        product = self.add("MatMul", x, self.weight(inputs, outputs), part=part)
        return self.add("Add", product, self.weight(outputs), part=part)

    def conv(self, part, x, inputs, outputs, size=1, stride=1, dilation=1):
        weights = self.weight(outputs, inputs, size, size), self.weight(outputs)
        window = {"strides": [stride] * 2, "dilations": [dilation] * 2}
        return self.add("Conv", x, *weights, part=part, pads=[size // 2 * dilation] * 4, **window)

    def norm(self, part, x, width):
        return self.add("LayerNormalization", x, self.weight(width), self.weight(width), part=part)

    def model(self):
        return helper.make_model(
            self.graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)]
        )


def residual_network(named, counts=(3, 4, 3), seed=0):
    """Each stage starts with a projection, which has a stride in all but the first."""
    net = Builder(named, seed)
    net.module = "stem"
    x = net.add("Relu", net.conv("", net.input("image", [None, 3, None, None]), 3, 16, 3, 2))
    width = 16
    for stage, count in enumerate(counts):
        for index in range(count):
            net.module = f"layer{stage + 1}/layer{stage + 1}.{index}"
            outputs, stride = 32 << stage, 2 if stage > 0 and index == 0 else 1
            y = net.add("Relu", net.conv("conv1", x, width, 16), part="act1")
            y = net.add("Relu", net.conv("conv2", y, 16, 16, 3, stride), part="act2")
            y = net.conv("conv3", y, 16, outputs)
            if index == 0:
                x = net.conv("downsample", x, width, outputs, 1, stride)
            x, width = net.add("Relu", net.add("Add", y, x), part="act3"), outputs
    net.module = "pool"
    net.output("features", net.add("GlobalAveragePool", x))
    return net.model()


def transformer(named, layers, cached=False, heads=(2,), taps=False, seed=0):
    """The first layer works out the mask for all, as it does after an exporter has merged nodes."""
    net = Builder(named, seed)
    ids = net.input("input_ids", ["batch", "sequence"], INT64)
    seen = net.input("attention_mask", ["batch", "total" if cached else "sequence"], INT64)
    if cached:
        net.input("position_ids", ["batch", "sequence"], INT64)
    x = net.add("Gather", net.weight(10, 16), ids, part="embed")
    presents = {}
    for layer in range(layers):
        count = heads[layer % len(heads)]
        net.module = f"layers.{layer}"
        y = net.norm("norm1", x, 16)
        net.module += "/attention"
        parts = {}
        for name in "query", "key", "value":
            split = net.add("Reshape", net.linear(name, y, 16, 16), net.constant([0, 0, count, -1]))
            parts[name] = net.add("Transpose", split, perm=[0, 2, 1, 3])
            if cached and name != "query":
                shape = ["batch", count, "past", 16 // count]
                past = net.input(f"past_key_values.{layer}.{name}", shape)
                parts[name] = net.add("Concat", past, parts[name], axis=2)
                presents[f"present.{layer}.{name}"] = parts[name]
        mask = net.add("Unsqueeze", net.add("Cast", seen, to=FLOAT), net.constant([1, 2]))
        mask = net.add("Sub", mask, net.constant(1, np.float32))
        mask = net.add("Mul", mask, net.constant(100, np.float32))
        keys = net.add("Transpose", parts["key"], perm=[0, 1, 3, 2])
        shares = net.add("Softmax", net.add("Add", net.add("MatMul", parts["query"], keys), mask))
        y = net.add("Transpose", net.add("MatMul", shares, parts["value"]), perm=[0, 2, 1, 3])
        y = net.linear("out", net.add("Reshape", y, net.constant([0, 0, 16])), 16, 16)
        net.module = f"layers.{layer}"
        x = net.add("Add", x, y)
        y = net.add("Relu", net.linear("up", net.norm("norm2", x, 16), 16, 32))
        x = net.add("Add", x, net.linear("down", y, 32, 16))
        if taps:
            presents[f"hidden_states.{layer}"] = x
    net.module = ""
    net.output("logits", net.linear("head", x, 16, 10))
    for name, value in presents.items():
        net.output(name, value)
    return net.model()


def random_block(random):
    """Steps that each read earlier values of the block, its carried ones, or shared ones."""
    kinds = ["linear", "norm", "add", "multiply", "roll", "softmax", "scale", "fold", "choose"]
    return [
        (random.choice(kinds), *random.integers(0, 99, 2), random.random() < 0.3)
        for _ in range(random.integers(1, 9))
    ]


def add_step(net, step, values, number):
    kind, first, second, varies = step
    a, b = values[-1 - first % 2], values[second % len(values)]
    number = number if varies else 1
    if kind == "linear":
        return net.linear(f"fc{first % 3}", a, 8, 8)
    if kind == "norm":
        return net.norm("norm", a, 8)
    if kind == "roll":
        cuts = ([number % 7 + 1], [8], [2]), ([0], [number % 7 + 1], [2])
        return net.add(
            "Concat", *(net.add("Slice", a, *map(net.constant, c)) for c in cuts), axis=2
        )
    if kind == "scale":
        return net.add("Mul", a, net.constant(1 / (1 + number), np.float32))
    if kind == "fold":
        rows = net.add("Reshape", a, net.constant([-1, 2 << number % 2]))
        return net.add("Reshape", net.add("Softmax", rows), net.add("Shape", b))
    if kind == "choose":
        branches = {}
        for name, op, value in ("then_branch", "Softmax", a), ("else_branch", "Tanh", b):
            result = helper.make_tensor_value_info(f"{name}{len(net.graph.node)}", FLOAT, None)
            node = helper.make_node(op, [value], [result.name])
            branches[name] = helper.make_graph([node], name, [], [result])
        return net.add("If", "flag", **branches)
    if kind == "softmax":
        return net.add("Softmax", a, axis=1 + number % 2)
    return net.add("Tanh", net.add("Add" if kind == "add" else "Mul", a, b))


def random_stack(seed):
    """Runs of a few kinds of block, which hand on, share, collect and output their values."""
    random = np.random.default_rng(seed)
    net = Builder(random.random() < 0.5, seed)
    net.input("flag", [], onnx.TensorProto.BOOL)
    shape = ["batch", "length", 8]
    shared = [net.input(f"side{'abcdefghi'[i]}", shape) for i in range(random.choice([1, 1, 2, 9]))]
    carried = [net.input(name, shape) for name in "xyz"[: random.choice([1, 1, 2, 3])]]
    kinds = [random_block(random) for _ in range(random.integers(1, 4))]
    has_cache = random.random() < 0.4
    collected, layer = [], 0
    for _ in range(random.integers(1, 4)):
        period = [kinds[i] for i in random.integers(0, len(kinds), random.choice([1, 1, 2]))]
        hands_on, tap = random.random() < 0.8, random.choice(["none", "none", "all", "one"])
        numbers = random.choice([np.ones(24, int), np.arange(24), random.integers(0, 5, 24)])
        for index, block in enumerate(period * random.choice([1, 2, 3, 5, 9])):
            net.module = f"blocks.{layer}"
            past = [net.input(f"past.{layer}.memory", shape)] if has_cache else []
            values = [*shared, *past, *carried]
            for step in block:
                values.append(add_step(net, step, values, int(numbers[index])))
            if has_cache:
                net.output(f"present.{layer}.memory", values[-1 - block[0][1] % 3])
            if not hands_on or tap == "all" or (tap == "one" and index == 1):
                collected.append(values[-1])
            carried = values[-len(carried) :] if hands_on else carried
            layer += 1
    net.module = "join"
    net.output("result", net.add("Concat", *carried, *collected, axis=1))
    return net.model()
