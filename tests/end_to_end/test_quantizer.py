"""`onnxconv quantize`. ONNX Runtime judges each file, on samples that the command never saw."""

import json

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from tests.end_to_end.networks import (
    convolutions,
    language_model,
    network,
    outputs_of,
    relative_error,
    saved,
)
from tests.end_to_end.support import onnxconv

PRODUCT = "g (float[n, 64] x) => (float[n, 200] y) { y = MatMul(x, w) }"


def normal(*shape):
    return lambda random: {"x": random.normal(size=shape).astype(np.float32)}


def draws(draw, count, seed=0):
    random = np.random.default_rng(seed)
    return [draw(random) for _ in range(count)]


def save_samples(folder, samples):
    folder.mkdir()
    for index, sample in enumerate(samples):
        np.savez(folder / f"{index}.npz", **sample)
    return folder


def quantize(folder, tolerance, *options, **settings):
    """Quantizes m.onnx into q.onnx."""
    files = [folder / "m.onnx", "--samples", folder / "samples", "-o", folder / "q.onnx"]
    return onnxconv("quantize", *files, "--tolerance", str(tolerance), *options, **settings)


def checked(folder, model, draw, tolerance, *options):
    """The report and the forms by name, of a file that is valid and keeps the tolerance."""
    saved(model, folder / "m.onnx")
    save_samples(folder / "samples", draws(draw, 24))
    report = json.loads(quantize(folder, tolerance, "--json", *options).stdout)
    onnx.checker.check_model(folder / "q.onnx", full_check=True)
    unseen = draws(draw, 24, seed=1)
    found, expected = (outputs_of(folder / name, unseen) for name in ("q.onnx", "m.onnx"))
    for output, error in zip(report["outputs"], map(relative_error, found, expected), strict=True):
        if output["error"] is not None:
            assert max(error, output["error"]) <= tolerance
            assert output["error"] == pytest.approx(error, rel=0.5)
    assert report["after"]["bytes"] == (folder / "q.onnx").stat().st_size
    return report, {layer["name"]: layer["form"] for layer in report["layers"]}


def test_convolutions_multiply_bytes_and_the_file_converts(tmp_path):
    report, forms = checked(tmp_path, convolutions(), normal(1, 3, 40, 40), 0.05)
    assert forms["product"] == forms["c4"] == "static8"
    assert report["after"]["bytes"] < 0.33 * report["before"]["bytes"]
    assert (report["calibration_samples"], report["held_out_samples"]) == (18, 6)
    onnxconv(tmp_path / "q.onnx", "-o", tmp_path / "code")
    source = (tmp_path / "code/q.cpp").read_text()
    assert "quantized_conv" in source and "dequantize" not in source and "batch_norm" not in source


def test_outliers_move_into_the_weights(tmp_path):
    # One scale for all the channels would round most of them to nothing.
    sizes = np.where(np.arange(256) % 64 == 0, 500, 1).astype(np.float32)
    weight = np.random.default_rng(2).normal(size=(256, 256)).astype(np.float32) / sizes[:, None]
    model = network("g (float[n, 256] x) => (float[n, 256] y) { y = MatMul(x, w) }", w=weight)

    def draw(random):
        return {"x": sizes * random.normal(1, 1, (100, 256)).astype(np.float32)}

    assert checked(tmp_path, model, draw, 0.02)[1] == {"y": "static8"}


@pytest.mark.parametrize(("tolerance", "form"), [(0.3, "int4"), (0.02, "int8")])
def test_onnx_runtime_does_not_round_the_input_of_narrow_weights(tmp_path, tolerance, form):
    # The layer ignores the large channels, which would leave no codes for the others.
    sizes = np.where(np.arange(64) % 16 == 0, 500, 1).astype(np.float32)
    weight = np.random.default_rng(2).normal(size=(64, 200)).astype(np.float32)
    weight[sizes > 1] = 0
    graph = """g (float[n, 64] x) => (float[n, 200] y, float[n, 200] z) {
      y = MatMul(x, w)
      z = MatMul(x, w)
    }"""

    def draw(random):
        return {"x": sizes * random.normal(size=(20, 64)).astype(np.float32)}

    _, forms = checked(tmp_path, network(graph, w=weight), draw, tolerance, "--prefer", "size")
    assert forms == {"y": form}


