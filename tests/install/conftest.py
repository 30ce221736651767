import os
import sys

import pytest

from tests.end_to_end.support import ROOT, run


class Environment:
    """A new virtual environment with the wheel, whose PATH has nothing else."""

    def __init__(self, folder):
        self.folder = folder
        (self.wheel,) = (ROOT / "build/wheel").glob("*.whl")
        run(sys.executable, "-m", "venv", folder / "venv")
        self.bin = folder / "venv/bin"
        run(self.bin / "pip", "install", f"{self.wheel}[compiler]", "onnxruntime", "wasmtime")
        self.variables = {
            "PATH": str(self.bin),
            "HOME": os.environ["HOME"],
            "ORT_DISABLE_TELEMETRY": "1",
        }

    def run(self, *command, variables=None, **options):
        return run(*command, env=self.variables | (variables or {}), cwd=self.folder, **options)


@pytest.fixture(scope="session")
def user(tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("user"))
