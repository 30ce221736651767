"""The results as Markdown."""

from collections import defaultdict
from statistics import geometric_mean

from tests.benchmarks.measure import PEERS, Comparison
from tests.models.catalog import CATALOG

TITLES = ["model", "ms", *PEERS.values(), "speed-up", "of peak", "over its float form"]
TITLES += ["first result, ms", "ratio", "peak memory, MB", "ratio"]
START_UP = ["first_result_ms", "peak_memory_mb"]


def line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"


def header(titles: list[str] = TITLES) -> str:
    return line(titles) + "\n|---|" + "--:|" * (len(titles) - 1)


def row(result: Comparison, note: str = "") -> str:
    time = result.ours.median_ms
    cells = [result.name + note, number(time)]
    cells += [number(result.peers[p].median_ms) if p in result.peers else "fails" for p in PEERS]
    cells += [f"{result.speed_up:.2f}", f"{result.share_of_peak:.0%}"]
    cells.append(f"{result.float_form.median_ms / time:.2f}" if result.float_form else "")
    for figure in START_UP:
        cells += [number(getattr(result.ours, figure)), f"{result.ratio(figure):.2f}"]
    return line(cells)


def mean_row(results: list[Comparison]) -> str:
    """The geometric mean of each ratio, in which a network with many exports counts once."""
    networks = defaultdict(list)
    for result in results:
        networks[CATALOG[result.name].network].append(result)

    def mean(figure: str) -> str:
        means = [geometric_mean(each.ratio(figure) for each in same) for same in networks.values()]
        return f"**{geometric_mean(means):.2f}**"

    cells = ["**geometric mean**", "", *[""] * len(PEERS), mean("median_ms"), "", ""]
    return line(cells + [cell for figure in START_UP for cell in ("", mean(figure))])
