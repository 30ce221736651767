"""Silero over a long stream, where an error in the state that is fed back could build up."""

import subprocess
from pathlib import Path

import numpy as np

from tests.models import published, reference
from tests.models.layout import ONNXCONV, ROOT

MODEL = "silero-vad"
CHUNKS = 1000
BUILD = ROOT / "build" / "vad-stream"


def run_generated(model: Path, chunks: np.ndarray) -> np.ndarray:
    """For each chunk, a row with the probability and then the state."""
    generated = BUILD / "generated"
    options = ["-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release", f"-DGENERATED={generated}"]
    for command in (
        [ONNXCONV, model, "-o", generated, "--name", "vad", "--state", "state=stateN"],
        ["cmake", "-S", Path(__file__).parent, "-B", BUILD, *options],
        ["cmake", "--build", BUILD],
    ):
        subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True)
    program = [BUILD / "vad_stream", generated / "vad.safetensors"]
    results = subprocess.check_output(program, input=chunks.tobytes())
    return np.frombuffer(results, np.float32).reshape(len(chunks), -1)


def run_reference(model: Path, chunks: np.ndarray) -> np.ndarray:
    """The same rows from ONNX Runtime, which feeds back a state of its own."""
    session = reference.open_session(model)
    state = np.zeros((2, 1, 128), np.float32)
    rows = []
    for chunk in chunks:
        inputs = {"input": chunk[None], "state": state, "sr": np.array(16000, np.int64)}
        probability, state = session.run(None, inputs)
        rows.append(np.append(probability, state))
    return np.stack(rows)


def stream_error(model: Path) -> float:
    """The worse of the errors in the probabilities and in the states, over the whole stream."""
    chunks = published.silero_chunks(CHUNKS)
    found = run_generated(model, chunks)
    expected = run_reference(model, chunks)
    return max(
        reference.relative_error(found[:, 0], expected[:, 0]),
        reference.relative_error(found[:, 1:], expected[:, 1:]),
    )
