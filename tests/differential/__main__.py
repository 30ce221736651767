"""Compares generated code with ONNX Runtime, or the reference implementation, on random models."""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import onnx

from tests.conformance.verify import Verdict, verify
from tests.differential.cases import Draw, draw_all, grouped, model_of, write_case
from tests.differential.generators import GENERATORS

Failures = list[tuple[list[Draw], Verdict]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev differential", description=__doc__)
    graphs = ", ".join(name for name in GENERATORS if name.islower())
    parser.add_argument(
        "names",
        nargs="*",
        metavar="OP",
        help=f"an op, a kind of graph ({graphs}), or one draw, as in Conv.3 (default: all)",
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=1, help="draws of each op; graphs get more")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder for the test cases")
    parser.add_argument("--march", default="native", help="the processor to compile for")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name.partition(".")[0] not in GENERATORS:
            parser.error(f"there is no generator for {name}")
    return arguments


def draw_names(name: str, count: int) -> list[str]:
    if "." in name:
        return [name]
    return [f"{name}.{number}" for number in range(count * GENERATORS[name].weight)]


def failed_groups(groups: list[list[Draw]], folder: Path, march: str) -> Failures:
    cases = {group[0].name: write_case(group, folder / group[0].name) for group in groups}
    verdicts = zip(groups, verify(cases, ["--march", march]).values(), strict=True)
    return [(group, verdict) for group, verdict in verdicts if not verdict.passed]


def find_failures(draws: list[Draw], folder: Path, march: str) -> Failures:
    """Runs the draws in groups, and those of a failed group again alone."""
    failed = failed_groups(grouped(draws), folder / "groups", march)
    suspects = [[each] for group, _ in failed for each in group]
    alone = failed_groups(suspects, folder / "alone", march)
    culprits = {group[0].name for group, _ in alone}
    return alone + [pair for pair in failed if culprits.isdisjoint(each.name for each in pair[0])]


def report(group: list[Draw], verdict: Verdict, seed: int) -> None:
    names = " ".join(each.name for each in group)
    text = onnx.printer.to_text(model_of(group))
    shortened = re.sub(r"\{([^{}\n]{120})[^{}\n]+\}", r"{\1...}", text)
    print(f"FAILED {names} ({verdict.stage}): {verdict.message}\n{shortened}")
    print(f"To run it again: ./dev differential --seed {seed} {names}\n")


def main() -> int:
    arguments = parse_arguments()
    names = [
        each for name in arguments.names or GENERATORS for each in draw_names(name, arguments.count)
    ]
    draws = list(draw_all(arguments.seed, list(dict.fromkeys(names))))
    with tempfile.TemporaryDirectory() as temporary:
        failures = find_failures(draws, arguments.keep or Path(temporary), arguments.march)
    for group, verdict in failures:
        report(group, verdict, arguments.seed)
    print(f"{len(failures)} of {len(draws)} draws failed")
    return 1 if failures or not draws else 0


if __name__ == "__main__":
    sys.exit(main())
