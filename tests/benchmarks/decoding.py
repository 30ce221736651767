"""Times greedy decoding with the cache fed back, after a short prompt and after a long one."""

import os
import subprocess
from functools import cache
from pathlib import Path

from tests.benchmarks import table
from tests.benchmarks.measure import Settings
from tests.environments import MAIN, ensure_venv
from tests.models.generation import FUSED, TOKENS, Decoded, Generators
from tests.models.layout import ROOT

LONG = 2048
TITLES = ["model", "positions", "tokens a second", "ONNX Runtime", "llama.cpp", "speed-up"]
TITLES += ["prompt, tokens a second", "ONNX Runtime"]


@cache
def llama_python() -> Path:
    os.environ["CMAKE_ARGS"] = "-DLLAVA_BUILD=OFF -DLLAMA_BUILD_COMMON=OFF"
    return ensure_venv(Path(__file__).with_name("llama-requirements.txt"), extends=MAIN)


def llama_rate(prompt: list[int], threads: int) -> float:
    command = [llama_python(), "-m", "tests.benchmarks.time_llama"]
    numbers = map(str, [TOKENS, threads, *prompt])
    return float(subprocess.check_output([*command, *numbers], cwd=ROOT, stderr=subprocess.PIPE))


def row(name: str, both: Generators, settings: Settings) -> str:
    """The sides take turns, so that a slow spell of the machine falls on all."""
    room = len(both.prompt) + TOKENS if name in FUSED else 0
    long = len(both.prompt) > TOKENS
    ours: list[Decoded] = []
    theirs: list[Decoded] = []
    llama = []
    for _ in range(1 if long else settings.rounds):
        ours.append(both.ours(room))
        theirs.append(both.theirs())
        # llama.cpp rounds the inputs of its products to 8 bits, as these models ask.
        if name.endswith("q4-int8"):
            llama.append(llama_rate(both.prompt, settings.threads))
    rates = [max(each.rate for each in side) for side in (ours, theirs)]
    rates += [max(llama)] if llama else []
    cells = [name, str(len(both.prompt)), *map(table.number, rates), *([] if llama else [""])]
    cells.append(f"{rates[0] / max(rates[1:]):.2f}")
    cells += [table.number(side[0].prompt_rate) if long else "" for side in (ours, theirs)]
    return table.line(cells)


def rows(name: str, settings: Settings) -> str:
    both = Generators(name, settings.threads, settings.march)
    lines = [row(name, both, settings)]
    if name.startswith("smollm2"):  # GPT-2 has only 1,024 positions
        both.prompt = (both.prompt * LONG)[:LONG]
        lines.append(row(name, both, settings))
    return "\n".join(lines)
