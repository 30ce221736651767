"""Published models that turn phonemes into sound. ONNX Runtime gives the expected outputs."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnx

from tests.models import published, reference
from tests.models.layout import Tensors

PIPER = "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
PIPER_RATE = 22050
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"
KOKORO_PITCH = "/encoder/F0_proj/Conv_output_0"
KOKORO_HARMONICS = "/decoder/decoder/generator/Concat_3_output_0"

SENTENCE = "The quick brown fox jumps over the lazy dog."
# The sentence and a greeting, as eSpeak pronounces them.
PHONEMES = ["ðə kwˈɪk bɹˈaʊn fˈɑːks dʒˈʌmps ˌoʊvɚ ðə lˈeɪzi dˈɑːɡ.", "həlˈoʊ wˈɜːld."]  # noqa: RUF001


def piper(folder: Path) -> None:
    shutil.copyfile(published.download(*PIPER), folder / "model.onnx")
    config = json.loads(published.download(PIPER[0], f"{PIPER[1]}.json").read_text())
    numbers = config["phoneme_id_map"]

    def sample(phonemes: str, slowness: float) -> Tensors:
        ids = [numbers[symbol][0] for symbol in "_".join(f"^{phonemes}$")]
        return {
            "input": np.array([ids]),
            "input_lengths": np.array([len(ids)]),
            "scales": np.array([0, slowness, 0], np.float32),  # no noise in sound or timing
        }

    published.record(folder, [sample(PHONEMES[0], 1), sample(PHONEMES[1], 1.3)])


def kokoro(folder: Path) -> None:
    """Kokoro, with the spectrum of its harmonics as an input and the pitch behind it as an output.

    Each phase in that spectrum jumps from pi to -pi on a rounding error, and changes the sound.
    """
    model = onnx.load(published.download(*KOKORO))
    model.graph.output.extend(map(any_floats, [KOKORO_PITCH, KOKORO_HARMONICS]))
    onnx.save(model, folder / "model.onnx")
    whole = reference.open_session(folder / "model.onnx")
    random = np.random.default_rng(0)

    def sample(length: int, speed: float) -> Tensors:
        inputs = {
            "input_ids": np.pad(random.integers(43, 69, (1, length)), [(0, 0), (1, 1)]),
            "style": random.normal(0, 0.1, (1, 256)).astype(np.float32),
            "speed": np.array([speed], np.float32),
        }
        return inputs | {"harmonics": reference.run(whole, inputs)[KOKORO_HARMONICS]}

    samples = [sample(20, 1), sample(7, 1.2)]
    model.graph.output.pop()
    model.graph.input.append(any_floats("harmonics", [1, 22, "frames"]))
    for node in model.graph.node:
        node.input[:] = ["harmonics" if name == KOKORO_HARMONICS else name for name in node.input]
    onnx.save(model, folder / "model.onnx")
    published.record(folder, samples)


def any_floats(name: str, dims: list[int | str] | None = None) -> onnx.ValueInfoProto:
    return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, dims)
