"""Greedy decoding with the cache fed back: the programs of docs/examples beside ONNX Runtime."""

import statistics
import subprocess
import sys
import time
import wave
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from tests.models import catalog, reference, rounding, voices
from tests.models.layout import ONNXCONV, ROOT, Tensors, data_set, read_tensors
from tests.models.merging import FLAG

EXAMPLES = ROOT / "docs" / "examples"
BUILD = ROOT / "build" / "examples"
TOKENS = 32
STATE = "--state=past_key_values.*=present.*"

# "The three primary colors are", in each model's tokens.
GPT2_PROMPT = [464, 1115, 4165, 7577, 389]
SMOLLM2_PROMPT = [504, 1296, 3003, 4683, 359]
FUSED = [f"smollm2-{suffix}" for suffix in ("fused", "q4", "q4-int8")]
SMOLLM2 = ["smollm2", "smollm2-plain-q4-int8", *FUSED]
PROMPTS = {"distilgpt2-merged": GPT2_PROMPT, **dict.fromkeys(SMOLLM2, SMOLLM2_PROMPT)}

WHISPER_PROMPT = [50258, 50259, 50359, 50363]
WHISPER_END = 50257


@dataclass(frozen=True)
class Decoded:
    tokens: list[int]
    rate: float  # tokens a second, from the median time of a step
    prompt_rate: float  # the same of the first step, which reads the prompt


def build_example(
    example: str, models: dict[str, list[str]], march: str | None = None
) -> list[Path]:
    """The program, and then the weights of the models, which it knows by the keys of `models`.
    Each value is a model of the catalogue, and the options for its conversion."""
    folder = BUILD / f"{example}-{march or 'native'}"
    generated = folder / "generated"
    commands: list[list[str | Path]] = [
        [
            ONNXCONV,
            catalog.ensure(model) / "model.onnx",
            f"--name={name}",
            *more,
            "-o",
            generated / name,
        ]
        for name, (model, *more) in models.items()
    ]
    options = ["-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache"]
    options += [f"-DGENERATED={generated}", f"-DONNXCONV_ARCH={march or 'native'}"]
    commands += [["cmake", "-S", EXAMPLES / example, "-B", folder, *options]]
    commands += [["cmake", "--build", folder]]
    for command in commands:
        subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True)
    return [folder / example, *(generated / name / f"{name}.safetensors" for name in models)]


def empty_cache(session: onnxruntime.InferenceSession) -> Tensors:
    pasts = [each for each in session.get_inputs() if each.name.startswith("past_key_values.")]
    return {each.name: np.zeros((1, each.shape[1], 0, each.shape[3]), np.float32) for each in pasts}


def decode(
    session: onnxruntime.InferenceSession, prompt: list[int], count: int, fixed: Tensors
) -> Decoded:
    """Decodes with ONNX Runtime. `fixed` holds the inputs that are the same in every call."""
    wanted = {each.name for each in session.get_inputs()}
    outputs = [each.name for each in session.get_outputs()]
    cache = empty_cache(session)
    tokens, read, times = list(prompt), 0, []
    for _ in range(count):
        text = {
            "input_ids": np.array([tokens[read:]]),
            "attention_mask": np.ones((1, len(tokens)), np.int64),
            "position_ids": np.arange(read, len(tokens))[None],
            FLAG: np.array([read > 0]),
        }
        inputs = {name: value for name, value in text.items() if name in wanted} | cache | fixed
        start = time.perf_counter()
        logits, *presents = session.run(outputs, inputs)
        read = len(tokens)
        tokens.append(int(logits[0, -1].argmax()))
        times.append(time.perf_counter() - start)
        cache |= {name: part for name, part in zip(cache, presents, strict=True) if part.size}
    return Decoded(tokens[len(prompt) :], 1 / statistics.median(times), len(prompt) / times[0])


