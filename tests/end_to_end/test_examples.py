"""The programs of docs/examples build on toy models. `./dev models` runs them on the real ones."""

import numpy as np
import onnx
import onnxruntime
import pytest

from tests.end_to_end.support import onnxconv, run
from tests.models.generation import EXAMPLES, STATE, decode, empty_cache

PROMPT = [3, 1, 4]


def build(example, models, folder, target):
    for name, (file, *options) in models.items():
        onnxconv(EXAMPLES / example / file, "--name", name, "-o", folder / name, *options)
    settings = [f"-DGENERATED={folder}", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"]
    run("cmake", "-GNinja", EXAMPLES / example, "-B", folder / "build", *settings)
    run("cmake", "--build", folder / "build", "--target", target)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generate")
    build("generate", {"language_model": ["toy.onnxtxt", STATE]}, folder, "generate")
    return folder / "build/generate", folder / "language_model/language_model.safetensors"


@pytest.fixture(scope="module")
def session():
    model = onnx.parser.parse_model((EXAMPLES / "generate/toy.onnxtxt").read_text())
    return onnxruntime.InferenceSession(model.SerializeToString())


def generate(program, *options):
    printed = run(*program, *map(str, options), input=" ".join(map(str, PROMPT))).stdout
    return list(map(int, printed.split()))


def test_generate_feeds_the_cache_back(program, session):
    expected = decode(session, PROMPT, 12, {}).tokens
    assert len(set(expected)) > 3
    assert generate(program, "--count", 12) == expected


def test_generate_ends_at_the_stop_token(program, session):
    expected = decode(session, PROMPT, 12, {}).tokens
    stop = next(token for token in expected if token not in expected[:2])
    assert generate(program, "--stop", stop) == expected[: expected.index(stop)]


@pytest.mark.parametrize(("temperature", "top_p"), [(0.5, 1), (2, 0.5)])
def test_generate_draws_by_the_probabilities(program, session, temperature, top_p):
    ids = np.array([PROMPT])
    inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "position_ids": np.arange(3)[None]}
    logits = session.run(None, inputs | empty_cache(session))[0].ravel()
    odds = np.exp(logits / temperature) / np.exp(logits / temperature).sum()
    odds[[odds[odds > each].sum() >= top_p for each in odds]] = 0
    odds /= odds.sum()
    options = "--count", 1, "--temperature", temperature, "--top-p", top_p, "--seed"
    draws = [generate(program, *options, seed)[0] for seed in range(400)]
    # Four standard deviations, which is 0 for a token that top-p leaves out.
    allowed = 4 * np.sqrt(odds * (1 - odds) / len(draws))
    assert (abs(np.bincount(draws, minlength=8) / len(draws) - odds) <= allowed).all()


@pytest.mark.parametrize("options", [["--top-p", "0"], ["--count"], ["--seed", "x"], ["3", "64"]])
def test_generate_refuses_bad_options(program, options):
    assert "generate: " in run(*program, *options, input="1", status=1).stderr


def test_transcribe_compiles(tmp_path):
    models = {"whisper_encoder": ["encoder.onnxtxt"], "whisper_decoder": ["decoder.onnxtxt", STATE]}
    build("transcribe", models, tmp_path, "CMakeFiles/transcribe.dir/main.cpp.o")
