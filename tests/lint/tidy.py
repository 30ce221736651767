"""Runs clang-tidy on each source, and then on the headers that no source includes.

From version 22 on, clang-tidy does not match its checks against system headers, which makes it
three to four times as fast on files that include Eigen, Catch2 or ONNX.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache as once
from pathlib import Path

from tests.lint import cache
from tests.lint.flags import ROOT, flags_for

PROGRAM = "clang-tidy"
CONFIG = ROOT / ".clang-tidy"
INCLUDED_FILE = re.compile(r"^\.+ (.+)\n", re.MULTILINE)  # as -H prints it
FINDING_START = re.compile(r"^(?=\S+:\d+:\d+: (?:error|warning):)", re.MULTILINE)


@dataclass
class Outcome:
    files_read: list[str]
    findings: list[str]


@once
def version() -> str:
    return subprocess.check_output([PROGRAM, "--version"], text=True)


def check(file: Path, flags: list[str]) -> Outcome:
    command = [PROGRAM, "--quiet", f"--config-file={CONFIG}", str(file), "--", "-H", *flags]
    key = [version(), cache.digest(CONFIG), *command]
    if (files_read := cache.recall(key)) is not None:
        return Outcome(files_read, [])

    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    files_read = [str(file), *set(INCLUDED_FILE.findall(result.stderr))]
    if result.returncode == 0:
        cache.remember(key, files_read)
        return Outcome(files_read, [])
    report = result.stdout or f"{file}: {INCLUDED_FILE.sub('', result.stderr)}\n"
    return Outcome(files_read, [finding for finding in FINDING_START.split(report) if finding])


def check_all(units: dict[Path, list[str]], printed: set[str]) -> set[str]:
    """Prints the findings that are not yet in `printed`, and gives the digests of all it read."""
    seen = set()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for outcome in pool.map(check, units, units.values()):
            seen.update(map(cache.digest, outcome.files_read))
            for finding in outcome.findings:
                headline = finding.partition("\n")[0]
                if headline not in printed:
                    printed.add(headline)
                    print(finding, end="", flush=True)
    return seen


def passes(files: list[Path]) -> bool:
    """Whether clang-tidy finds nothing in the files, nor in our headers that they include."""
    sources = [file for file in files if file.suffix in {".c", ".cpp"}]
    headers = [file for file in files if file not in sources]
    print(f"clang-tidy: {len(sources)} sources and {len(headers)} headers", file=sys.stderr)
    printed: set[str] = set()
    seen = check_all({source: flags_for(source) for source in sources}, printed)
    unseen = [header for header in headers if cache.digest(header) not in seen]
    check_all({header: flags_for(header) for header in unseen}, printed)
    return not printed
