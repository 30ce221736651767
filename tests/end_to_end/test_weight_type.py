"""--weight-type. The expected values are ONNX Runtime's, on the float model."""

import numpy as np
import pytest

from tests.end_to_end.networks import (
    convolutions,
    language_model,
    network,
    outputs_of,
    relative_error,
    saved,
)
from tests.end_to_end.support import onnxconv

RANDOM = np.random.default_rng(0)
# The most bytes for a weight, and the error that rounding normal numbers to the type causes.
TYPES = {"float16": (2, 2.1e-4), "bfloat16": (2, 1.7e-3), "int8": (1.1, 7e-3), "int4": (0.7, 8e-2)}
PRODUCT = "g (float[n, 96] x) => (float[n, 80] y) { y = MatMul(x, w) }"


def error_of(file, inputs, folder, *options):
    np.savez(folder / "inputs.npz", **inputs)
    onnxconv("run", file, "--inputs", folder / "inputs.npz", "--outputs", folder / "out", *options)
    (found,) = (folder / "out").glob("*.npy")
    return relative_error(np.load(found), outputs_of(file, [inputs])[0])


def convert(file, folder, *options):
    """The size of the weights, the source and the warnings."""
    warnings = onnxconv(file, "-o", folder / "code", "--name", "m", *options).stderr
    size = (folder / "code/m.safetensors").stat().st_size
    return size, (folder / "code/m.cpp").read_text(), warnings


@pytest.mark.parametrize("name", TYPES)
def test_a_tied_table_and_a_shared_matrix_are_stored_once(tmp_path, name):
    width, rounding = TYPES[name]
    file = saved(language_model(), tmp_path / "m.onnx")
    size, _, warnings = convert(file, tmp_path, "--weight-type", name)
    assert size < width * (1008 + 96) * 96 + 4096
    assert warnings == ""
    error = error_of(
        file, {"ids": RANDOM.integers(1000, size=(2, 9))}, tmp_path, "--weight-type", name
    )
    # Four roundings add up to about twice the error of one.
    assert rounding < error < 2.5 * rounding


@pytest.mark.parametrize("name", TYPES)
def test_filters_are_stored_narrow_and_widened_in_the_call(tmp_path, name):
    width, rounding = TYPES[name]
    file = saved(convolutions(), tmp_path / "m.onnx")
    size, source, _ = convert(file, tmp_path, "--weight-type", name)
    assert size < width * (160 * 64 * 9 + 160 * 32 * 4) + 45_000
    assert "widen_filters(" in source.partition("::forward(")[2]
    inputs = {"x": RANDOM.normal(size=(2, 3, 12, 9)).astype(np.float32)}
    assert rounding / 10 < error_of(file, inputs, tmp_path, "--weight-type", name) < 2 * rounding


@pytest.mark.parametrize("name", ["int8", "int4"])
def test_a_float16_model_takes_integers_too(tmp_path, name):
    width, rounding = TYPES[name]
    graph = """g (int64[n] ids) => (float16[1, 64, n] y) <int64[1] first = {0}> {
      rows = Gather(table, ids)
      mixed = MatMul(rows, w)
      turned = Transpose(mixed)
      line = Unsqueeze(turned, first)
      y = Conv<pads = [1, 1]>(line, filters)
    }"""
    shapes = {"table": (200, 96), "w": (96, 64), "filters": (64, 64, 3)}
    weights = {k: RANDOM.normal(0, 0.1, shape).astype(np.float16) for k, shape in shapes.items()}
    file = saved(network(graph, **weights), tmp_path / "m.onnx")
    size, source, _ = convert(file, tmp_path, "--weight-type", name)
    assert size < width * sum(weight.size for weight in weights.values()) + 4096
    assert "dequantize" not in source
    error = error_of(file, {"ids": np.arange(30)}, tmp_path, "--weight-type", name)
    assert rounding < error < 2.5 * rounding


def test_a_table_stays_tied_to_a_layer_before_an_arg_max(tmp_path):
    model = language_model()
    model.graph.node.add(op_type="ArgMax", input=["logits"], output=["next"])
    model.graph.output.add(name="next")
    file = saved(model, tmp_path / "m.onnx")
    assert convert(file, tmp_path, "--weight-type", "int8")[0] < 1.1 * (1008 + 96) * 96 + 4096


