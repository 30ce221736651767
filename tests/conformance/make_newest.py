"""Writes the node tests of the newest ONNX, which ships only the code that makes them.

This runs in the environment that holds that release.
"""

import json
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import onnx
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases

CONVERTERS = {
    "tensor_type": numpy_helper.from_array,
    "sequence_type": numpy_helper.from_list,
    "optional_type": numpy_helper.from_optional,
    "map_type": numpy_helper.from_dict,
}


def write_values(
    folder: Path, kind: str, values: Iterable[Any], ports: Iterable[onnx.ValueInfoProto]
) -> None:
    for index, (value, port) in enumerate(zip(values, ports, strict=False)):
        if not isinstance(value, onnx.TensorProto):
            value = CONVERTERS[port.type.WhichOneof("value")](value, port.name)
        (folder / f"{kind}_{index}.pb").write_bytes(value.SerializeToString())


def main(target: Path) -> None:
    warnings.simplefilter("ignore", RuntimeWarning)  # some cases overflow on purpose
    for case in collect_testcases(None):
        folder = target / case.name
        folder.mkdir()
        (folder / "model.onnx").write_bytes(case.model.SerializeToString())
        (folder / "data.json").write_text(json.dumps({"rtol": case.rtol, "atol": case.atol}))
        for index, (inputs, outputs) in enumerate(case.data_sets):
            data = folder / f"test_data_set_{index}"
            data.mkdir()
            write_values(data, "input", inputs, case.model.graph.input)
            write_values(data, "output", outputs, case.model.graph.output)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
