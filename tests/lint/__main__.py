"""Checks the layers, C++ with clang-format and clang-tidy, and Python with ruff and mypy."""

import argparse
import subprocess
import sys
from pathlib import Path

from tests.lint import kernel_sources, layers, tidy
from tests.lint.flags import ROOT

CPP_SUFFIXES = {".c", ".cpp", ".h", ".hpp"}


def list_files(paths: list[str]) -> list[Path]:
    """The files under `paths` that git tracks, or would if they were added."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths]
    names = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    return sorted({ROOT / name for name in names if (ROOT / name).is_file()})


def passes(command: list[str], files: list[Path]) -> bool:
    return not files or subprocess.run([*command, *files], cwd=ROOT, check=False).returncode == 0


def reformat(cpp: list[Path], python: list[Path]) -> dict[str, bool]:
    return {
        "clang-format": passes(["clang-format", "-i"], cpp),
        "import order": passes(["ruff", "check", "--quiet", "--select", "I", "--fix"], python),
        "ruff format": passes(["ruff", "format", "--quiet"], python),
    }


def check(cpp: list[Path], python: list[Path]) -> dict[str, bool]:
    source = [file for file in python if "tests" not in file.relative_to(ROOT).parts]
    return {
        "layers": layers.passes(),
        "kernel sources": kernel_sources.passes(),
        "clang-format": passes(["clang-format", "--dry-run", "--Werror"], cpp),
        "ruff check": passes(["ruff", "check", "--quiet"], python),
        "ruff format": passes(["ruff", "format", "--quiet", "--diff"], python),
        "mypy": passes(["mypy", "--strict", "--no-error-summary"], source),
        "clang-tidy": not cpp or tidy.passes(cpp),
    }


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: all)")
    parser.add_argument("--fix-format", action="store_true", help="reformat instead of checking")
    arguments = parser.parse_args()

    files = list_files(arguments.paths)
    if not files:
        parser.error(f"found no files in {' '.join(arguments.paths)}")
    cpp = [file for file in files if file.suffix in CPP_SUFFIXES]
    python = [file for file in files if file.suffix in {".py", ".pyi"}]
    verdicts = reformat(cpp, python) if arguments.fix_format else check(cpp, python)
    for tool, passed in verdicts.items():
        print(f"{'ok' if passed else 'FAILED':6} {tool}")
    return 0 if all(verdicts.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