class Generators:
    """One language model, in the example program and in ONNX Runtime."""

    def __init__(
        self, name: str, threads: int = 1, march: str | None = None, options: Sequence[str] = ()
    ):
        self.name, self.march, self.options = name, march, options
        self.built: tuple[int, list[Path]] | None = None
        self.session = reference.open_session(catalog.ensure(name) / "model.onnx", threads)
        self.prompt = PROMPTS[name]
        self.threads = threads

    def program(self, room: int) -> list[Path]:
        """For a cache that has so much room from the start."""
        if self.built is None or self.built[0] != room:
            options = [self.name, STATE, *self.options, *([f"--dim=past={room}"] if room else [])]
            if any(each.name == FLAG for each in self.session.get_inputs()):
                options.append(f"--value={FLAG}=true")
            self.built = room, build_example("generate", {"language_model": options}, self.march)
        return self.built[1]

    def ours(self, room: int = 0) -> Decoded:
        command = [*self.program(room), "--count", str(TOKENS), "--threads", str(self.threads)]
        prompt = " ".join(map(str, self.prompt)).encode()
        result = subprocess.run(command, input=prompt, capture_output=True, check=True)
        rates = [float(line.split()[0]) for line in result.stderr.splitlines()]
        return Decoded(list(map(int, result.stdout.split())), *rates)

    def theirs(self) -> Decoded:
        return decode(self.session, self.prompt, TOKENS, {})


def generate(name: str) -> tuple[list[list[int]], list[int]]:
    """Our tokens with a cache that grows and, if it can, with one that is updated in place, and
    ONNX Runtime's."""
    both = Generators(name)
    rooms = [0, len(both.prompt) + TOKENS] if name in FUSED else [0]
    return [both.ours(room).tokens for room in rooms], both.theirs().tokens


def judge_choices(name: str) -> tuple[bool, str]:
    """For a model that rounds, where a near tie may go either way: ONNX Runtime reads our text, and
    finds each token as likely as its best, within what the least change of weights moves them."""
    both = Generators(name)
    rooms = [0, len(both.prompt) + TOKENS] if name in FUSED else [0]
    model = onnx.load(catalog.ensure(name) / "model.onnx")
    runs = [rounding.referee(each) for each in (model, rounding.nudged(model, 0))]
    worst = 0.0
    for tokens in (both.ours(room).tokens for room in rooms):
        text = np.array([both.prompt + tokens[:-1]])
        inputs = {"input_ids": text, "attention_mask": np.ones_like(text)}
        inputs |= {"position_ids": np.arange(text.size)[None]} | empty_cache(both.session)
        logits, moved = (run(inputs)["logits"][0, -TOKENS:] for run in runs)
        behind = logits.max(1) - logits[np.arange(TOKENS), tokens]
        worst = max(worst, float(behind.max() / np.abs(moved - logits).max()))
    return worst <= 1, f"at worst {worst:.2f} of ONNX Runtime's own spread behind its best token"


def write_speech(file: Path) -> None:
    """The sentence that the Piper voice speaks."""
    sound = read_tensors(data_set(catalog.ensure("piper"), 0), "output")["output"]
    with wave.open(str(file), "wb") as target:
        target.setparams((1, 2, voices.PIPER_RATE, 0, "NONE", ""))
        target.writeframes((sound * 32767).astype(np.int16).tobytes())


def transcribe() -> tuple[list[list[int]], list[int]]:
    """Our tokens for a spoken sentence, and ONNX Runtime's."""
    parts = {"whisper_encoder": ["whisper-encoder"], "whisper_decoder": ["whisper-decoder", STATE]}
    program = build_example("transcribe", parts)
    write_speech(BUILD / "speech.wav")
    script = EXAMPLES / "transcribe" / "spectrogram.py"
    features = subprocess.check_output([sys.executable, script, BUILD / "speech.wav"])
    ours = list(map(int, subprocess.check_output(program, input=features).split()))

    encoder, decoder = (
        reference.open_session(catalog.ensure(name) / "model.onnx") for name, *_ in parts.values()
    )
    spectrogram = np.frombuffer(features, np.float32).reshape(1, 80, 3000)
    (sound,) = encoder.run(None, {"input_features": spectrogram})
    theirs = decode(decoder, WHISPER_PROMPT, TOKENS, {"encoder_hidden_states": sound}).tokens
    return [ours], theirs[: [*theirs, WHISPER_END].index(WHISPER_END)]
