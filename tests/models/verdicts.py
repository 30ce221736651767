"""What a check of a real model gives."""

import json
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tests.models import catalog
from tests.models.layout import MODELS, ONNXCONV
from tests.models.reference import MAX_ERROR


@dataclass
class Verdict:
    name: str
    passed: bool
    detail: str


def verify(name: str, *options: str) -> Verdict:
    command = [ONNXCONV, "verify", MODELS / name, "--max-error", str(MAX_ERROR), "--json", *options]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if not result.stdout:
        return Verdict(name, False, f"onnxconv ended with status {result.returncode}")
    cases = json.loads(result.stdout)
    if result.returncode != 0:
        return Verdict(name, False, "; ".join(c["message"] for c in cases if not c["passed"]))
    return Verdict(name, True, f"error {max(case['error'] for case in cases):.1e}")


def attempt(name: str, judge: Callable[[], tuple[bool, str]]) -> Verdict:
    """The verdict of a check that runs other programs."""
    try:
        return Verdict(name, *judge())
    except catalog.ExportError as error:
        return Verdict(name, False, str(error))
    except subprocess.CalledProcessError as failure:
        printed = (failure.stderr or failure.output).decode(errors="replace")
        return Verdict(name, False, f"{failure}\n{printed}")


def report(verdicts: Iterable[Verdict]) -> bool:
    """Prints each as it comes, and says whether all passed."""
    results = []
    for verdict in verdicts:
        word = "ok" if verdict.passed else "FAILED"
        print(f"{word:6} {verdict.name:26} {verdict.detail}", flush=True)
        results.append(verdict.passed)
    print(f"{sum(results)} of {len(results)} passed")
    return all(results)
