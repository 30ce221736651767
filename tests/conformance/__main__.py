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
    passed = sum(verdict.passed for verdict in verdicts.values())
    print(f"{passed} of {len(verdicts)} passed, with {unexpected} unexpected results")
    return unexpected == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev conformance", description=__doc__)
    parser.add_argument(
        "patterns", nargs="*", metavar="NAME", help="parts of names, such as _pad or simple/"
    )
    parser.add_argument("--symbolic", action="store_true", help="make every input dim symbolic")
    parser.add_argument("--write-docs", action="store_true", help="write docs/ops.md")
    arguments = parser.parse_args()
    if arguments.write_docs and (arguments.patterns or arguments.symbolic):
        parser.error("--write-docs needs all the tests, as they are")

    tests = official.all_tests()
    known = known_failures.load(arguments.symbolic)
    if strays := sorted(known.keys() - tests.keys()):
        sys.exit(f"{known_failures.FILE.name} lists tests that do not exist: {', '.join(strays)}")
    chosen = {
        name: folder
        for name, folder in tests.items()
        if any(official.matches(name, pattern) for pattern in arguments.patterns or [""])
    }
    if not chosen:
        parser.error(f"no test's name matches {' or '.join(arguments.patterns)}")

    verdicts = verify_with_symbols(chosen) if arguments.symbolic else verify(chosen, [])
    if arguments.write_docs:
        ops_page.write(tests, verdicts, known)
    return 0 if report(verdicts, known) else 1


if __name__ == "__main__":
    sys.exit(main())
