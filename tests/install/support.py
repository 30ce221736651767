"""Commands as they run for a user who has the system's tools and not our environment."""

import os

from tests.end_to_end.support import ROOT, run

# Our environment's Python has the reference implementations that plugin suites compare with.
KEPT = {"ONNXCONV_PYTHON": os.environ["CONDA_PREFIX"] + "/bin/python", "HOME": os.environ["HOME"]}


def install_and_move(folder):
    run("cmake", "--install", ROOT / "build", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def as_user(prefix, *command, **options):
    path = f"{prefix}/bin:/usr/bin:/bin"
    return run(*command, env=KEPT | {"PATH": path, "CXX": "clang++", "CC": "clang"}, **options)


def build_as_user(prefix, project, build, *settings):
    as_user(prefix, "cmake", "-S", project, "-B", build, *settings)
    return as_user(prefix, "cmake", "--build", build, "--parallel", str(os.cpu_count()))
