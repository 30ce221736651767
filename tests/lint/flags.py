"""The compiler flags with which clang-tidy reads a file."""

import json
import os
import shlex
import subprocess
import sysconfig
from contextlib import suppress
from functools import cache
from pathlib import Path

import nanobind
import numpy
import onnx

from tests.end_to_end.support import with_random_weights
from tests.lint.kernel_sources import fake_shaders

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
WORK = BUILD / "lint"
EXAMPLE_PLUGINS = ROOT / "docs/examples/plugins"
VULKAN_PROGRAM = ROOT / "tests/end_to_end/vulkan"

# The models whose generated headers the example programs include.
MODELS = {
    "digits": ROOT / "docs/examples/digits/digits.onnx",
    "language_model": ROOT / "docs/examples/generate/toy.onnxtxt",
    "whisper_encoder": ROOT / "docs/examples/transcribe/encoder.onnxtxt",
    "whisper_decoder": ROOT / "docs/examples/transcribe/decoder.onnxtxt",
    "vad": ROOT / "tests/models/stream/interface.onnxtxt",
    "net": ROOT / "tests/end_to_end/program/interface.onnxtxt",
    "lookup": ROOT / "tests/end_to_end/interface/interface.onnxtxt",
    "service": ROOT / "tests/end_to_end/service/interface.onnxtxt",
    "classifier": ROOT / "docs/examples/digits/digits.onnx",
    "plain": ROOT / "docs/examples/digits/digits.onnx",
    "tuned": ROOT / "docs/examples/digits/digits.onnx",
}


OPTIONS = ["--c-api", "--embed-weights", "--force"]
CACHE = "past_key_values.*=present.*"
STATES = {"language_model": CACHE, "whisper_decoder": CACHE, "vad": "state=stateN"}


# For the files that the default build does not compile: example programs and fuzzers.
OTHER_DEFINITIONS = [
    "-DBUFFER_BYTES=1",
    '-DPLAIN_WEIGHTS=""',
    "-DONNX_ML=1",
    "-DONNX_NAMESPACE=onnx",
]


def is_wanted(word: str) -> bool:
    # clang-tidy would take the name of nanobind's package for a subtraction.
    return word.startswith("-D") and not word.startswith("-DNB_BACKEND_PYPI")


@cache
def definitions() -> dict[Path, list[str]]:
    """The -D options of each file that the build compiles."""
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    return {
        Path(entry["file"]): list(filter(is_wanted, shlex.split(entry["command"])))
        for entry in entries
    }


@cache
def common_flags() -> list[str]:
    prefix = Path(os.environ["CONDA_PREFIX"])
    for name, model in MODELS.items():
        command = [BUILD / "bin/onnxconv", model, "--name", name, "-o", WORK / name, *OPTIONS]
        if name in STATES:
            command += ["--state", STATES[name]]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    ours = [ROOT, ROOT / "sdk/include", BUILD / "include", fake_shaders(WORK / "shaders")]
    others = [prefix / "include", prefix / "include/eigen3", *(WORK / name for name in MODELS)]
    others += [sysconfig.get_path("include"), nanobind.include_dir(), numpy.get_include()]
    return [
        "-march=native",
        *(f"-I{folder}" for folder in ours),
        *(f"-isystem{folder}" for folder in others),
    ]


@cache
def example_kernels() -> Path:
    folder = WORK / "include/onnxconv/kernels"
    folder.mkdir(parents=True, exist_ok=True)
    for kernel in EXAMPLE_PLUGINS.glob("*/kernels/*"):
        with suppress(FileExistsError):
            (folder / kernel.name).symlink_to(kernel)
    return WORK / "include"


@cache
def vulkan_flags() -> list[str]:
    """That program's model is named as one of the others is."""
    file = WORK / "net.onnx"
    WORK.mkdir(exist_ok=True)
    onnx.save(with_random_weights(VULKAN_PROGRAM / "net.onnxtxt", 2, seed=1), file)
    command = [BUILD / "bin/onnxconv", file, "-o", WORK / "vulkan"]
    command += ["--force", "--device=vulkan", "--state=past=present"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return [f"-isystem{WORK / 'vulkan'}", '-DLOADER=""']


def flags_for(file: Path) -> list[str]:
    language = ["-xc"] if file.suffix == ".c" else ["-xc++", "-std=c++20"]
    # A plugin that folds includes its own kernels as generated code does.
    if file.is_relative_to(EXAMPLE_PLUGINS):
        language.append(f"-I{example_kernels()}")
    if file.is_relative_to(VULKAN_PROGRAM):
        language += vulkan_flags()
    return [*language, *common_flags(), *definitions().get(file, OTHER_DEFINITIONS)]
