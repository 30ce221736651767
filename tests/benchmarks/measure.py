"""Runs the contestants in turn, each in a process of its own."""

import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Any

from tests.benchmarks import machine
from tests.models.layout import ONNXCONV, ROOT, data_set

FEWEST_RUNS = 3
MOST_RUNS = 100_000
PEERS = {"onnxruntime": "ONNX Runtime", "openvino": "OpenVINO"}


@dataclass(frozen=True)
class Figures:
    median_ms: float
    first_result_ms: float
    peak_memory_mb: float


@dataclass(frozen=True)
class Comparison:
    name: str
    ours: Figures
    peers: dict[str, Figures]  # those that can run the model
    share_of_peak: float
    float_form: Figures | None  # ours, on the model that this is a narrower form of

    def ratio(self, figure: str) -> float:
        """The better peer's figure over ours, so that more is better."""
        least: float = min(getattr(peer, figure) for peer in self.peers.values())
        return least / getattr(self.ours, figure)

    @property
    def speed_up(self) -> float:
        return self.ratio("median_ms")


@dataclass(frozen=True)
class Settings:
    threads: int
    rounds: int
    seconds: float  # of timed calls, in each round on each side
    march: str | None


def arguments(folder: Path, index: int, settings: Settings, runs: int) -> list[str | Path]:
    counts = ["--threads", str(settings.threads), "--runs", str(runs)]
    return [folder / "model.onnx", "--inputs", data_set(folder, index), *counts]


def run_ours(folder: Path, index: int, settings: Settings, runs: int, *more: str) -> Any:
    command = [ONNXCONV, "bench", *arguments(folder, index, settings, runs), "--json", *more]
    command += ["--march", settings.march or "native"]
    return json.loads(subprocess.check_output(command))


def peer_turns(peer: str, folder: Path, index: int, settings: Settings, runs: int) -> Iterator[Any]:
    """The figures of one turn after another, from a process that sleeps in between. There are
    none if the peer cannot run the model."""
    command = [sys.executable, "-m", "tests.benchmarks.time_peer", peer]
    with subprocess.Popen(
        [*command, *arguments(folder, index, settings, runs)],
        cwd=ROOT,
        env=machine.peer_environment(settings.march),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
    ) as process:
        assert process.stdin and process.stdout
        while True:
            process.stdin.write(b"\n")
            if not (line := process.stdout.readline()):
                return
            yield json.loads(line)


def gigaflops(folder: Path, index: int, settings: Settings) -> float:
    """The work of the model's products done directly. Counting takes a build, so it is kept."""
    file = folder / f"gigaflops_{index}.txt"
    if not file.exists():
        steps = run_ours(folder, index, settings, 1, "--profile")["steps"]
        file.write_text(str(sum(step["gflop_per_s"] * step["ms"] for step in steps) / 1000))
    return float(file.read_text())


def best(rounds: list[Any]) -> Figures:
    """Other work on a machine only ever adds time, so each side's best turn counts."""
    figures = [Figures(*(each[field.name] for field in fields(Figures))) for each in rounds]
    return Figures(*map(min, zip(*map(astuple, figures), strict=True)))


def compare(
    folder: Path, settings: Settings, index: int = 0, float_form: Path | None = None
) -> Comparison:
    """Alternates between the sides, so that a slow spell of the machine falls on all."""
    work = gigaflops(folder, index, settings)
    # A trial compiles the code, brings the files into memory and sizes the rounds.
    trial = run_ours(folder, index, settings, 1)["median_ms"]
    runs = min(max(round(1000 * settings.seconds / trial), FEWEST_RUNS), MOST_RUNS)
    turns = range(settings.rounds)
    sides = {peer: peer_turns(peer, folder, index, settings, runs) for peer in PEERS}
    sides["ours"] = (run_ours(folder, index, settings, runs) for _ in turns)
    if float_form:
        sides["float"] = (run_ours(float_form, index, settings, runs) for _ in turns)
    rounds = defaultdict(list)
    peaks = []
    for _ in turns:
        peaks.append(machine.peak_gflops(settings.march) * settings.threads)
        for side, results in sides.items():
            if figures := next(results, None):
                rounds[side].append(figures)
    if not rounds.keys() & PEERS:
        raise subprocess.CalledProcessError(1, f"every peer on {folder.name}")
    found = {side: best(figures) for side, figures in rounds.items()}
    share = 1000 * work / found["ours"].median_ms / max(peaks)
    peers = {side: figures for side, figures in found.items() if side in PEERS}
    return Comparison(folder.name, found["ours"], peers, share, found.get("float"))
