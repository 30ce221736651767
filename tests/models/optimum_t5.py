"""T5-small as Optimum exports it: an encoder, and a decoder merged from two graphs."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.models import published
from tests.models.layout import Tensors
from tests.models.merging import FLAG

FILES = {"encoder": "encoder_model.onnx", "decoder": "decoder_model_merged.onnx"}
LAYERS, HEADS, SIZE = 6, 8, 64
# The batch, the source's tokens, the new tokens and the tokens in the cache, for each data set.
SIZES = {"encoder": [(1, 128, 0, 0), (3, 37, 0, 0)], "decoder": [(1, 128, 1, 32), (2, 37, 5, 0)]}


def sample(batch: int, source: int, length: int, past: int) -> Tensors:
    random = np.random.default_rng(batch)
    mask = (np.arange(source) < source - 5 * np.arange(batch)[:, None]).astype(np.int64)
    # In the first call both caches are empty, though one shares its dim's name with the source.
    held = {"decoder": past, "encoder": source if past else 0}
    cache = {
        f"past_key_values.{layer}.{side}.{part}": (batch, HEADS, count, SIZE)
        for layer in range(LAYERS)
        for side, count in held.items()
        for part in ("key", "value")
    }
    floats = {"encoder_hidden_states": (batch, source, HEADS * SIZE), **cache}
    return {
        "input_ids": random.integers(1000, 20000, (batch, length or source)),
        "attention_mask": mask,
        "encoder_attention_mask": mask,
        FLAG: np.array([past > 0]),
        **{name: 0.2 * random.standard_normal(shape, np.float32) for name, shape in floats.items()},
    }


def main(part: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        export = [sys.executable, "-m", "optimum.exporters.onnx", "-m", "google-t5/t5-small"]
        task = ["--task", "text2text-generation-with-past"]
        subprocess.run([*export, *task, scratch], check=True)
        shutil.copy(Path(scratch, FILES[part]), folder / "model.onnx")
    published.record(folder, [sample(*size) for size in SIZES[part]])


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
