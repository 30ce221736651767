"""The files of the first release, and builds that compile nothing twice."""

import json
import os
import subprocess

from tests.end_to_end.support import ROOT, run

RELEASE = "bd8c1e9df3f59dda7ee9a0b102e27229ba5c7c0e"


def unpack(folder):
    """Puts the release's SDK and examples in `folder`."""
    command = ["git", "-C", ROOT, "archive", RELEASE, "sdk", "docs/examples"]
    archive = subprocess.run(command, capture_output=True, check=False)
    assert archive.returncode == 0, (
        f"needs the commit {RELEASE}: in a shallow clone, run `git fetch --unshallow`.\n"
        + archive.stderr.decode()
    )
    subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
    return folder


def cached(work):
    """An environment in which ccache knows a file under `work` again, wherever that is."""
    settings = {"CMAKE_CXX_COMPILER_LAUNCHER": "ccache", "CCACHE_BASEDIR": str(work)}
    return os.environ | settings | {"CCACHE_NOHASHDIR": "1"}


def configure(work, project, name, *settings):
    """Prepares to build `project`, without optimising, in the folder `name` of `work`."""
    quick = ["-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_CXX_FLAGS_DEBUG="]
    options = ["-GNinja", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *quick, *settings]
    run("cmake", project, "-B", work / name, *options, env=cached(work))
    return work / name


def build(work, project, name, *settings):
    folder = configure(work, project, name, *settings)
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count()))
    run("cmake", "--build", folder, "--parallel", jobs, env=cached(work))
    return folder


def compile_alone(folder, source):
    """Compiles one source of a project. Its target would first compile all of the model."""
    entries = json.loads((folder / "compile_commands.json").read_text())
    [entry] = [entry for entry in entries if entry["file"].endswith(f"/{source}")]
    run("sh", "-c", entry["command"], cwd=entry["directory"])
