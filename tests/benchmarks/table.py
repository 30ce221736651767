"""The results as Markdown."""

from collections import defaultdict
from statistics import geometric_mean

from tests.benchmarks.measure import Comparison
from tests.models.catalog import CATALOG

# Each figure's title, and the title of its ratio.
COLUMNS = {
    "median_ms": ("call, ms", "speed-up"),
    "first_result_ms": ("first result, ms", "ratio"),
    "peak_memory_mb": ("peak memory, MB", "ratio"),
}


def line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"


def header() -> str:
    titles = ["model"]
    for title, ratio in COLUMNS.values():
        titles += [title, "ONNX Runtime", ratio]
    return line(titles) + "\n|---|" + "--:|" * (len(titles) - 1)


def row(result: Comparison, note: str = "") -> str:
    cells = [result.name + note]
    for figure in COLUMNS:
        cells += [number(getattr(side, figure)) for side in (result.ours, result.theirs)]
        cells.append(f"{result.ratio(figure):.2f}")
    return line(cells)


def mean_row(title: str, groups: list[list[Comparison]]) -> str:
    """The geometric mean of each ratio, in which every group has the same weight."""
    cells = [f"**{title}**"]
    for figure in COLUMNS:
        means = [geometric_mean(result.ratio(figure) for result in group) for group in groups]
        cells += ["", "", f"**{geometric_mean(means):.2f}**"]
    return line(cells)


def mean_rows(results: list[Comparison]) -> str:
    """The mean over the models, and one in which a network with many exports counts once."""
    networks = defaultdict(list)
    for result in results:
        networks[CATALOG[result.name].network].append(result)
    by_model = mean_row("geometric mean", [results])
    by_network = mean_row("with each network once", list(networks.values()))
    return f"{by_model}\n{by_network}"
