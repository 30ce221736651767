"""Inputs that have a default, and values for what the model does not take."""

import sys

import numpy as np
import pytest

from apps.tests.support import (
    COMMAND,
    as_json,
    floats,
    load_output,
    save_case,
    save_model,
    save_named,
    save_values,
    with_environment,
)
from tests.end_to_end import support
from tests.end_to_end.support import ROOT, onnxconv

GRAPH = """g (float[n] a, float[m] b) => (float[] y) <float[2] a = {7, 8}> {
  joined = Concat<axis = 0>(a, b)
  y = Identity(joined)
}"""
A, B = floats(1), floats(2)


@pytest.fixture
def model(tmp_path):
    return save_model(tmp_path, GRAPH)


def run(model, inputs, *options, **keywords):
    folders = ["--inputs", inputs, "--outputs", model.parent / "out"]
    return onnxconv("run", model, *folders, *options, **keywords)


def test_inspect_lists_them(model):
    summary = as_json("inspect", model)
    assert summary["inputs"] == [{"name": "b", "type": "float[m]"}]
    assert summary["defaults"] == [{"name": "a", "type": "float[2]"}]
    assert '--as-input names them\n  "a": float[2]\n' in onnxconv("inspect", model).stdout


def test_the_option_gives_one_its_declared_type_and_place(model):
    summary = as_json("inspect", model, "--as-input", "a")
    assert [port["type"] for port in summary["inputs"]] == ["float[n]", "float[m]"]
    assert summary["defaults"] == []


def test_a_cut_does_not_take_its_shape_from_a_default_that_is_dropped(model):
    summary = as_json("inspect", model, "--as-input", "a", "--dim", "n=5", "--from", "joined")
    assert [port["type"] for port in summary["inputs"]] == ["float[5]", "float[?]"]


def test_the_default_holds_without_the_option(model, tmp_path):
    run(model, save_named(tmp_path / "in", b=B))
    np.testing.assert_array_equal(np.load(tmp_path / "out/y.npy"), floats(7, 8, 2))


def test_the_value_counts_with_the_option(model, tmp_path):
    run(model, save_named(tmp_path / "named", a=A, b=B), "--as-input", "a")
    np.testing.assert_array_equal(np.load(tmp_path / "out/y.npy"), floats(1, 2))
    run(model, save_values(tmp_path / "numbered", "input", [A, B]), "--as-input", "a")
    np.testing.assert_array_equal(load_output(tmp_path / "out"), floats(1, 2))
    onnxconv("verify", model, "--as-input", "a", "--inputs", tmp_path / "named")


@pytest.mark.parametrize(
    "command",
    ["run --outputs out --inputs", "bench --inputs", "verify --inputs", "verify --expected"],
)
def test_a_value_for_one_is_an_error_that_names_the_option(model, tmp_path, command):
    values = save_named(tmp_path / "in", a=A, b=B, y=floats(7, 8, 2))
    result = onnxconv(*command.split(), values, model, cwd=tmp_path, status=1)
    assert "add --as-input a" in result.stdout + result.stderr


def test_test_data_with_an_input_too_many_fails(tmp_path):
    save_case(tmp_path, ([B, A], [floats(7, 8, 2)]), graph=GRAPH)
    [case] = as_json("verify", tmp_path, status=1)
    assert case["stage"] == "data"
    assert all(part in case["message"] for part in ("input_1.pb", "--as-input", '["a"]'))


@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        ("b c", "", "c.npy is for none of the model's inputs"),
        ("b joined", "", "add --from joined"),
        ("b joined", "--from joined", "add --from b"),
        ("a b", "--value a=3", "--value fixes as float[1] {3}"),
        ("b", "--shape a=5", "add --as-input a"),
        ("b", "--as-input b", "no input with a default"),
        ("b", "--as-input a --value a=3", "both --as-input and --value"),
        ("b", "--as-input a", 'input "a" needs the file'),
    ],
)
def test_nothing_given_is_dropped(model, tmp_path, files, options, cause):
    values = save_named(tmp_path / "in", **dict.fromkeys(files.split(), A))
    assert cause in run(model, values, *options.split(), status=1).stderr


def test_an_archive_is_not_passed_over(model, tmp_path):
    values = save_named(tmp_path / "in", b=B)
    np.savez(values / "more.npz", a=A)
    assert "name the file itself" in run(model, values, status=1).stderr
    assert "--as-input" in run(model, values / "more.npz", status=1).stderr


def test_outputs_and_other_files_may_lie_beside_the_inputs(model, tmp_path):
    save_named(tmp_path, b=B, y=A)
    run(model, save_values(tmp_path, "output", [A]))


FROM_PYTHON = """import onnxconv
values = {"a": [1.0], "b": [2.0]}
print(onnxconv.Model(onnxconv.build("model.onnx", "with", "--as-input", "a")).run(values)["y"])
onnxconv.Model(onnxconv.build("model.onnx", "without")).run(values)
"""


def test_python_passes_the_option_on_and_names_it(model):
    environment = with_environment(PYTHONPATH=ROOT / "apps/python", ONNXCONV=COMMAND)
    settings = {"env": environment, "cwd": model.parent}
    result = support.run(sys.executable, "-c", FROM_PYTHON, status=1, **settings)
    assert result.stdout == "[1. 2.]\n"
    assert 'build with "--as-input"' in result.stderr
