"""Error against time, for our quantiser and ONNX Runtime's, on inputs that neither has seen."""

import math
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from tests.benchmarks import compiled, machine, measure, quantizers, table
from tests.benchmarks.measure import Settings
from tests.models import catalog
from tests.models.layout import data_set

# The kind of samples that each model takes.
MODELS = {
    "resnet50": "photos",
    "minilm": "sentences",
    "ppocr-rec": "lines",
    "mobilenetv2-trained": "photos",
}
HEADLINE = 0.05
TOLERANCES = [0.02, HEADLINE, 0.2]
TITLES = ["model", "form", "MB", "of the original", "ms", "speed-up", "error"]
TITLES += ["under ONNX Runtime", "seconds to make"]


@dataclass
class Point:
    title: str
    folder: Path
    is_ours: bool
    error: float
    their_error: float  # when ONNX Runtime runs the file
    seconds: float | None = None
    ms: float = math.inf


@dataclass
class Sweep:
    name: str
    original: Path
    points: list[Point] = field(default_factory=list)
    float_ms: float = math.inf  # of the faster peer

    def size(self, point: Point) -> float:
        sizes = [(folder / "model.onnx").stat().st_size for folder in (point.folder, self.original)]
        return sizes[0] / sizes[1]

    def match(self, theirs: Point) -> Point | None:
        """Our most accurate form that is at least as fast, if it is at least as accurate."""
        faster = [point for point in self.points if point.is_ours and point.ms <= theirs.ms]
        best = min(faster, key=lambda point: point.error, default=None)
        return best if best and best.error <= theirs.error else None


def relative_error(function: compiled.Function, samples: Path, wanted: list[np.ndarray]) -> float:
    pairs = zip(map(function, compiled.read_samples(samples)), wanted, strict=True)
    errors = sum(np.square(found - expected, dtype=float).sum() for found, expected in pairs)
    return math.sqrt(errors / sum(np.square(expected, dtype=float).sum() for expected in wanted))


def make_points(sweep: Sweep, march: str | None) -> None:
    samples = catalog.ensure_samples() / MODELS[sweep.name]
    seen, unseen = samples / "calibration", samples / "unseen"
    model = sweep.original / "model.onnx"
    wanted = list(map(compiled.theirs(model), compiled.read_samples(unseen)))
    work = machine.BUILD / "quantized" / sweep.name
    shutil.rmtree(work, ignore_errors=True)

    def place(title: str) -> Path:
        shutil.copytree(data_set(sweep.original, 0), data_set(work / title, 0))
        return work / title / "model.onnx"

    options = ["--march", march or "native"]
    for tolerance in TOLERANCES:
        title = f"tolerance {tolerance}"
        file = place(title)
        seconds = quantizers.ours(model, seen, tolerance, file, *options)["seconds"]
        runners = compiled.ours(file, file.parent, *options), compiled.theirs(file)
        error, their_error = (relative_error(runner, unseen, wanted) for runner in runners)
        sweep.points.append(Point(title, file.parent, True, error, their_error, seconds))
    for title, made in quantizers.theirs(model, seen, work):
        file = made.rename(place(title))
        error = relative_error(compiled.theirs(file), unseen, wanted)
        sweep.points.append(Point(title, file.parent, False, error, error))


def time_points(sweep: Sweep, settings: Settings) -> None:
    """Each file runs in its maker's runtime. The sides take turns."""
    trial = measure.run_ours(sweep.original, 0, settings, 1)["median_ms"]
    runs = max(round(1000 * settings.seconds / trial), measure.FEWEST_RUNS)
    peers = [measure.peer_turns(peer, sweep.original, 0, settings, runs) for peer in measure.PEERS]
    theirs = {
        point.title: measure.peer_turns("onnxruntime", point.folder, 0, settings, runs)
        for point in sweep.points
        if not point.is_ours
    }
    for _ in range(settings.rounds):
        sweep.float_ms = min(sweep.float_ms, *(next(peer)["median_ms"] for peer in peers))
        for point in sweep.points:
            if point.is_ours:
                figures = measure.run_ours(point.folder, 0, settings, runs)
            else:
                figures = next(theirs[point.title])
            point.ms = min(point.ms, figures["median_ms"])


def row(sweep: Sweep, point: Point) -> str:
    megabytes = (point.folder / "model.onnx").stat().st_size / 1e6
    cells = [sweep.name, point.title, table.number(megabytes), f"{sweep.size(point):.0%}"]
    cells += [table.number(point.ms), f"{sweep.float_ms / point.ms:.2f}", f"{point.error:.3f}"]
    return table.line(
        cells
        + ([f"{point.their_error:.3f}", f"{point.seconds:.0f}"] if point.is_ours else ["", ""])
    )


def summarize(sweeps: list[Sweep]) -> None:
    title = f"tolerance {HEADLINE}"
    headline = [
        (s, p) for s in sweeps for p in s.points if p.title == title and "mobile" not in s.name
    ]
    if headline:
        speed_up = geometric_mean(sweep.float_ms / point.ms for sweep, point in headline)
        size = geometric_mean(sweep.size(point) for sweep, point in headline)
        names = ", ".join(sweep.name for sweep, _ in headline)
        print(f"At a {title}, {names}: {speed_up:.2f} times as fast, at {size:.0%} of the size.")
    for sweep in sweeps:
        for point in (point for point in sweep.points if not point.is_ours):
            match = sweep.match(point)
            verdict = f"beaten on both by {match.title}" if match else "NOT beaten on both"
            print(f"- {sweep.name}, {point.title}: {verdict}")


def report(names: list[str], settings: Settings) -> list[Sweep]:
    print(table.header(TITLES))
    sweeps = [Sweep(name, catalog.ensure(name)) for name in names]
    for sweep in sweeps:
        make_points(sweep, settings.march)
        time_points(sweep, settings)
        print("\n".join(row(sweep, point) for point in sweep.points), flush=True)
    print("\nA speed-up is over the faster peer on the float original.")
    summarize(sweeps)
    return sweeps
