"""The real models that must run wholly on a device, and what they may ask of it."""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from tests.models import catalog, generation
from tests.models.layout import MODELS, ONNXCONV, ROOT, data_set
from tests.models.verdicts import Verdict, attempt, verify

DEVICES = ["vulkan"]
NETWORKS = ["resnet50", "mobilenetv2", "unet", "minilm", "vit-b16", "whisper-encoder", "ppocr-det"]
DECODER = "smollm2-q4"
MOST_DISPATCHES = {"minilm": 60}
MOST_PROGRAM_BYTES = {"resnet50": 2_000_000}
# A software driver takes minutes over the larger ones.
NO_TIME_LIMIT = "--timeout=0"


def chosen(parser: argparse.ArgumentParser, names: list[str]) -> list[str]:
    """Those that the command line names, or else all that must run on a device."""
    return [*NETWORKS, DECODER] if names is parser.get_default("names") else names


def wholly_on(device: str) -> list[str]:
    return [f"--device={device}", "--no-fallback"]


def bench(name: str, device: str, runs: int) -> Any:
    """What `onnxconv bench` says at batch 1. The dims stay dynamic."""
    folder = MODELS / name
    command = [ONNXCONV, "bench", folder / "model.onnx", "--inputs", data_set(folder, 0), "--json"]
    command += [f"--runs={runs}", *wholly_on(device)]
    command += [generation.STATE] if name in generation.PROMPTS else []
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def judge_warm_call(name: str, device: str) -> tuple[bool, str]:
    use = bench(name, device, 1)["device"]
    counts = {key: use[key] for key in ("submits", "dispatches", "new_pipelines", "allocations")}
    is_settled = (use["submits"], use["new_pipelines"], use["allocations"]) == (1, 0, 0)
    is_brief = use["dispatches"] <= MOST_DISPATCHES.get(name, use["dispatches"])
    detail = ", ".join(f"{key.replace('_', ' ')} {count}" for key, count in counts.items())
    return is_settled and is_brief, f"{detail}, on {use['name']}"


def judge_program(name: str, device: str) -> tuple[bool, str]:
    """The size of a stripped program that classifies an image, without its weights."""
    with tempfile.TemporaryDirectory() as folder:
        generated, build = Path(folder, "generated"), Path(folder, "build")
        model = MODELS / name / "model.onnx"
        settings = ["-DCMAKE_BUILD_TYPE=Release", f"-DGENERATED={generated}", "-DMAIN=hosted.cpp"]
        for command in (
            [ONNXCONV, model, "--name=classifier", *wholly_on(device), "-o", generated],
            ["cmake", "-GNinja", "-S", ROOT / "tests/cross", "-B", build, *settings],
            ["cmake", "--build", build],
            ["strip", build / "program"],
        ):
            subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True)
        size = (build / "program").stat().st_size
    return size < MOST_PROGRAM_BYTES[name], f"{size / 1000:.0f} KB, stripped"


def judge_tokens(name: str, device: str) -> tuple[bool, str]:
    expected = generation.Generators(name).ours().tokens
    found = generation.Generators(name, options=wholly_on(device)).ours().tokens
    if found == expected:
        return True, f"the CPU's {len(expected)} tokens"
    return False, f"expected {expected}, found {found}"


def check(name: str, device: str) -> Iterator[Verdict]:
    try:
        catalog.ensure(name)
    except catalog.ExportError as error:
        yield Verdict(name, False, str(error))
        return
    yield verify(name, NO_TIME_LIMIT, *wholly_on(device))
    yield attempt(f"{name}, warm call", partial(judge_warm_call, name, device))
    if name in MOST_PROGRAM_BYTES:
        yield attempt(f"{name}, program", partial(judge_program, name, device))
    if name in generation.PROMPTS:
        yield attempt(f"{name}, greedy", partial(judge_tokens, name, device))
