"""Runs the fuzz targets one after another, and fails at the first finding."""

import argparse
import subprocess
import sys

from tests.fuzz import seeds
from tests.models.layout import ROOT

BUILD = ROOT / "build-sanitize"


def fuzz(target: str, minutes: float) -> bool:
    folder = BUILD / "fuzz" / target
    seeds.write(target, folder / "corpus")
    command = [
        BUILD / "bin" / f"fuzz_{target}",
        folder / "corpus",
        f"-artifact_prefix={folder}/",
        f"-max_total_time={round(60 * minutes)}",
        f"-max_len={seeds.LARGEST}",
        "-rss_limit_mb=4096",
        "-timeout=30",
        "-verbosity=0",
        "-print_funcs=0",
        "-print_final_stats=1",
    ]
    return subprocess.run(command, check=False).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("--target", choices=list(seeds.TARGETS), help="only this one")
    parser.add_argument("--minutes", type=float, default=15, help="for each target (15)")
    arguments = parser.parse_args()
    targets = [arguments.target] if arguments.target else list(seeds.TARGETS)
    return 0 if all(fuzz(target, arguments.minutes) for target in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
