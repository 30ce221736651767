"""Virtual environments under .envs/, for packages that the environments of ./dev cannot hold."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

Command = Sequence[str | Path]
# The Pythons whose packages an environment may extend.
MAIN: Command = [sys.executable]
EXPORT: Command = [ROOT / "dev", "exec-export", "python"]

NEWEST = Path(__file__).with_name("newest-requirements.txt")


def pinned_version(requirements: Path, package: str) -> str:
    pins = (line.partition("==") for line in requirements.read_text().splitlines())
    return next(version for name, _, version in pins if name == package)


def ensure_venv(requirements: Path, extends: Command = ()) -> Path:
    """A Python with the packages of NAME-requirements.txt, and those of the one that it extends."""
    environment = ROOT / ".envs" / requirements.name.removesuffix("-requirements.txt")
    python = environment / "bin" / "python"
    if not python.exists():
        options = ["--symlinks", *(["--system-site-packages"] if extends else [])]
        subprocess.run([*(extends or MAIN), "-m", "venv", *options, environment], check=True)
    install: Command = ["pip", "install", "--quiet", "--no-compile", "-r", requirements]
    subprocess.run([python, "-m", *install], stdout=sys.stderr, check=True)
    return python


def run_module(requirements: Path, arguments: Command, extends: Command = ()) -> None:
    """Runs one of our modules in such an environment."""
    python = ensure_venv(requirements, extends)
    subprocess.run([python, "-m", *arguments], cwd=ROOT, stdout=sys.stderr, check=True)


if __name__ == "__main__":
    print(ensure_venv(NEWEST))
