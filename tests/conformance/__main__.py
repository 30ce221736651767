"""Runs the official ONNX tests, and fails unless just the known failures fail."""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.conformance import known_failures, official, ops_page
from tests.conformance.verify import Verdict, verify


def verify_with_symbols(tests: dict[str, Path]) -> dict[str, Verdict]:
    with tempfile.TemporaryDirectory() as scratch:
        copies = {
            name: official.copy_with_symbols(folder, Path(scratch, name))
            for name, folder in tests.items()
        }
        return verify(copies, ["--check-shapes"])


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


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev conformance", description=__doc__)
    parser.add_argument(
        "patterns", nargs="*", metavar="NAME", help="parts of names, such as _pad or 1.22/"
    )
    parser.add_argument("--symbolic", action="store_true", help="make every input dim symbolic")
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

    verdicts = verify_with_symbols(chosen) if arguments.symbolic else verify(chosen, [])
    return 0 if report(verdicts, known) else 1


if __name__ == "__main__":
    sys.exit(main())
