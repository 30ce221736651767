"""The demo outside the checkout. `./dev test-package` runs this, since it builds all once more."""

import os
import shutil
import tarfile

import pytest

from tests.end_to_end.support import ROOT, run
from tests.install.support import as_user, build_as_user

SUCCESS = "10 of 10 digits read correctly"


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(ROOT / "docs/examples/digits", tmp_path / "digits") / "at_build_time"


def test_the_demo_runs_from_the_package(tmp_path):
    (package,) = (ROOT / "build").glob("onnxconv-*.tar.gz")
    with tarfile.open(package) as archive:
        archive.extractall(tmp_path, filter="data")
    prefix = tmp_path / package.name.removesuffix(".tar.gz")
    build_as_user(
        prefix, prefix / "share/doc/onnxconv/examples/digits/at_build_time", tmp_path / "b"
    )
    assert SUCCESS in as_user(prefix, "cmake", "--build", tmp_path / "b", "-t", "demo").stdout


def test_the_demo_runs_from_a_git_url(project, tmp_path):
    settings = {
        "ONNXCONV_GIT_URL": ROOT.as_uri(),
        "CMAKE_PREFIX_PATH": os.environ["CONDA_PREFIX"],
        "CMAKE_CXX_COMPILER": "g++",
    }
    build = tmp_path / "build"
    run("cmake", "-GNinja", project, "-B", build, *(f"-D{k}={v}" for k, v in settings.items()))
    assert SUCCESS in run("cmake", "--build", build, "-j", str(os.cpu_count()), "-t", "demo").stdout
