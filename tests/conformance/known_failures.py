"""The list of the tests that are known to fail, and what a run may not do to it."""

import fnmatch
import sys
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from tests.conformance.verify import Verdict

FILE = Path(__file__).with_suffix(".toml")


@dataclass(frozen=True)
class KnownFailure:
    reason: str
    stage: str


def load(tests: Collection[str], symbolic: bool) -> dict[str, KnownFailure]:
    """An entry counts for each release that has the test, unless its group names one."""
    known = {}
    for group in tomllib.loads(FILE.read_text())["failures"]:
        failure = KnownFailure(" ".join(group["reason"].split()), group["stage"])
        for pattern in group["tests"]:
            found = fnmatch.filter(tests, f"{group.get('release', '*')}/{pattern}")
            if not found:
                sys.exit(f"{FILE.name} lists {pattern}, which does not exist")
            if symbolic or not group.get("only_symbolic", False):
                known |= dict.fromkeys(found, failure)
    return known


def objection(verdict: Verdict, known: KnownFailure | None) -> str | None:
    """What is wrong with a test's verdict. A refusal may not turn into a wrong result either."""
    if verdict.stage == (known.stage if known else ""):
        return None
    if verdict.passed:
        return f"it passes now: take it out of {FILE.name}"
    listed = f", but is listed for {known.stage}" if known else ""
    return f"({verdict.stage}{listed}) {verdict.message}"