def test_weights_that_were_trained_in_float16_take_it_at_any_tolerance(tmp_path):
    weight = np.random.default_rng(2).normal(size=(64, 200)).astype(np.float16).astype(np.float32)
    saved(network(PRODUCT, w=weight), tmp_path / "m.onnx")
    save_samples(tmp_path / "samples", draws(normal(50, 64), 12))
    assert "layers   1 float16" in quantize(tmp_path, 1e-6).stdout


def test_a_mask_in_an_output_hides_no_error(tmp_path):
    graph = (
        """g (float[n, 64] x) => (float[n, 200] y) { p = MatMul(x, w) y = Where(kept, p, mask) }"""
    )
    model = network(graph, w=(64, 200), kept=np.arange(200) > 9, mask=np.array(-1e9, np.float32))
    saved(model, tmp_path / "m.onnx")
    save_samples(tmp_path / "samples", draws(normal(50, 64), 12))
    report = json.loads(quantize(tmp_path, 0.002, "--prefer", "size", "--json").stdout)
    assert [layer["form"] for layer in report["layers"]] == ["float16"]


@pytest.mark.parametrize(
    ("opset", "node", "side"),
    [
        (10, "Resize(c, factors)", 6),
        (18, "GroupNormalization<num_groups = 4>(c, factors, factors)", 10),
    ],
)
def test_ops_that_onnx_converts_wrongly_keep_their_meaning(tmp_path, opset, node, side):
    graph = f"""g (float[1, 32, 10, 10] x) => (float[1, 48, {side}, {side}] y) {{
      c = Conv(x, w)
      y = {node}
    }}"""
    model = network(graph, opset, w=(48, 32, 1, 1), factors=np.array([1, 1, 0.6, 0.6], np.float32))
    saved(model, tmp_path / "m.onnx")
    samples = draws(normal(1, 32, 10, 10), 12)
    save_samples(tmp_path / "samples", samples[:8])
    quantize(tmp_path, 0.05, "--prefer", "size")
    found, expected = (outputs_of(tmp_path / name, samples[8:]) for name in ("q.onnx", "m.onnx"))
    assert 0 < relative_error(found, expected) < 0.05


def test_the_errors_of_4_bits_cancel_on_inputs_like_the_samples(tmp_path):
    mixing = np.random.default_rng(2).normal(size=(6, 64)).astype(np.float32)

    def draw(random):
        return {"x": random.normal(size=(100, 6)).astype(np.float32) @ mixing}

    # Rounding each weight to its nearest code would give 0.08.
    _, forms = checked(tmp_path, network(PRODUCT, w=(64, 200)), draw, 0.035, "--prefer", "size")
    assert forms == {"y": "int4"}


def test_a_touchy_layer_stays_wide_and_the_report_says_why(tmp_path):
    # The output is the small difference of two large products.
    graph = """g (float[n, 128] x) => (float[n, 128] y) {
      plain = MatMul(x, w)
      large = MatMul(x, a)
      nearly = MatMul(x, b)
      small = Sub(large, nearly)
      y = Add(plain, small)
    }"""
    a, change = np.random.default_rng(2).normal(size=(2, 128, 128)).astype(np.float32)
    model = network(graph, w=(128, 128), a=100 * a, b=100 * a + 0.01 * change)
    _, forms = checked(tmp_path, model, normal(64, 128), 0.03)
    assert forms == {"plain": "static8", "large": "float32", "nearly": "float32"}
    text = quantize(tmp_path, 0.03).stdout
    assert 'wide     "large": the gain is not worth the error' in text
    assert "the largest class agrees in 9" in text and "1 static8, 2 float32" in text


