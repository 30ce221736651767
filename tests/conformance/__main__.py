"""Runs the official ONNX tests, and fails unless just the known failures fail."""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.conformance import known_failures, official, ops_page
from tests.conformance.verify import Verdict, verify


def verify_with_symbols(tests: dict[str, Path], options: list[str]) -> dict[str, Verdict]:
    with tempfile.TemporaryDirectory() as scratch:
        copies = {
            name: official.copy_with_symbols(folder, Path(scratch, name))
            for name, folder in tests.items()
        }
        return verify(copies, ["--check-shapes", *options])


def report(verdicts: dict[str, Verdict], known: dict[str, known_failures.KnownFailure]) -> bool:
    unexpected = 0
    for name, verdict in verdicts.items():
        if objection := known_failures.objection(verdict, known.get(name)):
            print(f"FAILED {name}: {objection}")
            unexpected += 1
    for release, (passed, total) in official.tally(
        {name: each.passed for name, each in verdicts.items()}
    ).items():
        print(f"ONNX {release}: {passed} of {total} passed")
    print(f"{unexpected} unexpected results")
    return unexpected == 0


def report_placement(verdicts: dict[str, Verdict], device: str) -> None:
    """A test has no step there if it is folded, or if all of its steps stay on the CPU."""
    passed = [each for each in verdicts.values() if each.passed]
    placed = [each for each in passed if each.device_steps]
    partly = sum(each.fallbacks > 0 for each in placed)
    print(
        f"Of the {len(passed)} that passed, {len(placed) - partly} ran wholly on {device}, "
        f"{partly} partly, and {len(passed) - len(placed)} have no step there"
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev conformance", description=__doc__)
    parser.add_argument(
        "patterns", nargs="*", metavar="NAME", help="parts of names, such as _pad or 1.22/"
    )
    parser.add_argument("--symbolic", action="store_true", help="make every input dim symbolic")
    parser.add_argument("--device", metavar="NAME", help="run them there, as far as it can")
    parser.add_argument("--write-docs", action="store_true", help="only write docs/ops.md")
    arguments = parser.parse_args()
    if arguments.write_docs:
        ops_page.PAGE.write_text(ops_page.text())
        return 0

    tests = official.all_tests()
    known = known_failures.load(tests, arguments.symbolic)
    chosen = {
        name: folder
        for name, folder in tests.items()
        if any(official.matches(name, pattern) for pattern in arguments.patterns or [""])
    }
    if not chosen:
        parser.error(f"no test's name matches {' or '.join(arguments.patterns)}")

    options = ["--device", arguments.device] if arguments.device else []
    verdicts = (verify_with_symbols if arguments.symbolic else verify)(chosen, options)
    if arguments.device:
        report_placement(verdicts, arguments.device)
    return 0 if report(verdicts, known) else 1


if __name__ == "__main__":
    sys.exit(main())
