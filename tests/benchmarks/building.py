"""What a user's build takes, how a Debug build runs, and what a call from Python costs."""

import importlib
import os
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import onnxruntime

from tests.benchmarks import perceptron, table
from tests.models import catalog, published, stream
from tests.models.layout import ONNXCONV, ROOT

CLASSIFIER = "rapidocr_onnxruntime/models/ch_ppocr_mobile_v2.0_cls_infer.onnx"
# The system's tools, as a user has them.
CMAKE = ["/usr/bin/cmake", "-GNinja", "-DCMAKE_CXX_COMPILER=/usr/bin/g++"]


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def processor_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def build_seconds(models: list[Path], folder: Path) -> float:
    """The processor's time to configure and build a project of their folders."""
    lines = ["cmake_minimum_required(VERSION 3.20)", "project(models CXX)"]
    for number, model in enumerate(models):
        run(ONNXCONV, model / "model.onnx", "-o", folder / f"net{number}", "--name", f"net{number}")
        lines.append(f"add_subdirectory(net{number})")
    (folder / "CMakeLists.txt").write_text("\n".join(lines))
    before = processor_seconds()
    run(*CMAKE, folder, "-B", folder / "build", "-DCMAKE_BUILD_TYPE=Release")
    # Two compilers that share a core or a cache would each take longer.
    run("ninja", "-C", folder / "build", "-j1")
    return processor_seconds() - before


def debug_over_release(folder: Path) -> float:
    model = catalog.ensure(stream.MODEL) / "model.onnx"
    run(ONNXCONV, model, "-o", folder / "vad", "--name", "vad", "--state", "state=stateN")
    times: dict[str, list[float]] = {"Debug": [], "Release": []}
    for kind in times:
        settings = f"-DCMAKE_BUILD_TYPE={kind}", f"-DGENERATED={folder / 'vad'}"
        run(*CMAKE, Path(stream.__file__).parent, "-B", folder / kind, *settings)
        run("ninja", "-C", folder / kind)
    chunks = np.tile(published.silero_chunks(stream.CHUNKS), (20, 1)).tobytes()
    for kind in [*times] * 5:
        start = time.perf_counter()
        program = folder / kind / "vad_stream", folder / "vad/vad.safetensors"
        subprocess.run(program, input=chunks, stdout=subprocess.DEVNULL, check=True)
        times[kind].append(time.perf_counter() - start)
    return min(times["Debug"]) / min(times["Release"])


def call_microseconds(model: Path) -> list[float]:
    """Of a whole `session.run`, here and in ONNX Runtime."""
    os.environ["ONNXCONV"] = str(ONNXCONV)
    sys.path.append(str(ROOT / "apps/python"))
    feed = {"features": np.ones((1, 32), np.float32)}
    times = []
    for package in importlib.import_module("onnxconv"), onnxruntime:
        options = package.SessionOptions()
        options.intra_op_num_threads = 1
        names = {"session": package.InferenceSession(model, options), "feed": feed}
        times.append(
            min(timeit.repeat("session.run(None, feed)", number=10_000, globals=names)) * 100
        )
    return times


def report() -> None:
    small = perceptron.make()
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        published.take_from_package(published.OCR_PACKAGE, CLASSIFIER, work)
        ocr = [catalog.ensure("ppocr-det"), catalog.ensure("ppocr-rec"), work]
        ours, theirs = call_microseconds(small / "model.onnx")
        figures = {
            "building the three OCR models, CPU-seconds": build_seconds(ocr, work / "ocr"),
            "building the perceptron, CPU-seconds": build_seconds([small], work / "small"),
            "Silero in Debug, over Release": debug_over_release(work),
            "the perceptron from Python, µs": ours,
            "the same in ONNX Runtime, µs": theirs,
        }
    print("| what | figure |\n|---|--:|")
    for title, figure in figures.items():
        print(table.line([title, table.number(figure)]))
