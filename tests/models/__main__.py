"""Fetches or exports the real models that models/ lacks, and verifies their generated code."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from tests.models import catalog, stream
from tests.models.layout import MODELS, ONNXCONV
from tests.models.reference import MAX_ERROR


@dataclass
class Verdict:
    name: str
    passed: bool
    detail: str


def verify(name: str) -> Verdict:
    command = [ONNXCONV, "verify", MODELS / name, "--max-error", str(MAX_ERROR), "--json"]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if not result.stdout:
        return Verdict(name, False, f"onnxconv ended with status {result.returncode}")
    cases = json.loads(result.stdout)
    if result.returncode != 0:
        return Verdict(name, False, "; ".join(c["message"] for c in cases if not c["passed"]))
    return Verdict(name, True, f"error {max(case['error'] for case in cases):.1e}")


def verify_stream() -> Verdict:
    name = f"{stream.MODEL}, {stream.CHUNKS} chunks"
    try:
        error = stream.stream_error(MODELS / stream.MODEL / "model.onnx")
    except subprocess.CalledProcessError as failure:
        return Verdict(name, False, f"{failure}\n{failure.output.decode(errors='replace')}")
    return Verdict(name, error <= MAX_ERROR, f"error {error:.1e}")


def check(name: str, make_only: bool) -> Iterator[Verdict]:
    try:
        catalog.ensure(name)
    except catalog.ExportError as error:
        yield Verdict(name, False, str(error))
        return
    if make_only:
        yield Verdict(name, True, "present")
        return
    yield verify(name)
    if name == stream.MODEL:
        yield verify_stream()


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev models", description=__doc__)
    catalog.add_names_argument(parser, list(catalog.CATALOG))
    parser.add_argument("--make-only", action="store_true", help="do not verify")
    arguments = parser.parse_args()

    verdicts = []
    for name in arguments.names:
        for verdict in check(name, arguments.make_only):
            word = "ok" if verdict.passed else "FAILED"
            print(f"{word:6} {verdict.name:26} {verdict.detail}", flush=True)
            verdicts.append(verdict.passed)
    print(f"{sum(verdicts)} of {len(verdicts)} passed")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
