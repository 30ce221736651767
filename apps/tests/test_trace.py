"""`verify` without test data, and the tracing of the faults that tests/faulty_plugin plants."""

import numpy as np
import onnx
import pytest

from apps.tests.support import (
    FAULTY,
    as_json,
    floats,
    save_case,
    save_model,
    save_named,
    with_environment,
)
from tests.end_to_end.support import onnxconv, parse

X = np.random.default_rng(0).normal(size=(2, 4)).astype(np.float32)


def save_chain(folder, *ops, **saving):
    """Step K is the node /step.K/OP, and gives vK. The steps lie between two that have weights."""
    steps = "\n".join(f"v{i + 1} = {op}(v{i})" for i, op in enumerate(ops))
    model = parse(f"g (float[n, 4] x) => (float[] y) {{ v0 = Mul(x, w) {steps} }}")
    model.graph.node.append(onnx.helper.make_node("Sub", [f"v{len(ops)}", "w"], ["y"]))
    model.graph.initializer.append(onnx.numpy_helper.from_array(floats(3, -3, 3, -3), "w"))
    model.opset_import.add(domain="test", version=1)
    for i, node in enumerate(model.graph.node):
        node.name = f"/step.{i}/{node.op_type}"
    onnx.save(model, folder / "net.onnx", **saving)
    return folder / "net.onnx"


def trace(*arguments, **options):
    [case] = as_json("verify", *arguments, *FAULTY, status=1, **options)
    return case["trace"]


def test_a_model_without_data_is_compared_with_onnx_runtime(tmp_path):
    text = onnxconv("verify", save_chain(tmp_path, "Sin", "Softsign", "Cos"), "--seed", "5").stdout
    assert text.startswith("ok      net.onnx")
    assert "compared with ONNX Runtime" in text
    assert 'seed 5 made "x" float[2, 4]' in text


def test_a_planted_fault_is_traced_and_its_node_written_alone(tmp_path):
    external = {"save_as_external_data": True, "size_threshold": 0}
    model = save_chain(tmp_path, "Sin", "Softsign", "Cos", **external)
    found = trace(model, "--repro", tmp_path / "repro")
    assert (found["cause"], found["nodes"], found["value"]) == ("node", ["/step.2/Softsign"], "v2")
    assert found["error"] > 0.1
    assert "faulty.so" in found["message"]

    alone = onnx.load(tmp_path / "repro/model.onnx")
    onnx.checker.check_model(alone)
    assert [node.op_type for node in alone.graph.node] == ["Softsign"]
    onnxconv("verify", tmp_path / "repro")
    onnxconv("verify", tmp_path / "repro", *FAULTY, status=1)


def test_a_kernel_that_throws_is_traced(tmp_path):
    found = trace(save_chain(tmp_path, "Sin", "Softplus"))
    assert found["nodes"] == ["/step.2/Softplus"]
    assert "a planted failure" in found["message"]


def test_a_wrong_rewrite_is_traced_to_the_nodes_that_it_joins(tmp_path):
    found = trace(save_chain(tmp_path, "Floor", "Ceil"))
    assert found["cause"] == "rewrite"
    assert {"/step.1/Floor", "/step.2/Ceil"} <= set(found["nodes"])
    assert found["rewrites"] == ["drop a floor"]
    assert 'With --disable-rewrite "drop a floor" the value is right' in found["message"]
    onnxconv("verify", tmp_path / "net.onnx", *FAULTY, "--disable-rewrite", "drop a floor")


def test_the_rewrite_at_fault_is_not_the_one_that_lets_it_fire(tmp_path):
    """take_first fires rightly, then spell_out_abs does, and then take_first wrongly."""
    graph = "g (float[n, 4] x) => (float[] y) { m = Max(x, x) s = Sinh(m) y = Abs(s) }"
    model = save_model(tmp_path, graph)
    onnxconv("verify", model, *FAULTY, "--disable-rewrite", "spell_out_abs")
    found = trace(model)
    assert (found["cause"], found["rewrites"]) == ("context", ["take_first"])


