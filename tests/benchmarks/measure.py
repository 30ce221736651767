"""Runs the two contestants in turn, each in a process of its own."""

import json
import statistics
import subprocess
import sys
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from tests.models.layout import ONNXCONV, ROOT, data_set

FEWEST_RUNS = 3
MOST_RUNS = 100_000


@dataclass(frozen=True)
class Figures:
    median_ms: float
    first_result_ms: float
    peak_memory_mb: float


@dataclass(frozen=True)
class Comparison:
    name: str
    ours: Figures
    theirs: Figures

    def ratio(self, figure: str) -> float:
        """ONNX Runtime's figure over ours, so that more is better."""
        return getattr(self.theirs, figure) / getattr(self.ours, figure)

    @property
    def speed_up(self) -> float:
        return self.ratio("median_ms")


@dataclass(frozen=True)
class Settings:
    threads: int
    rounds: int
    seconds: float  # of timed calls, in each round on each side
    march: str | None


def take_figures(command: list, runs: int) -> Figures:
    printed = json.loads(subprocess.check_output([*command, "--runs", str(runs)], cwd=ROOT))
    return Figures(*(printed[field.name] for field in fields(Figures)))


def medians(rounds: list[Figures]) -> Figures:
    return Figures(*map(statistics.median, zip(*map(astuple, rounds), strict=True)))


def compare(folder: Path, settings: Settings, index: int = 0) -> Comparison:
    """Alternates between the two, so that a slow spell of the machine falls on both."""
    common = [folder / "model.onnx", "--inputs", data_set(folder, index)]
    common += ["--threads", str(settings.threads)]
    ours = [ONNXCONV, "bench", *common, "--json"]
    if settings.march:
        ours += ["--march", settings.march]
    theirs = [sys.executable, "-m", "tests.benchmarks.time_onnxruntime", *common]

    # A trial compiles the code, brings the files into memory and sizes the rounds.
    trial = take_figures(ours, 1)
    runs = min(max(round(1000 * settings.seconds / trial.median_ms), FEWEST_RUNS), MOST_RUNS)
    our_rounds, their_rounds = [], []
    for _ in range(settings.rounds):
        their_rounds.append(take_figures(theirs, runs))
        our_rounds.append(take_figures(ours, runs))
    return Comparison(folder.name, medians(our_rounds), medians(their_rounds))
