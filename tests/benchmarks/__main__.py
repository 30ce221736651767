"""Times the real models beside ONNX Runtime and OpenVINO, and prints Markdown tables."""

import argparse
import subprocess
import sys
from pathlib import Path

from tests.benchmarks import (
    beside_torch,
    building,
    chart,
    compiling,
    decoding,
    error_chart,
    machine,
    perceptron,
    perplexity,
    quantizing,
    scaling,
    table,
)
from tests.benchmarks.measure import Comparison, Settings, compare
from tests.models import catalog, on_device, quantized
from tests.models.generation import PROMPTS
from tests.models.pytorch import BROKEN_BY_OPTIMIZER

# The tables that end in a mean, with the models of each.
GROUPS = {
    "float32": list(catalog.FLOAT_MODELS),
    "8 bits": [name for name in quantized.VARIANTS if "int8" in name or "qlinear" in name],
    "float16": [name for name in quantized.VARIANTS if name.endswith("fp16")],
}
GROUPS["8 bits"].remove("minilm-q4-int8")
# These keep their batch norms, which slows the peers and would flatter us.
UNOPTIMISED = [f"{name}-dynamo" for name in BROKEN_BY_OPTIMIZER]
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
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="./dev bench --ops --help is about single ops.",
    )
    catalog.add_names_argument(parser, [*catalog.CATALOG, perceptron.NAME])
    parser.add_argument("--once", action="store_true", help="one export of each float network")
    parser.add_argument("--threads", type=positive, nargs="+", default=[1], metavar="T")
    parser.add_argument("--march", help=f"build for this; {machine.AVX2} also holds the peers")
    parser.add_argument("--rounds", type=positive, default=5, help="turns for each side (5)")
    parser.add_argument("--seconds", type=float, default=0.15, help="timed in each turn (0.15)")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the speed-ups")
    parser.add_argument(
        "--scaling", action="store_true", help="only time converting and compiling huge graphs"
    )
    parser.add_argument("--building", action="store_true", help="only time a user's build and call")
    parser.add_argument("--trees", action="store_true", help="only time tree ensembles")
    parser.add_argument("--quantize", action="store_true", help="only compare the quantisers")
    parser.add_argument("--perplexity", action="store_true", help="only SmolLM2's narrow forms")
    group = parser.add_argument_group("on a device, beside eager PyTorch")
    group.add_argument("--device", choices=on_device.DEVICES, help="check, and then time")
    group.add_argument("--python", type=Path, help="one whose PyTorch sees the card")
    group.add_argument("--rehearse", action="store_true", help="try the timing without a card")
    arguments = parser.parse_args()
    if arguments.device:
        arguments.names = on_device.chosen(parser, arguments.names)
    elif arguments.python or arguments.rehearse:
        parser.error("--python and --rehearse go with --device")
    return arguments


def report_failure(name: str, error: Exception, failed: list[str]) -> None:
    print(f"{name}: {error}", file=sys.stderr)
    print(table.line([name, "failed"]), flush=True)
    failed.append(name)


def sweep(names: list[str], settings: Settings, failed: list[str]) -> list[Comparison]:
    """Prints a table row by row, and gives the results that may count towards a mean."""
    print(table.header())
    results = []
    for name in names:
        try:
            folder = perceptron.make() if name == perceptron.NAME else catalog.ensure(name)
            narrow = name in quantized.VARIANTS
            source = catalog.ensure(quantized.VARIANTS[name][0]) if narrow else None
            result = compare(folder, settings, float_form=source)
        except (catalog.ExportError, subprocess.CalledProcessError) as error:
            report_failure(name, error, failed)
            continue
        print(table.row(result, " (not in the mean)" if name in UNOPTIMISED else ""), flush=True)
        results += [] if name in UNOPTIMISED else [result]
    return results


def sweep_groups(names: list[str], settings: Settings, failed: list[str]) -> list[Comparison]:
    """Prints a table for each kind of model, and gives the results of the float32 ones."""
    results: dict[str, list[Comparison]] = {}
    for title, members in GROUPS.items():
        if chosen := [name for name in names if name in members]:
            print(f"#### {title}\n")
            results[title] = sweep(chosen, settings, failed)
            print(f"{table.mean_row(results[title])}\n" if results[title] else "")
    grouped = {name for members in [*GROUPS.values(), PROMPTS] for name in members}
    if others := [name for name in names if name not in grouped]:
        print("#### others\n")
        sweep(others, settings, failed)
        print()
    return results.get("float32", [])


def without_second_exports(names: list[str]) -> list[str]:
    first = {model.network: name for name, model in reversed(catalog.FLOAT_MODELS.items())}
    return [name for name in names if name not in catalog.FLOAT_MODELS or name in first.values()]


def sweep_decoders(names: list[str], settings: Settings, failed: list[str]) -> None:
    print(table.header(decoding.TITLES))
    for name in names:
        try:
            print(decoding.rows(name, settings), flush=True)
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
    if arguments.device:
        passed = beside_torch.report(
            arguments.names,
            arguments.device,
            arguments.python,
            arguments.rounds,
            arguments.rehearse,
        )
        return 0 if passed else 1
    if arguments.scaling:
        scaling.report()
        print()
        compiling.report()
        return 0
    if arguments.building:
        building.report()
        return 0
    if arguments.perplexity:
        perplexity.report()
        return 0
    names = without_second_exports(arguments.names) if arguments.once else arguments.names
    print(f"{machine.describe(arguments.march)}\n")
    series = {}
    failed: list[str] = []
    for threads in arguments.threads:
        title = "1 thread" if threads == 1 else f"{threads} threads"
        print(f"### {title}\n")
        settings = Settings(threads, arguments.rounds, arguments.seconds, arguments.march)
        if arguments.trees:
            sweep_trees(settings)
            continue
        if arguments.quantize:
            sweeps = quantizing.report(
                [name for name in quantizing.MODELS if name in names], settings
            )
            if arguments.chart:
                arguments.chart.write_text(error_chart.draw(sweeps))
            continue
        series[title] = sweep_groups(names, settings, failed)
        if decoders := [name for name in names if name in PROMPTS]:
            sweep_decoders(decoders, settings, failed)
            print()
    print("In each ratio, more is better: it is the better peer's time or memory over ours.")
    if arguments.chart and any(series.values()):
        arguments.chart.write_text(chart.draw(series))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