def test_rewrites_that_do_not_convert_apart_are_named_together(tmp_path):
    found = trace(save_model(tmp_path, "g (float[n, 4] x) => (float[] y) { y = Cosh(x) }"))
    assert found["rewrites"] == ["lower_cosh", "pack_wrongly"]
    assert "With --disable-rewrite lower_cosh the value is right" in found["message"]


def test_a_repro_keeps_the_rewrites_disabled(tmp_path):
    model = save_chain(tmp_path, "Softsign")
    trace(model, "--disable-rewrite", "fuse_chain", "--repro", tmp_path / "repro")
    assert "--disable-rewrite=fuse_chain" in (tmp_path / "repro/data.json").read_text()


def test_own_values_trace_a_model_with_a_custom_op(tmp_path):
    model = save_chain(tmp_path, "test.Twice", "Softsign")
    [case] = as_json("verify", model, *FAULTY, status=1)
    assert case["stage"] == "reference"
    assert "--expected" in case["message"]

    w = floats(3, -3, 3, -3)
    v1 = 2 * X * w
    v2 = v1 / (1 + abs(v1))
    own = save_named(tmp_path / "own", x=X, v1=v1, v2=v2, y=v2 - w)
    assert trace(model, "--expected", own)["nodes"] == ["/step.2/Softsign"]
    (own / "v1.npy").unlink()
    assert trace(model, "--expected", own)["nodes"] == [
        "/step.0/Mul",
        "/step.1/Twice",
        "/step.2/Softsign",
    ]


def test_wrong_test_data_blames_no_node(tmp_path):
    save_case(tmp_path, ([floats(1), floats(2)], [floats(1, 3)]))
    assert trace(tmp_path)["cause"] == "reference"


@pytest.mark.parametrize("python", ["no-such-python", "without the package"])
def test_it_says_when_onnx_runtime_is_absent(tmp_path, python):
    (tmp_path / "onnxruntime.py").write_text("raise ImportError")
    variables = {"PYTHONPATH": tmp_path} if " " in python else {"ONNXCONV_PYTHON": python}
    model = save_chain(tmp_path, "Sin")
    result = onnxconv("verify", model, env=with_environment(**variables), status=1)
    assert "ONNX Runtime is absent" in result.stdout


def test_a_plugin_that_crashes_fails_only_its_own_case(tmp_path):
    good = save_case(tmp_path / "good", ([floats(1), floats(2)], [floats(1, 2)]))
    cases = as_json("verify", save_chain(tmp_path, "test.Abort"), good, *FAULTY, status=1)
    assert [case["stage"] for case in cases] == ["crash", ""]


def test_made_inputs_suit_the_model(tmp_path):
    """Ids stay within their table, and sizes agree with those of an input that is given."""
    graph = """g (int64[n] ids, float[n] x) => (float[] y) <float[3] table = {1, 2, 3}> {
      rows = Gather(table, ids)
      y = Concat<axis = 0>(rows, x)
    }"""
    given = save_named(tmp_path / "in", x=np.ones(99, np.float32))
    [case] = as_json("verify", save_case(tmp_path, graph=graph), "--inputs", given)
    assert 'seed 0 made "ids" int64[99]' in case["notes"]


def test_random_outputs_neither_pass_nor_count_as_wrong(tmp_path):
    [case] = as_json("verify", save_chain(tmp_path, "RandomUniformLike"), status=1)
    assert case["stage"] == "random"
    assert "/step.1/RandomUniformLike" in case["message"]


def test_repro_never_writes_over_files(tmp_path):
    result = onnxconv("verify", save_chain(tmp_path, "Sin"), "--repro", tmp_path, status=2)
    assert "new or empty folder" in result.stderr


def test_a_rewrite_may_not_change_a_shape(tmp_path):
    result = onnxconv(save_chain(tmp_path, "Sign"), "-o", tmp_path / "out", *FAULTY, status=1)
    assert "/step.1/Sign" in result.stderr
    assert "the plugin replaced float[n, 4] by float" in result.stderr
