"""The wheel, outside the checkout. `./dev test-package` runs this, and `-s` shows the times."""

import json
import shutil
import sys
import time

import numpy as np
import pytest

from tests.end_to_end.support import ROOT, run
from tests.install.support import broken_links
from tests.models import catalog
from tests.models.layout import data_set, read_tensors

SCRIPT = """import sys
import numpy as np
import onnxruntime as ort

options = ort.SessionOptions()
options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
session = ort.InferenceSession(sys.argv[1], options, providers=["CPUExecutionProvider"])
given = np.load(sys.argv[2])
feed = {port.name: given[port.name] for port in session.get_inputs()}
np.save(sys.argv[3], session.run([session.get_outputs()[0].name], feed)[0])
"""


def compare(user, name, home):
    """Gives a function that runs the script with its import changed, checks it and times it."""
    model = catalog.ensure(name)
    np.savez(user.folder / "inputs.npz", **read_tensors(data_set(model, 0), "input"))
    arguments = model / "model.onnx", "inputs.npz"
    user.run("python", "-c", SCRIPT, *arguments, "expected.npy")
    expected = np.load(user.folder / "expected.npy")

    def check():
        ours = SCRIPT.replace("import onnxruntime", "import onnxconv")
        start = time.monotonic()
        user.run("python", "-c", ours, *arguments, "found.npy", variables={"HOME": str(home)})
        seconds = time.monotonic() - start
        found = np.load(user.folder / "found.npy")
        np.testing.assert_allclose(found, expected, 0, 1e-4 * abs(expected).max())
        return seconds

    return check


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


def test_auditwheel_accepts_it_and_it_is_small(user):
    report = json.loads(
        run(sys.executable, "-m", "auditwheel", "show", "--json", user.wheel).stdout
    )
    assert report["overall_tag"].startswith("manylinux")
    assert user.wheel.name.endswith(f"{report['overall_tag']}.whl")
    assert user.wheel.stat().st_size < 30e6


def test_minilm_runs_without_a_compiler_and_is_then_cached(user, home):
    check = compare(user, "minilm-xenova", home)
    first = check()
    entries = {file: file.stat().st_ino for file in home.glob(".cache/onnxconv/*/*/*")}
    print(f"\nMiniLM: {first:.1f} s from cold, and then {check():.2f} s")
    assert entries == {file: file.stat().st_ino for file in home.glob(".cache/onnxconv/*/*/*")}
    assert any(file.name == "record.json" for file in entries)


@pytest.mark.parametrize("name", ["mobilenetv2", "distilgpt2"])
def test_a_script_for_onnx_runtime_runs(user, home, name):
    compare(user, name, home)()


def test_the_command_verifies_without_a_compiler(user, home):
    digits = ROOT / "docs/examples/digits/digits.onnx"
    user.run("onnxconv", "verify", digits, variables={"HOME": str(home)})


def test_cmake_finds_it(user, tmp_path):
    project = shutil.copytree(ROOT / "docs/examples/digits", tmp_path / "digits") / "at_build_time"
    tools = {"PATH": f"{user.bin}:/usr/bin:/bin"}
    no_eigen = "-DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON"
    user.run("cmake", "-S", project, "-B", tmp_path / "b", no_eigen, variables=tools)
    printed = user.run("cmake", "--build", tmp_path / "b", "-j2", "-t", "demo", variables=tools)
    assert "10 of 10 digits read correctly" in printed.stdout


def test_a_plugin_builds_and_passes_its_tests(user, tmp_path):
    tools = {"PATH": f"{user.bin}:/usr/bin:/bin"}
    user.run(
        "onnxconv", "new-plugin", "scale", "--op", "Scale", "--domain", "a.b", "-o", tmp_path / "p"
    )
    user.run("cmake", "-S", tmp_path / "p", "-B", tmp_path / "b", variables=tools)
    user.run("cmake", "--build", tmp_path / "b", "-j2", variables=tools)
    assert (
        "100% tests passed"
        in user.run("ctest", "--test-dir", tmp_path / "b", variables=tools).stdout
    )


def test_the_manuals_links_work(user):
    assert broken_links(user.run("onnxconv", "path", "manual").stdout.strip()) == []
