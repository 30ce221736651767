"""The models under tests/cases give their expected outputs."""

import json

import numpy as np
import onnx
import pytest
from google.protobuf import text_format

from tests.end_to_end.support import ROOT, onnxconv

CASES = sorted((ROOT / "tests/cases").glob("*/*.json"))


def to_tensor(entry):
    element = onnx.TensorProto.DataType.Value(entry["type"])
    values = np.array(entry["values"], onnx.helper.tensor_dtype_to_np_dtype(element))
    return onnx.numpy_helper.from_array(values.reshape(entry["shape"]))


def write_case(case, folder):
    folder.mkdir()
    if case.with_suffix(".txtpb").exists():
        model = text_format.Parse(case.with_suffix(".txtpb").read_text(), onnx.ModelProto())
        (folder / "model.onnx").write_bytes(model.SerializeToString())
    else:
        (folder / "model.onnxtxt").write_bytes(case.with_suffix(".onnxtxt").read_bytes())
    description = json.loads(case.read_text())
    for name, digits in description.get("files", {}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(bytes.fromhex(digits))
    for number, tensors in enumerate(description["runs"]):
        data_set = folder / f"test_data_set_{number}"
        data_set.mkdir()
        for kind, entries in tensors.items():
            for position, entry in enumerate(entries):
                onnx.save_tensor(to_tensor(entry), data_set / f"{kind}_{position}.pb")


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
