"""Models on a device, beside eager PyTorch on the same card."""

import json
import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from tests import environments
from tests.benchmarks import table
from tests.environments import Command
from tests.models import on_device, verdicts
from tests.models.layout import ROOT

RUNS = 30
REQUIREMENTS = Path(__file__).with_name("torch-requirements.txt")
REHEARSAL = "A rehearsal, with PyTorch on the CPU: THESE FIGURES MEAN NOTHING."


class CannotCompareError(Exception):
    """Why no speed can be stated."""


def time_torch(python: Command, *arguments: str) -> Any:
    command = [*python, "-W", "ignore", "-m", "tests.benchmarks.time_torch", *arguments]
    try:
        result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    except OSError as error:
        raise CannotCompareError(str(error)) from error
    except subprocess.CalledProcessError as error:
        raise CannotCompareError(error.stderr.strip().rpartition("\n")[2]) from error
    return json.loads(result.stdout)


def find_python(card: Any, python: Path | None) -> Command:
    """A Python whose PyTorch is to see the card. PyPI's is for NVIDIA's."""
    if card["is_software"]:
        raise CannotCompareError(f"{card['name']} is a software driver")
    if python is None and not shutil.which("nvidia-smi"):
        raise CannotCompareError(f"--python must name one whose PyTorch sees {card['name']}")
    return [python or environments.ensure_venv(REQUIREMENTS)]


def print_times(
    names: list[str], device: str, peer: Callable[..., Any], rounds: int, runs: int
) -> None:
    """The sides take turns, and the best of each counts."""
    print(table.header(["model", "ms", "PyTorch", "speed-up"]))
    ratios = []
    for name in names:
        ours, theirs = [], []
        for _ in range(rounds):
            ours.append(on_device.bench(name, device, runs)["median_ms"])
            theirs.append(peer(name, f"--runs={runs}")["median_ms"][name])
        cells = ["has no such model", ""]
        if None not in theirs:
            ratios.append(min(theirs) / min(ours))
            cells = [table.number(min(theirs)), f"{ratios[-1]:.2f}"]
        print(table.line([name, table.number(min(ours)), *cells]), flush=True)
    if ratios:
        print(table.line(["**geometric mean**", "", "", f"**{geometric_mean(ratios):.2f}**"]))
    print("\nIn each ratio, more is better: it is PyTorch's time over ours.")


def compare(names: list[str], device: str, python: Path | None, rounds: int) -> None:
    card = on_device.bench(names[0], device, 1)["device"]
    peer = partial(time_torch, find_python(card, python), f"--card={card['name']}")
    print(f"{card['name']}, beside eager PyTorch {peer()['version']} without TF32, at batch 1.\n")
    print_times(names, device, peer, rounds, RUNS)


def rehearse(names: list[str], device: str, python: Path | None) -> None:
    print(f"{REHEARSAL}\n")
    print_times(
        names, device, partial(time_torch, [python] if python else environments.EXPORT), 1, 1
    )
    print(REHEARSAL)


def report(
    names: list[str], device: str, python: Path | None, rounds: int, is_rehearsal: bool
) -> bool:
    """Checks the models and, if all pass, times them. Says whether they passed."""
    passed = verdicts.report(each for name in names for each in on_device.check(name, device))
    print()
    try:
        if not passed:
            raise CannotCompareError("a check has failed")
        if is_rehearsal:
            rehearse(names, device, python)
        else:
            compare(names, device, python, rounds)
    except CannotCompareError as reason:
        print(f"No speed is stated: {reason}.")
    return passed
