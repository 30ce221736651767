"""Whatever starts ONNX Runtime turns its telemetry off first."""

import sys

import pytest

from apps.tests.support import save_model, with_environment
from tests.end_to_end.support import ROOT, onnxconv, run

# Takes the place of ONNX Runtime, and tells what that would find as it loads.
STAND_IN = """import os
raise SystemExit("the variable is " + os.environ.get("ORT_DISABLE_TELEMETRY", "unset"))
"""


@pytest.fixture
def environment(tmp_path):
    (tmp_path / "onnxruntime.py").write_text(STAND_IN)
    variables = with_environment(PYTHONPATH=tmp_path)
    del variables["ORT_DISABLE_TELEMETRY"]
    return variables


def test_verify(tmp_path, environment):
    result = onnxconv("verify", save_model(tmp_path), env=environment, status=1)
    assert "the variable is 1" in result.stdout


@pytest.mark.parametrize(
    "command",
    [
        [sys.executable, "sdk/testing/reference.py"],
        [sys.executable, "-m", "tests.benchmarks.time_peer"],
        [sys.executable, "-m", "tests.differential"],
        [sys.executable, "-m", "tests.models.reference"],
        ["./dev", "exec", "python", "-c", "import onnxruntime"],
    ],
    ids=lambda command: command[-1],
)
def test_the_tools_of_the_project(environment, command):
    assert "the variable is 1" in run(*command, env=environment, cwd=ROOT, status=1).stderr
