"""Times a peer on one model. For each line of input, it prints what `onnxconv bench` would."""

import argparse
import importlib
import json
import re
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType

from tests.models.layout import Tensors, read_tensors
from tests.models.reference import open_session

Call = Callable[[], object]


def memory_mb(field: str) -> float:
    """A size from Linux's account of this process: VmRSS is resident now, and VmHWM at its peak."""
    status = Path("/proc/self/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+) kB", status)[1]) / 1024


def load_onnxruntime(_package: ModuleType, model: Path, inputs: Tensors, threads: int) -> Call:
    session = open_session(model, threads)
    return partial(session.run, [output.name for output in session.get_outputs()], inputs)


def load_openvino(package: ModuleType, model: Path, inputs: Tensors, threads: int) -> Call:
    """At its best: compiled for these very sizes, and with no copy of an input or an output."""
    core = package.Core()
    network = core.read_model(model)
    network.reshape({name: package.PartialShape(array.shape) for name, array in inputs.items()})
    settings = {
        "NUM_STREAMS": 1,
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",  # or it may compute in bfloat16
    }
    request = core.compile_model(network, "CPU", settings).create_infer_request()
    writable = {name: array.copy() for name, array in inputs.items()}
    return partial(request.infer, writable, share_inputs=True, share_outputs=True)


LOADERS = {"onnxruntime": load_onnxruntime, "openvino": load_openvino}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=LOADERS)
    parser.add_argument("model", type=Path)
    parser.add_argument("--inputs", type=Path, required=True)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--runs", type=int, required=True)
    arguments = parser.parse_args()

    # Python and the imports, the peer's included, count towards neither memory nor time.
    package = importlib.import_module(arguments.peer)
    baseline = memory_mb("VmRSS")
    inputs = read_tensors(arguments.inputs, "input")
    start = time.perf_counter()
    call = LOADERS[arguments.peer](package, arguments.model, inputs, arguments.threads)
    call()
    first_result = time.perf_counter() - start

    for _ in sys.stdin:
        call()  # the second call plans the memory of the later ones, and this one warms the caches
        times = []
        for _ in range(arguments.runs):
            start = time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
        figures = {
            "median_ms": 1000 * statistics.median(times),
            "first_result_ms": 1000 * first_result,
            "peak_memory_mb": memory_mb("VmHWM") - baseline,
        }
        print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
