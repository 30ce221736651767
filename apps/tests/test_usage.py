import re

import pytest

from apps.tests.support import save_model
from tests.end_to_end.support import onnxconv

OWN_OPTIONS = {
    "convert": "--output",
    "run": "--outputs",
    "verify": "--max-error",
    "bench": "--profile",
    "inspect": "--graph",
    "ops": "--json",
    "rewrites": "--json",
}


def test_the_version():
    assert re.fullmatch(r"onnxconv \d+\.\d+\.\d+\n", onnxconv("--version").stdout)


def test_the_help_names_every_command():
    text = onnxconv("--help").stdout
    assert "onnxconv MODEL -o DIR" in text
    assert all(f"onnxconv {name}" in text for name in OWN_OPTIONS if name != "convert")


@pytest.mark.parametrize(("command", "option"), OWN_OPTIONS.items())
def test_each_command_has_its_own_help(command, option):
    text = onnxconv(command, "--help").stdout
    assert text.startswith("usage: onnxconv ")
    assert option in text
    assert "--plugins" in text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "onnxconv MODEL -o DIR"),
        ("-o out", "MODEL is missing"),
        ("model.onnx", "--output is required"),
        ("model.onnx other.onnx -o out", "expected one MODEL"),
        ("model.onnx -o out --wrong", "--wrong"),
        ("model.onnx -o out --untie", "--untie"),
        ("model.onnx -o out --dim n", "NAME="),
        ("model.onnx -o out --dim n=-1", "at least 0"),
        ("model.onnx -o out --dim n=2x", "2x"),
        ("model.onnx -o out -Ofast", "fast"),
        ("run model.onnx --inputs .", "--outputs is required"),
        ("verify", "PATH is missing"),
        ("verify . --max-error nan", "--max-error"),
        ("verify . --dim n", "NAME="),
        ("bench model.onnx --runs 0", "at least 1"),
        ("bench model.onnx --threads 0", "at least 1"),
        ("ops Add", "only options"),
        ("rewrites Add", "only options"),
        ("verfy model.onnx", '"verfy" is neither a command nor a file'),
    ],
)
def test_wrong_usage_gives_status_2_and_writes_nothing(tmp_path, words, cause):
    save_model(tmp_path)
    result = onnxconv(*words.split(), cwd=tmp_path, status=2)
    assert cause in result.stderr
    assert result.stdout == ""
    assert [file.name for file in tmp_path.iterdir()] == ["model.onnx"]


@pytest.mark.parametrize(
    "words", ["-o out", "run --inputs . --outputs out", "verify", "bench", "inspect"]
)
def test_a_missing_model_gives_status_1(tmp_path, words):
    result = onnxconv(*words.split(), "absent.onnx", cwd=tmp_path, status=1)
    assert "absent.onnx" in result.stderr