def test_halves_behind_a_cast_take_integers(tmp_path):
    graph = PRODUCT.replace("y = ", "w = Cast<to = 1>(halves) y = ")
    file = saved(
        network(graph, halves=RANDOM.normal(size=(96, 80)).astype(np.float16)), tmp_path / "m.onnx"
    )
    assert convert(file, tmp_path, "--weight-type", "int8")[0] < 1.1 * 96 * 80 + 1024
    inputs = {"x": RANDOM.normal(size=(9, 96)).astype(np.float32)}
    assert 3e-3 < error_of(file, inputs, tmp_path, "--weight-type", "int8") < 9e-3


def test_a_recurrent_layer_is_stored_narrow(tmp_path):
    graph = "g (float[t, 1, 48] x) => (float[] y) { y = LSTM<hidden_size = 48>(x, w, r) }"
    weights = {name: RANDOM.normal(0, 0.15, (1, 192, 48)).astype(np.float32) for name in "wr"}
    model = network(graph, **weights)
    file = saved(model, tmp_path / "m.onnx")
    assert convert(file, tmp_path, "--weight-type", "int8")[0] < 1.1 * 2 * 192 * 48 + 2048
    inputs = {"x": RANDOM.normal(size=(7, 1, 48)).astype(np.float32)}
    assert 1e-3 < error_of(file, inputs, tmp_path, "--weight-type", "int8") < 1.4e-2


@pytest.mark.parametrize(
    ("name", "factor", "corner", "reason"),
    [
        ("float16", 1, 1e6, "it holds 1000000"),
        ("float16", 1e-7, 0, "too small"),
        ("int8", 1, np.inf, "an infinity"),
        ("int4", 1, np.nan, "a NaN"),
    ],
)
def test_a_weight_that_does_not_fit_stays_wide(tmp_path, name, factor, corner, reason):
    weight = (factor * RANDOM.normal(size=(96, 80))).astype(np.float32)
    weight[0, 0] = corner
    file = saved(network(PRODUCT, w=weight), tmp_path / "m.onnx")
    size, source, warnings = convert(file, tmp_path, "--weight-type", name)
    assert (size, source) == convert(file, tmp_path)[:2]
    (line,) = warnings.splitlines()
    assert f'(MatMul, opset 17): the weight "w", float[96, 80], is not stored as {name}' in line
    assert reason in line


def test_tables_of_indices_and_of_angles_stay_wide(tmp_path):
    graph = """g (int64[n] ids, float[n, 32] x) => (int64[n, 32] whole, float[n, 32] turned) {
      rows = Gather(numbers, ids)
      whole = Cast<to = 7>(rows)
      factors = Gather(cosines, ids)
      turned = Mul(x, factors)
    }"""
    numbers = np.arange(200 * 32, dtype=np.float32).reshape(200, 32)
    cosines = np.cos(np.outer(np.arange(200), 0.7 ** np.arange(32))).astype(np.float32)
    file = saved(network(graph, numbers=numbers, cosines=cosines), tmp_path / "m.onnx")
    size, source, warnings = convert(file, tmp_path, "--weight-type", "int4")
    assert (size, source) == convert(file, tmp_path)[:2]
    assert "compared or rounded" in warnings and "rotary embedding" in warnings


def test_other_weights_give_the_same_source(tmp_path):
    sources = set()
    for weight in RANDOM.normal(size=(2, 96, 80)).astype(np.float32):
        file = saved(network(PRODUCT, w=weight), tmp_path / "m.onnx")
        sources.add(convert(file, tmp_path, "--weight-type", "int4")[1])
    assert len(sources) == 1 and "block_linear(" in sources.pop()


@pytest.mark.parametrize(
    ("options", "message"),
    [(["fp16"], "one of float16, bfloat16, int8, int4"), (["int8", "-O0"], "-O0 leaves out")],
)
def test_wrong_usage(tmp_path, options, message):
    file = saved(network(PRODUCT, w=(96, 80)), tmp_path / "m.onnx")
    assert (
        message in onnxconv(file, "-o", tmp_path / "o", "--weight-type", *options, status=2).stderr
    )
