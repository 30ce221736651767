"""Times ONNX Runtime on one model in a fresh process, and prints what `onnxconv bench` would."""

import argparse
import json
import re
import statistics
import time
from pathlib import Path

from tests.models.layout import read_tensors
from tests.models.reference import open_session


def memory_mb(field: str) -> float:
    """A size from Linux's account of this process: VmRSS is resident now, and VmHWM at its peak."""
    status = Path("/proc/self/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+) kB", status)[1]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--inputs", type=Path, required=True)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--runs", type=int, required=True)
    arguments = parser.parse_args()

    # Python and the imports, ONNX Runtime's included, count towards neither memory nor time.
    baseline = memory_mb("VmRSS")
    inputs = read_tensors(arguments.inputs, "input")
    start = time.perf_counter()
    session = open_session(arguments.model, arguments.threads)
    outputs = [output.name for output in session.get_outputs()]
    session.run(outputs, inputs)
    first_result = time.perf_counter() - start

    session.run(outputs, inputs)  # the second call plans the memory of the later ones
    times = []
    for _ in range(arguments.runs):
        start = time.perf_counter()
        session.run(outputs, inputs)
        times.append(time.perf_counter() - start)
    figures = {
        "median_ms": 1000 * statistics.median(times),
        "first_result_ms": 1000 * first_result,
        "peak_memory_mb": memory_mb("VmHWM") - baseline,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