@pytest.mark.parametrize(("tolerance", "form"), [(0.001, "float16"), (0.03, "int8"), (0.3, "int4")])
def test_a_tied_table_is_stored_once(tmp_path, tolerance, form):
    def draw(random):
        return {"ids": random.integers(1000, size=(1, random.integers(20, 30)))}

    report, forms = checked(tmp_path, language_model(), draw, tolerance, "--prefer", "size")
    assert forms == {"rows": form, "first": form}
    width = {"float16": 2, "int8": 1.05, "int4": 0.65}[form]
    assert report["after"]["bytes"] < width * 1096 * 96 + 4096
    onnxconv(tmp_path / "q.onnx", "-o", tmp_path / "code")
    assert "gather_packed" in (tmp_path / "code/q.cpp").read_text()


def test_an_old_file_keeps_its_meaning_and_its_interface(tmp_path):
    graph = """g (float[1, 32, 6, 6] x) => (float[1, 48, 12, 12] y) {
      c = Conv(x, w)
      up = Upsample<mode = "linear">(c, factors)
      y = Softmax<axis = 2>(up)
    }"""
    model = network(graph, 9, w=(48, 32, 1, 1), factors=np.array([1, 1, 2, 2], np.float32))
    model.ir_version = 3
    model.metadata_props.add(key="labels", value="a,b")
    for tensor in model.graph.initializer:
        values = numpy_helper.to_array(tensor)
        tensor.CopyFrom(onnx.helper.make_tensor(tensor.name, 1, values.shape, values.ravel()))
        model.graph.input.append(onnx.helper.make_tensor_value_info(tensor.name, 1, values.shape))
    checked(tmp_path, model, normal(1, 32, 6, 6), 0.05)
    written = onnx.load(tmp_path / "q.onnx")
    assert list(written.graph.input) == list(model.graph.input[:1])
    assert (written.graph.output, written.metadata_props) == (
        model.graph.output,
        model.metadata_props,
    )


def test_layers_in_bodies_and_functions_count_if_the_samples_measure_them(tmp_path):
    graph = """g (float[t, 1, 64] x, bool flag) => (float[t, 1, 1, 64] y, int64[t, 1, 1] label) {
      inner = local.Layer(x, w)
      chosen = If(flag) <then_branch = t () => (float[t, 1, 64] taken) { taken = MatMul(inner, a) },
                         else_branch = e () => (float[t, 1, 64] other) { other = MatMul(inner, b) }>
      y = GRU<hidden_size = 64>(chosen, gates, loops)
      scores = MatMul(x, c)
      label = ArgMax<axis = 2>(scores)
    }
    <domain: "local", opset_import: ["" : 17]>
    Layer (p, q) => (r) { r = MatMul(p, q) }"""
    matrices = dict.fromkeys("wabc", (64, 64))
    model = network(graph, **matrices, gates=(1, 192, 64), loops=(1, 192, 64))
    model.opset_import.add(domain="local", version=1)

    def draw(random):
        return normal(20, 1, 64)(random) | {"flag": np.array(True)}

    report, forms = checked(tmp_path, model, draw, 0.05, "--prefer", "size")
    assert {name for name, form in forms.items() if form == "float32"} == {"other", "scores"}
    assert forms["taken"] == forms["y"] == "int8"
    assert all(
        "do not measure" in layer.get("reason", "do not measure") for layer in report["layers"]
    )
    assert report["outputs"][1] == {"name": "label", "error": None, "agreement": 1}


