"""Reads the cases of tests/cases, whose README describes their files."""

import json

import numpy as np
import onnx
from google.protobuf import text_format

from tests.end_to_end.support import ROOT

CASES = sorted((ROOT / "tests/cases").glob("*/*.json"))


def to_array(entry):
    dtype = onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.DataType.Value(entry["type"]))
    if "repeat" in entry:
        return np.resize(np.array(entry["repeat"], dtype), entry["shape"])
    return np.array(entry["values"], dtype).reshape(entry["shape"])


def read_model(case):
    if case.with_suffix(".txtpb").exists():
        return text_format.Parse(case.with_suffix(".txtpb").read_text(), onnx.ModelProto())
    model = onnx.parser.parse_model(case.with_suffix(".onnxtxt").read_text())
    for name, entry in json.loads(case.read_text()).get("weights", {}).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(to_array(entry), name))
    return model


def write_case(case, folder):
    """Writes the case in the layout that `onnxconv verify` reads."""
    folder.mkdir()
    description = json.loads(case.read_text())
    if case.with_suffix(".txtpb").exists() or "weights" in description:
        (folder / "model.onnx").write_bytes(read_model(case).SerializeToString())
    else:
        (folder / "model.onnxtxt").write_bytes(case.with_suffix(".onnxtxt").read_bytes())
    if "max_error" in description:
        (folder / "data.json").write_text(json.dumps({"max_error": description["max_error"]}))
    for name, digits in description.get("files", {}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(bytes.fromhex(digits))
    for number, tensors in enumerate(description["runs"]):
        data_set = folder / f"test_data_set_{number}"
        data_set.mkdir()
        for kind, entries in tensors.items():
            for position, entry in enumerate(entries):
                tensor = onnx.numpy_helper.from_array(to_array(entry))
                onnx.save_tensor(tensor, data_set / f"{kind}_{position}.pb")
