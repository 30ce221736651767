"""Puts tests through `onnxconv verify`."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.models.layout import ONNXCONV

# Enough to keep several compilers busy, and few enough to show progress.
BATCH_SIZE = 384


@dataclass(frozen=True)
class Verdict:
    stage: str  # at which it failed, or empty
    message: str
    device_steps: int = 0
    fallbacks: int = 0

    @property
    def passed(self) -> bool:
        return not self.stage


def verify_batch(folders: list[Path], options: list[str]) -> list[Verdict]:
    """If onnxconv itself crashes, halves the batch until the test that causes it is alone."""
    command = [str(ONNXCONV), "verify", "--json", "--timeout", "60", *options, *map(str, folders)]
    result = subprocess.run(command, capture_output=True, errors="replace", check=False)
    if result.stdout:
        return [
            Verdict(case["stage"], case["message"], case["device_steps"], len(case["fallbacks"]))
            for case in json.loads(result.stdout)
        ]
    if result.returncode >= 0:
        sys.exit(result.stderr)
    if len(folders) == 1:
        return [Verdict("crash", f"onnxconv died of signal {-result.returncode}\n{result.stderr}")]
    half = len(folders) // 2
    return verify_batch(folders[:half], options) + verify_batch(folders[half:], options)


def verify(tests: dict[str, Path], options: list[str]) -> dict[str, Verdict]:
    folders = list(tests.values())
    verdicts: list[Verdict] = []
    while len(verdicts) < len(folders):
        verdicts += verify_batch(folders[len(verdicts) :][:BATCH_SIZE], options)
        print(f"{len(verdicts)} of {len(folders)} tests have run", file=sys.stderr)
    return dict(zip(tests, verdicts, strict=True))
