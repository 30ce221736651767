"""Times single ops beside ONNX Runtime, and prints the ratios with the worst first."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from tests.benchmarks import machine
from tests.benchmarks.ops import coverage, theirs
from tests.benchmarks.ops.cases import FAMILIES
from tests.benchmarks.ops.measure import Measured, best, measure
from tests.benchmarks.ops.ours import Library, Member, compile_cases

CLIFF = 0.9
# Each case in a library adds to the cost of a call.
UNIT_SIZE = 16


def parse(words: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    about = f"a family ({', '.join(FAMILIES)}), an op, or a pattern for names: '* float16*'"
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", help=about)
    parser.add_argument("--march", default="native", help="compile for this processor")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=7, help="turns for each side (7)")
    parser.add_argument("--compile-only", action="store_true", help="fill the compiler's cache")
    parser.add_argument("--left-out", action="store_true", help="list the ops without a case")
    parser.add_argument("--held", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args(words)


def choose_units(patterns: list[str]) -> list[list[Member]]:
    """The cases that match, in the groups in which they are compiled."""
    groups = defaultdict(list)
    for family, cases in FAMILIES.items():
        for case in cases():
            names = (family, case.op_type, case.name)
            if patterns and not any(fnmatchcase(name, p) for name in names for p in patterns):
                continue
            if elements := theirs.output_elements(case):
                groups[family, case.opset].append(Member(case, elements))
            else:
                print(f"ONNX Runtime has no kernel for {case.name}", file=sys.stderr)
    return [
        group[first : first + UNIT_SIZE]
        for group in groups.values()
        for first in range(0, len(group), UNIT_SIZE)
    ]


def print_table(results: list[Measured]) -> None:
    print("| case | ours, µs | ONNX Runtime, µs | ratio |\n|---|--:|--:|--:|")
    for each in sorted(results, key=lambda each: each.ratio):
        times = f"{1e6 * each.our_seconds:.0f} | {1e6 * each.their_seconds:.0f}"
        print(f"| {each.name}{'' if each.agrees else ' (differs)'} | {times} | {each.ratio:.2f} |")
    ratios = [each.ratio for each in results]
    slow = sum(ratio < CLIFF for ratio in ratios)
    print(f"\n{slow} of {len(ratios)} cases are under {CLIFF}.", end=" ")
    print(f"The median ratio is {statistics.median(ratios):.2f}.")


def main(words: Sequence[str] | None = None) -> int:
    """Fails if a result differs from ONNX Runtime's."""
    arguments = parse(words)
    if arguments.left_out:
        return coverage.print_left_out()
    if arguments.held:
        del os.environ["LD_PRELOAD"]  # The compiler would take its signals for crashes.
    elif machine.can_hold_peers(arguments.march):
        # ONNX Runtime looks at the processor when it loads, so it needs a new process.
        again = [sys.executable, "-m", "tests.benchmarks.ops", "--held", *(words or sys.argv[1:])]
        return subprocess.call(again, env=machine.peer_environment(arguments.march))
    units = choose_units(arguments.patterns)
    if not units:
        sys.exit("no case matches")
    with tempfile.TemporaryDirectory() as folder:
        paths = [
            compile_cases(members, Path(folder) / str(index), arguments.march)
            for index, members in enumerate(units)
        ]
        if arguments.compile_only:
            return 0
        libraries = [Library(path, arguments.threads) for path in paths]
        # Each round visits all the cases, so that no slow spell of the machine holds all of one's.
        rounds = [
            [
                measure(member.case, library, number)
                for members, library in zip(units, libraries, strict=True)
                for number, member in enumerate(members)
            ]
            for _ in range(arguments.rounds)
        ]
    results = [best(turns) for turns in zip(*rounds, strict=True)]
    print(machine.describe(None if arguments.march == "native" else arguments.march), end="\n\n")
    print_table(results)
    return 0 if all(each.agrees for each in results) else 1


if __name__ == "__main__":
    sys.exit(main())
