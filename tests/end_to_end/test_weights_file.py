"""The weights file is plain safetensors, and a retrained model changes nothing else."""

import json

import ml_dtypes
import numpy as np
import onnx
import pytest
from safetensors.numpy import load_file

from tests.end_to_end.support import contents, parse

PERCEPTRON = """g (float[n, 20] x) => (float[n, 3] y) {
  h = Gemm(x, w1, b1)
  a = Relu(h)
  s = Mul(a, gain)
  y = Gemm(s, w2, b2)
}"""


def with_weights(graph, **weights):
    model = parse(graph)
    for name, array in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return model


def perceptron(seed):
    random = np.random.default_rng(seed)
    shapes = {"w1": (20, 7), "b1": (7,), "gain": (), "w2": (7, 3), "b2": (3,)}
    weights = {name: random.normal(size=s).astype(np.float32) for name, s in shapes.items()}
    return with_weights(PERCEPTRON, **weights)


def read_entries(file):
    data = file.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    return {
        name: (start + entry["data_offsets"][0], data[start:][slice(*entry["data_offsets"])])
        for name, entry in header.items()
        if not name.startswith(("__metadata__", "padding."))
    }


def test_without_rewrites_the_weights_are_as_they_came(convert):
    model = perceptron(0)
    file = convert(model, "-O0") / "net.safetensors"
    stored = load_file(file)
    for weight in model.graph.initializer:
        np.testing.assert_array_equal(stored[weight.name], onnx.numpy_helper.to_array(weight))
    assert [offset % 64 for offset, _ in read_entries(file).values()] == [0] * 5


@pytest.mark.parametrize(
    "dtype",
    [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
    + [np.float16, ml_dtypes.bfloat16],
)
def test_a_weight_keeps_its_width(convert, dtype):
    table = np.arange(100).astype(dtype)
    model = with_weights("g (int64[n] i) => (float[n] y) { y = Gather(table, i) }", table=table)
    entries = read_entries(convert(model) / "net.safetensors")
    assert entries["table"][1] == table.tobytes()


def test_a_weight_under_two_shapes_is_stored_once(convert):
    graph = """g (float[6, 4] a, float[24] b) => (float[6, 4] y, float[24] z) <int64[1] s = {24}> {
      y = Add(a, table)
      flat = Reshape(table, s)
      z = Add(b, flat)
    }"""
    model = with_weights(graph, table=np.arange(24, dtype=np.float32).reshape(6, 4))
    assert len(read_entries(convert(model) / "net.safetensors")) == 1


def test_a_weight_that_both_branches_pack_is_stored_once(convert):
    graph = """g (float[n, 16] x, bool c) => (float[n, 16] y) {
      y = If<then_branch = a () => (float[] p) { p = MatMul(x, w) },
             else_branch = b () => (float[] q) { r = Softmax(x) q = MatMul(r, w) }>(c)
    }"""
    model = with_weights(graph, w=np.arange(256, dtype=np.float32).reshape(16, 16))
    assert len(read_entries(convert(model) / "net.safetensors")) == 1


def test_the_same_model_gives_the_same_bytes(convert):
    assert contents(convert(perceptron(0))) == contents(convert(perceptron(0), folder="again"))


def test_retraining_changes_only_the_weights_file(convert):
    before = contents(convert(perceptron(0)))
    after = contents(convert(perceptron(1), folder="retrained"))
    assert [str(path) for path in before if before[path] != after[path]] == ["net.safetensors"]
