"""Runs the model.onnx beside this file as request.json says, and writes reply.json.

A value is null, or its container and the .npy files of its arrays. references.cpp is the other end.
"""

from __future__ import annotations

import json
import os
import re
import signal
import sys
from pathlib import Path
from typing import Any, NoReturn

IS_ABSENT, CANNOT_LOAD, CANNOT_RUN = 3, 4, 5
TENSOR, SEQUENCE, MAP, MAP_SEQUENCE = range(4)
NOT_IN_NUMPY = re.compile(r"bfloat16|float[48]|int[24]\b")
FOLDER = Path(__file__).parent

# ONNX Runtime reports to its maker unless this is set when it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
try:
    import numpy as np
    import onnxruntime  # type: ignore[import-untyped]
except ImportError:
    sys.exit(IS_ABSENT)


def load(entry: dict[str, Any] | None) -> Any:
    if entry is None:
        return None
    arrays = [np.load(file) for file in entry["files"]]
    arrays = [array.astype(object) if array.dtype.kind == "U" else array for array in arrays]
    if entry["container"] in (TENSOR, SEQUENCE):
        return arrays[0] if entry["container"] == TENSOR else arrays
    pairs = zip(arrays[::2], arrays[1::2], strict=True)
    maps = [dict(zip(keys.tolist(), values.tolist(), strict=True)) for keys, values in pairs]
    return maps[0] if entry["container"] == MAP else maps


def arrays_of(value: Any) -> list[Any]:
    if isinstance(value, list):
        return [array for item in value for array in arrays_of(item)]
    if isinstance(value, dict):
        # The only op that gives maps gives floats, which Python has widened.
        keys = sorted(value)
        return [np.array(keys), np.array([value[key] for key in keys], np.float32)]
    array = np.asarray(value)
    return [array.astype(str) if array.dtype == object else array]


def save(value: Any, declared: str, stem: str) -> dict[str, Any] | None:
    if value is None:
        return None
    files = []
    for index, array in enumerate(arrays_of(value)):
        files.append(str(FOLDER / f"{stem}_{index}.npy"))
        np.save(files[-1], array)
    if "map(" in declared:
        return {"container": MAP_SEQUENCE if "seq(" in declared else MAP, "files": files}
    return {"container": SEQUENCE if "seq(" in declared else TENSOR, "files": files}


def open_session(data_folder: str) -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    # Without this, 8-bit products saturate on processors that lack VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", data_folder
    )
    model = (FOLDER / "model.onnx").read_bytes()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def fail(status: int, error: Exception) -> NoReturn:
    print(" ".join(str(error).split())[:600], end="")
    sys.exit(status)


def main() -> None:
    request = json.loads((FOLDER / "request.json").read_bytes())
    signal.alarm(request["seconds"])
    try:
        session = open_session(request["data_folder"])
    except Exception as error:
        fail(CANNOT_LOAD, error)
    ports = [port for port in session.get_outputs() if not NOT_IN_NUMPY.search(port.type)]
    inputs = {name: load(entry) for name, entry in request["inputs"].items()}
    try:
        results = session.run([port.name for port in ports], inputs) if ports else []
    except Exception as error:
        fail(CANNOT_RUN, error)
    reply = {
        port.name: save(value, port.type, f"out_{index}")
        for index, (port, value) in enumerate(zip(ports, results, strict=True))
    }
    (FOLDER / "reply.json").write_text(json.dumps(reply))


if __name__ == "__main__":
    main()
