"""The weights file is plain safetensors, and a retrained model changes nothing else."""

import json

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import pytest
from safetensors.numpy import load_file

from tests.end_to_end.support import contents, onnxconv, parse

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
    assert changed_files(convert, perceptron(0), perceptron(1)) == ["net.safetensors"]


def changed_files(convert, before, after):
    old, new = contents(convert(before)), contents(convert(after, folder="retrained"))
    return [path for path in old if old[path] != new[path]]


def in_constant_nodes(model, rename):
    """As Paddle's exporter writes it."""
    names = {weight.name: rename(weight.name) for weight in model.graph.initializer}
    for node in model.graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
    for weight in model.graph.initializer:
        model.graph.node.insert(
            0, onnx.helper.make_node("Constant", [], [names[weight.name]], value=weight)
        )
    model.graph.ClearField("initializer")
    return model


@pytest.mark.parametrize("rename", [lambda name: f"linear_{name}.w_0", lambda name: f"fc_{name}"])
def test_weights_in_constant_nodes_stay_out_of_the_source(convert, rename):
    models = (in_constant_nodes(perceptron(seed), rename) for seed in (0, 1))
    assert changed_files(convert, *models) == ["net.safetensors"]


def test_the_numbers_in_a_models_code_stay_in_the_source(convert):
    def rename(name):
        return "p2o.helper.constant.3" if name == "gain" else name

    model = perceptron(0)
    model.graph.initializer[2].CopyFrom(onnx.numpy_helper.from_array(np.float32(0.375), "gain"))
    assert "0.375F" in (convert(in_constant_nodes(model, rename)) / "net.cpp").read_text()


def forest(seed, trees, depth):
    random = np.random.default_rng(seed)
    splits, size = 2**depth - 1, 2 ** (depth + 1) - 1
    ids = np.tile(np.arange(size), trees)
    owners = np.repeat(np.arange(trees), size)
    is_leaf = ids >= splits
    model = parse("g (float[n, 6] x) => (float[n, 1] y) { }")
    model.opset_import.append(onnx.helper.make_opsetid("ai.onnx.ml", 3))
    node = onnx.helper.make_node(
        "TreeEnsembleRegressor",
        ["x"],
        ["y"],
        domain="ai.onnx.ml",
        n_targets=1,
        nodes_treeids=owners,
        nodes_nodeids=ids,
        nodes_featureids=random.integers(0, 6, ids.size),
        nodes_modes=["LEAF" if leaf else "BRANCH_LEQ" for leaf in is_leaf],
        nodes_values=random.normal(size=ids.size),
        nodes_truenodeids=np.where(is_leaf, 0, 2 * ids + 1),
        nodes_falsenodeids=np.where(is_leaf, 0, 2 * ids + 2),
        target_treeids=owners[is_leaf],
        target_nodeids=ids[is_leaf],
        target_ids=0 * ids[is_leaf],
        target_weights=random.normal(size=is_leaf.sum()),
    )
    model.graph.node.append(node)
    return model


def test_other_trees_change_only_the_weights_file(convert, package, tmp_path):
    small, large = forest(0, trees=3, depth=2), forest(1, trees=20, depth=5)
    assert changed_files(convert, small, large) == ["net.safetensors"]
    assert load_file(tmp_path / "retrained/net.safetensors")["tree_nodes"].shape == (20 * 63, 3)

    onnx.save(small, tmp_path / "net.onnx")
    library = onnxconv("compile", tmp_path / "net.onnx", "-o", tmp_path / "library").stdout.strip()
    x = np.random.default_rng(0).normal(size=(9, 6)).astype(np.float32)
    (found,) = package.Model(library, tmp_path / "retrained/net.safetensors")(x)
    (expected,) = onnxruntime.InferenceSession(large.SerializeToString()).run(None, {"x": x})
    np.testing.assert_allclose(found, expected, 1e-5, 1e-5)

    (tmp_path / "short").write_bytes((tmp_path / "retrained/net.safetensors").read_bytes()[:-64])
    with pytest.raises(package.Error, match="is damaged"):
        package.Model(library, tmp_path / "short")