def test_a_weight_leaves_the_file_though_a_shape_and_a_dead_branch_read_it(tmp_path):
    graph = """g (float[n, 64] x) => (float[n, 200] y, int64[2] sizes) {
      sizes = Shape(w)
      count = Size(w)
      flag = Cast<to = 9>(count)
      y = If(flag) <then_branch = t () => (float[n, 200] live) { live = MatMul(x, w) },
                    else_branch = e () => (float[n, 200] dead) { dead = Gemm<alpha = 2.0>(x, w) }>
    }"""
    report, forms = checked(tmp_path, network(graph, w=(64, 200)), normal(50, 64), 0.05)
    assert forms == {"live": "static8"}
    assert report["after"]["bytes"] < 0.33 * report["before"]["bytes"]
    assert report["outputs"][1]["agreement"] == 1


def test_the_file_depends_only_on_the_model_and_the_values_of_the_samples(tmp_path):
    samples = draws(normal(50, 64), 12)
    model = network(PRODUCT, w=(64, 200))
    saved(model, tmp_path / "m.onnx")
    save_samples(tmp_path / "samples", samples)
    quantize(tmp_path, 0.05)
    other = tmp_path / "other"
    for index, sample in enumerate([*reversed(samples), samples[0]]):
        (other / f"samples/case {index}").mkdir(parents=True)
        np.save(other / f"samples/case {index}/x.npy", sample["x"])
    for junk in "README.txt", ".DS_Store", "._0.npz":
        (other / "samples" / junk).write_text("no sample")
    onnx.save(model, other / "m.onnx", save_as_external_data=True)
    quantize(other, 0.05, "--jobs", "1")
    assert (other / "q.onnx").read_bytes() == (tmp_path / "q.onnx").read_bytes()


def with_nan(samples):
    samples[3]["x"][1, 2] = np.nan
    return samples


@pytest.mark.parametrize(
    ("graph", "change", "tolerance", "message"),
    [
        (PRODUCT, lambda samples: samples[:7], 0.05, "holds 7 samples, which is too few"),
        (PRODUCT, lambda samples: samples[:1] * 9, 0.05, "holds 1 different sample,"),
        (PRODUCT, with_nan, 0.05, '3.npz: input "x" holds a NaN'),
        (PRODUCT, lambda samples: [*samples, {}], 0.05, "samples/12.npz"),
        (PRODUCT, lambda samples: [*samples, {"x": samples[0]["x"].T}], 0.05, "12.npz: "),
        (PRODUCT, list, 1e-6, "no smaller model can be trusted to keep the tolerance 1e-06"),
        (
            PRODUCT.replace("y = MatMul(x, w)", "p = MatMul(x, w) y = Log(p)"),
            list,
            0.05,
            'output "y" holds a NaN',
        ),
        (PRODUCT.replace("MatMul(x, w)", "Abs(x)"), list, 0.05, "has no layer to quantize"),
        (
            PRODUCT.replace("y = MatMul(x, w)", "r = RandomNormalLike(x) y = MatMul(r, w)"),
            list,
            0.05,
            "is random",
        ),
        (
            "g (float[n, 64] x) => (int64[] y) { p = MatMul(x, w) y = ArgMax(p) }",
            list,
            0.05,
            "no output holds floats",
        ),
    ],
)
def test_a_refusal_names_its_cause_and_keeps_the_earlier_file(
    tmp_path, graph, change, tolerance, message
):
    saved(network(graph, w=(64, 200)), tmp_path / "m.onnx")
    save_samples(tmp_path / "samples", change(draws(normal(50, 64), 12)))
    (tmp_path / "q.onnx").write_text("earlier")
    assert message in quantize(tmp_path, tolerance, status=1).stderr
    assert (tmp_path / "q.onnx").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.onnx", "q.onnx", "samples"]


def test_it_does_not_overwrite_the_model_or_its_data(tmp_path):
    model = network(PRODUCT, w=(64, 200))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="q.onnx")
    save_samples(tmp_path / "samples", draws(normal(50, 64), 12))
    for name in "m.onnx", "q.onnx":
        assert "would be lost" in quantize(tmp_path, 0.05, "-o", tmp_path / name, status=1).stderr
