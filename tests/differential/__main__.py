"""Compares generated code with ONNX Runtime, or the reference implementation, on random models."""

import argparse
import fnmatch
import re
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import onnx

from tests.conformance.verify import Verdict, verify
from tests.differential.cases import grouped, model_of, write_case
from tests.differential.generators import GENERATORS
from tests.differential.sampling import Draw, Lost, Sampler

Failures = list[tuple[list[Draw], Verdict]]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def parse_arguments(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev differential", description=__doc__)
    graphs = ", ".join(name for name in GENERATORS if name.islower())
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"an op, a family of graphs ({graphs}), a pattern, as in 'exact_*', or one draw, as in"
        " Conv.3 (default: all)",
    )
    parser.add_argument("--seed", type=int, default=0)
    amount = parser.add_mutually_exclusive_group()
    amount.add_argument(
        "--count", type=positive, default=1, help="draws of each op; families get a multiple"
    )
    amount.add_argument("--draws", type=positive, help="draws of each op and of each family")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder for the test cases")
    parser.add_argument("--march", default="native", help="the processor to compile for")
    parser.add_argument("--device", default="cpu", help="where the models run")
    parser.add_argument("-j", "--jobs", type=positive, help="compilers to run at a time")
    arguments = parser.parse_args(words)
    for name in arguments.names:
        if not generators_matching(name):
            parser.error(f"there is no generator for {name}")
    return arguments


def generator_of(name: str) -> str:
    return name.partition(".")[0]


def generators_matching(pattern: str) -> list[str]:
    return fnmatch.filter(GENERATORS, generator_of(pattern))


def draw_names(arguments: argparse.Namespace) -> list[str]:
    names = []
    for pattern in arguments.names or ["*"]:
        for name in generators_matching(pattern):
            count = arguments.draws or arguments.count * GENERATORS[name].weight
            numbers = pattern.split(".")[1:] or range(count)
            names += [f"{name}.{number}" for number in numbers]
    return list(dict.fromkeys(names))


def draw_all(seed: int, names: list[str]) -> tuple[list[Draw], list[str]]:
    """The draws, and the names of those that are lost."""
    draws, lost = [], []
    with closing(Sampler(seed)) as sampler:
        for name in names:
            try:
                draws += sampler.draw(name)
            except Lost as loss:
                print(f"LOST {name}: {loss}\n")
                lost.append(name)
    return draws, lost


def failed_groups(groups: list[list[Draw]], folder: Path, options: list[str]) -> Failures:
    names = [f"{group[0].name}_within_{group[0].settings.tolerance:g}" for group in groups]
    cases = {n: write_case(group, folder / n) for n, group in zip(names, groups, strict=True)}
    verdicts = zip(groups, verify(cases, options).values(), strict=True)
    return [(group, verdict) for group, verdict in verdicts if not verdict.passed]


def find_failures(draws: list[Draw], folder: Path, options: list[str]) -> Failures:
    """Runs the draws in groups, and those of a failed group again alone."""
    failed = failed_groups(grouped(draws), folder / "groups", options)
    suspects = [[each] for group, _ in failed if len(group) > 1 for each in group]
    alone = failed_groups(suspects, folder / "alone", options)
    culprits = {group[0] for group, _ in alone}
    return alone + [pair for pair in failed if culprits.isdisjoint(pair[0])]


def report(group: list[Draw], verdict: Verdict, arguments: argparse.Namespace) -> None:
    names = " ".join(each.name for each in group)
    text = onnx.printer.to_text(model_of(group))
    shortened = re.sub(r"\{([^{}\n]{120})[^{}\n]+\}", r"{\1...}", text)
    print(f"FAILED {names} ({verdict.stage}): {verdict.message}\n{shortened}")
    device = "" if arguments.device == "cpu" else f"--device {arguments.device} "
    print(f"To run it again: ./dev differential --seed {arguments.seed} {device}{names}\n")


def summarize(names: list[str], failed: set[str], lost: list[str]) -> None:
    totals = Counter(map(generator_of, names))
    for name, count in sorted(Counter(map(generator_of, {*failed, *lost})).items()):
        print(f"{name}: {count} of {totals[name]}")
    print(f"{len(failed)} of {len(names)} draws failed, and {len(lost)} were lost")


def main(words: list[str]) -> int:
    arguments = parse_arguments(words)
    names = draw_names(arguments)
    draws, lost = draw_all(arguments.seed, names)
    options = ["--march", arguments.march, "--device", arguments.device]
    if arguments.jobs:
        options += ["--jobs", str(arguments.jobs)]
    with tempfile.TemporaryDirectory() as temporary:
        failures = find_failures(draws, arguments.keep or Path(temporary), options)
    for group, verdict in failures:
        report(group, verdict, arguments)
    summarize(names, {each.name for group, _ in failures for each in group}, lost)
    return 1 if failures or lost else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
