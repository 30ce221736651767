"""SmolLM2 in ONNX Runtime's own ops, the form in which hubs publish language models."""

import json
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import onnx
import safetensors
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.capi._pybind_state import quantize_matmul_4bits

from tests.models import published
from tests.models.layout import Tensors

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
BLOCK = 32
MICROSOFT = "com.microsoft::"


class Builder:
    """Writes a Llama's graph. With an accuracy level, its products have weights of 4 bits."""

    def __init__(self, config: dict[str, Any], weights: Tensors, accuracy_level: int | None):
        self.config = config
        self.weights = weights
        self.accuracy_level = accuracy_level
        self.size = config["hidden_size"] // config["num_attention_heads"]
        self.graph = onnx.GraphProto(name="llama")

    def constant(self, name: str, array: np.ndarray) -> str:
        self.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def add(
        self, op: str, path: str, inputs: list[str], more: tuple[str, ...] = (), **attributes: Any
    ) -> str:
        """Adds a node to the module `path`, and gives the name of its first output."""
        domain, _, op = op.rpartition("::")
        name = f"/{path}/{op}"
        outputs = [f"{name}/output_0", *more]
        self.graph.node.append(
            helper.make_node(op, inputs, outputs, name, domain=domain, **attributes)
        )
        return outputs[0]

    def weight(self, path: str) -> np.ndarray:
        return self.weights[f"{path.replace('/', '.')}.weight"]

    def linear(self, path: str, x: str, matrix: np.ndarray | None = None) -> str:
        matrix = np.ascontiguousarray((self.weight(path) if matrix is None else matrix).T)
        name = path.replace("/", ".")
        if self.accuracy_level is None:
            return self.add("MatMul", path, [x, self.constant(f"{name}.weight", matrix)])
        depth, columns = matrix.shape
        packed = np.zeros((columns, depth // BLOCK, BLOCK // 2), np.uint8)
        scales = np.zeros((columns, depth // BLOCK), np.float32)
        unused_zeros = np.zeros(scales.shape, np.uint8)
        quantize_matmul_4bits(packed, matrix, scales, unused_zeros, BLOCK, columns, depth, True)
        inputs = [x, self.constant(f"{name}.q4", packed), self.constant(f"{name}.scales", scales)]
        sizes = {"K": depth, "N": columns, "bits": 4, "block_size": BLOCK}
        attributes: dict[str, Any] = {**sizes, "accuracy_level": self.accuracy_level}
        return self.add(MICROSOFT + "MatMulNBits", path, inputs, **attributes)

    def normalize(self, path: str, x: str, skip: str | None) -> tuple[str, str]:
        """The sum of x and skip after its norm, and before it."""
        gain = self.constant(f"{path.replace('/', '.')}.weight", self.weight(path))
        epsilon = self.config["rms_norm_eps"]
        if skip is None:
            return self.add("SimplifiedLayerNormalization", path, [x, gain], epsilon=epsilon), x
        op, total = MICROSOFT + "SkipSimplifiedLayerNormalization", f"/{path}/sum"
        return self.add(op, path, [x, skip, gain], ("", "", total), epsilon=epsilon), total

    def attend(self, layer: int, x: str, lengths: list[str]) -> str:
        path = f"model/layers.{layer}/self_attn"
        operands = [self.linear(f"{path}/{name}_proj", x) for name in "qkv"]
        for index, name in enumerate("qk"):
            inputs = [operands[index], "position_ids", "cos_cache", "sin_cache"]
            operands[index] = self.add(
                MICROSOFT + "RotaryEmbedding", f"{path}/{name}_rotary", inputs
            )
        heads = self.config["num_key_value_heads"]
        pasts = [f"past_key_values.{layer}.{part}" for part in ("key", "value")]
        presents = tuple(name.replace("past_key_values", "present") for name in pasts)
        for past, present in zip(pasts, presents, strict=True):
            self.graph.input.append(floats(past, ["batch", heads, "past", self.size]))
            self.graph.output.append(floats(present, ["batch", heads, "total", self.size]))
        mixed = self.add(
            MICROSOFT + "GroupQueryAttention",
            path,
            [*operands, *pasts, *lengths],
            presents,
            num_heads=self.config["num_attention_heads"],
            kv_num_heads=heads,
        )
        return self.linear(f"{path}/o_proj", mixed)

    def feed_forward(self, path: str, x: str) -> str:
        gate = self.linear(f"{path}/gate_proj", x)
        gate = self.add("Mul", f"{path}/act_fn", [gate, self.add("Sigmoid", path, [gate])])
        product = self.add("Mul", path, [gate, self.linear(f"{path}/up_proj", x)])
        return self.linear(f"{path}/down_proj", product)

    def lengths(self) -> list[str]:
        """Each row's last position, and the length of the mask."""
        one = self.constant("one", np.array([1]))
        counts = self.add("ReduceSum", "model/last", ["attention_mask", one])
        last = self.add("Sub", "model/last", [counts, one])
        shape = self.add("Shape", "model/total", ["attention_mask"])
        total = self.add("Gather", "model/total", [shape, self.constant("axis", np.array(1))])
        pairs = ("model/last", last), ("model/total", total)
        return [self.add("Cast", path, [value], to=TensorProto.INT32) for path, value in pairs]

    def build(self) -> onnx.ModelProto:
        for name in "input_ids", "attention_mask", "position_ids":
            dims = ["batch", "total" if name == "attention_mask" else "sequence"]
            self.graph.input.append(helper.make_tensor_value_info(name, TensorProto.INT64, dims))
        self.graph.output.append(floats("logits", ["batch", "sequence", self.config["vocab_size"]]))
        speeds = self.config["rope_theta"] ** (-np.arange(0, self.size, 2) / self.size)
        angles = np.outer(np.arange(self.config["max_position_embeddings"]), speeds)
        self.constant("cos_cache", np.cos(angles).astype(np.float32))
        self.constant("sin_cache", np.sin(angles).astype(np.float32))

        table = self.weight("model/embed_tokens")
        inputs = [self.constant("model.embed_tokens.weight", table), "input_ids"]
        x, skip, lengths = self.add("Gather", "model/embed_tokens", inputs), None, self.lengths()
        for layer in range(self.config["num_hidden_layers"]):
            path = f"model/layers.{layer}"
            x, skip = self.normalize(f"{path}/input_layernorm", x, skip)
            x = self.attend(layer, x, lengths)
            x, skip = self.normalize(f"{path}/post_attention_layernorm", x, skip)
            x = self.feed_forward(f"{path}/mlp", x)
        self.linear("lm_head", self.normalize("model/norm", x, skip)[0], table)
        self.graph.node[-1].output[0] = "logits"
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(self.graph, opset_imports=opsets, ir_version=8)


def floats(name: str, dims: list[str | int]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, dims)


def read_weights(file: Path) -> Tensors:
    weights = {}
    for name, entry in safetensors.deserialize(file.read_bytes()):
        narrow = np.frombuffer(entry["data"], ml_dtypes.bfloat16)
        weights[name] = narrow.astype(np.float32).reshape(entry["shape"])
    return weights


def make(accuracy_level: int | None, folder: Path) -> None:
    config = json.loads(published.download(REPOSITORY, "config.json").read_text())
    weights = read_weights(published.download(REPOSITORY, "model.safetensors"))
    builder = Builder(config, weights, accuracy_level)
    onnx.save(builder.build(), folder / "model.onnx")
    random = np.random.default_rng(0)

    def sample(batch: int, length: int, past: int) -> Tensors:
        shape = batch, config["num_key_value_heads"], past, builder.size
        names = [each.name for each in builder.graph.input[3:]]
        return {
            "input_ids": random.integers(1000, 20000, (batch, length)),
            "attention_mask": np.ones((batch, past + length), np.int64),
            "position_ids": np.tile(np.arange(past, past + length), (batch, 1)),
            **{name: random.standard_normal(shape, np.float32) for name in names},
        }

    published.record(folder, [sample(1, 1, 64), sample(2, 5, 0)])
