"""The models under tests/cases give their expected outputs."""

import json

import pytest

from tests.end_to_end.cases import CASES, write_case
from tests.end_to_end.support import onnxconv


@pytest.fixture(scope="module", params=[(), ("-O0", "--check-shapes")], ids=["default", "O0"])
def verdicts(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    for case in CASES:
        write_case(case, folder / case.stem)
    return json.loads(onnxconv("verify", folder, "--json", *request.param, status=None).stdout)


@pytest.mark.parametrize("name", [case.stem for case in CASES])
def test_case(verdicts, name):
    (verdict,) = [each for each in verdicts if each["name"].split("/")[-1] == name]
    assert verdict["passed"], verdict["message"]
    if name.startswith("expand_scalar"):
        assert verdict["error"] == 0
