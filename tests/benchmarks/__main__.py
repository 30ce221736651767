"""Times the real models beside ONNX Runtime, and prints a Markdown table for each thread count."""

import argparse
import subprocess
import sys
from pathlib import Path

from tests.benchmarks import chart, decoding, perceptron, scaling, table
from tests.benchmarks.measure import Comparison, Settings, compare
from tests.models import catalog
from tests.models.generation import PROMPTS

TREES = [
    f"{kind}-{task}"
    for kind in ("forest", "lightgbm", "xgboost")
    for task in ("classes", "regression")
]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    catalog.add_names_argument(parser, [*catalog.CATALOG, perceptron.NAME])
    parser.add_argument("--threads", type=positive, nargs="+", default=[1], metavar="T")
    parser.add_argument("--march", help="build for this processor; ONNX Runtime uses all it finds")
    parser.add_argument("--rounds", type=positive, default=3, help="turns for each side (3)")
    parser.add_argument("--seconds", type=float, default=0.25, help="timed in each turn (0.25)")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the speed-ups")
    parser.add_argument("--scaling", action="store_true", help="only time converting huge graphs")
    parser.add_argument("--trees", action="store_true", help="only time tree ensembles")
    return parser.parse_args()


def report_failure(name: str, error: Exception, failed: list[str]) -> None:
    print(f"{name}: {error}", file=sys.stderr)
    print(table.line([name, "failed"]), flush=True)
    failed.append(name)


def sweep(names: list[str], settings: Settings, failed: list[str]) -> list[Comparison]:
    """Prints a table row by row, and gives the results that count towards its means."""

    def measure(name: str, note: str = "") -> list[Comparison]:
        try:
            folder = perceptron.make() if name == perceptron.NAME else catalog.ensure(name)
            result = compare(folder, settings)
        except (catalog.ExportError, subprocess.CalledProcessError) as error:
            report_failure(name, error, failed)
            return []
        print(table.row(result, note), flush=True)
        return [result]

    print(table.header())
    apart = [name for name in names if name not in catalog.FLOAT_MODELS]
    results = [result for name in names if name not in apart for result in measure(name)]
    if results:
        print(table.mean_rows(results))
    for name in apart:
        measure(name, " (not in the means)")
    return results


def sweep_decoders(names: list[str], settings: Settings, failed: list[str]) -> None:
    print(decoding.HEADER)
    for name in names:
        try:
            print(decoding.row(name, settings), flush=True)
        except (catalog.ExportError, subprocess.CalledProcessError) as error:
            report_failure(name, error, failed)


def sweep_trees(settings: Settings) -> None:
    print(table.header())
    for folder in catalog.ensure_tabular():
        if folder.name in TREES:
            for index, note in enumerate([", 500 rows", ", 1 row"]):
                print(table.row(compare(folder, settings, index), note), flush=True)


def main() -> int:
    arguments = parse_arguments()
    if arguments.scaling:
        scaling.report()
        return 0
    series = {}
    failed: list[str] = []
    for threads in arguments.threads:
        title = "1 thread" if threads == 1 else f"{threads} threads"
        if arguments.march:
            title += f", {arguments.march}"
        print(f"### {title}\n")
        settings = Settings(threads, arguments.rounds, arguments.seconds, arguments.march)
        if arguments.trees:
            sweep_trees(settings)
            continue
        if others := [name for name in arguments.names if name not in PROMPTS]:
            series[title] = sweep(others, settings, failed)
            print()
        if decoders := [name for name in arguments.names if name in PROMPTS]:
            sweep_decoders(decoders, settings, failed)
            print()
    print("In each ratio, more is better: it is ONNX Runtime's time or memory over ours.")
    if arguments.chart and any(series.values()):
        arguments.chart.write_text(chart.draw(series))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
