"""Fetches or exports the real models that models/ lacks, and verifies their generated code."""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from functools import partial

from tests.models import catalog, detections, generation, large, on_device, rounding, source, stream
from tests.models.generation import PROMPTS
from tests.models.layout import MODELS, ONNXCONV
from tests.models.reference import MAX_ERROR
from tests.models.verdicts import Verdict, attempt, report, verify


def judge_stream() -> tuple[bool, str]:
    error = stream.stream_error(MODELS / stream.MODEL / "model.onnx")
    return error <= MAX_ERROR, f"error {error:.1e}"


def judge_tokens(name: str) -> tuple[bool, str]:
    runs, expected = generation.generate(name) if name in PROMPTS else generation.transcribe()
    if all(tokens == expected for tokens in runs):
        return True, f"the same {len(expected)} tokens"
    return False, f"expected {expected}, found {runs}"


def judge_large() -> tuple[bool, str]:
    peak, intact = large.convert()
    detail = f"{peak:.0f} MB of memory" + ("" if intact else ", and the weights are wrong")
    return intact and peak < large.MOST_MEMORY_MB, detail


def check(name: str, make_only: bool) -> Iterator[Verdict]:
    try:
        catalog.ensure(name)
    except catalog.ExportError as error:
        yield Verdict(name, False, str(error))
        return
    if make_only:
        yield Verdict(name, True, "present")
        return
    if name in catalog.ROUNDING:
        for title, judge in rounding.JUDGES.items():
            yield attempt(f"{name}, {title}", partial(judge, MODELS / name))
    elif name in catalog.DETECTORS:
        yield attempt(name, partial(detections.judge, MODELS / name))
    else:
        yield verify(name)
    yield attempt(f"{name}, source", partial(source.judge, name))
    if name == stream.MODEL:
        yield attempt(f"{name}, {stream.CHUNKS} chunks", judge_stream)
    if name in PROMPTS and name in catalog.ROUNDING:
        yield attempt(f"{name}, greedy", partial(generation.judge_choices, name))
    elif name in PROMPTS or name == "whisper-decoder":
        yield attempt(f"{name}, greedy", partial(judge_tokens, name))


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev models", description=__doc__)
    catalog.add_names_argument(parser, list(catalog.CATALOG))
    parser.add_argument("--make-only", action="store_true", help="do not verify")
    parser.add_argument("--large", action="store_true", help="only convert a model of 3 GB")
    parser.add_argument("--tabular", action="store_true", help="only scikit-learn and its kin")
    parser.add_argument(
        "--device", choices=on_device.DEVICES, help="check those that must run wholly on it"
    )
    arguments = parser.parse_args()
    if arguments.tabular:
        command = [ONNXCONV, "verify", *catalog.ensure_tabular(), "--max-error", str(MAX_ERROR)]
        return subprocess.run(command, check=False).returncode

    names = on_device.chosen(parser, arguments.names) if arguments.device else arguments.names
    if arguments.large:
        checks = [attempt("3 GB of weights", judge_large)]
    elif arguments.device and not arguments.make_only:
        checks = (each for name in names for each in on_device.check(name, arguments.device))
    else:
        checks = (each for name in names for each in check(name, arguments.make_only))
    return 0 if report(checks) else 1


if __name__ == "__main__":
    sys.exit(main())
