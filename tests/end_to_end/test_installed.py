"""An installed tree that was moved, used with the system's CMake and clang++ alone."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from tests.end_to_end.support import ROOT, parse, run, with_random_weights
from tests.install.support import (
    WITH_VULKAN,
    as_user,
    broken_links,
    build_as_user,
    install_and_move,
)

pytestmark = pytest.mark.skipif(
    not all(Path("/usr/bin", tool).exists() for tool in ("clang++", "cmake", "make")),
    reason="needs the system's clang++, cmake and make",
)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install_and_move(tmp_path_factory.mktemp("installed"))


@pytest.fixture(scope="module")
def examples(prefix, tmp_path_factory):
    build = tmp_path_factory.mktemp("examples")
    build_as_user(prefix, prefix / "share/doc/onnxconv/examples/plugins", build)
    return build


def test_it_needs_nothing_from_the_checkout(prefix):
    libraries = as_user(prefix, "ldd", prefix / "bin/onnxconv", *prefix.glob("lib/*.so"))
    found = [line.split(" => ")[1] for line in libraries.stdout.splitlines() if " => " in line]
    assert any(path.startswith(str(prefix)) for path in found)
    assert all(path.startswith((str(prefix), "/lib", "/usr/lib")) for path in found), found


def test_the_manuals_links_work_here_and_in_the_checkout(prefix):
    assert broken_links(prefix / "share/doc/onnxconv") == []
    assert broken_links(ROOT / "docs") == []


def test_a_scaffolded_plugin_passes_its_tests_and_converts(prefix, tmp_path):
    graph = "g (float[n] x) => (float[n] y) { y = com.example.Scale<factor = 3.0>(x) }"
    onnx.save(parse(graph), tmp_path / "net.onnx")
    convert = ["onnxconv", tmp_path / "net.onnx", "-o", tmp_path / "out"]
    advice = as_user(prefix, *convert, status=1).stderr.split("`")[1]
    assert advice == "onnxconv new-plugin NAME --op Scale --domain com.example -o DIR"

    as_user(prefix, *advice.replace("NAME", "scale").split(), cwd=tmp_path)
    build_as_user(prefix, tmp_path / "DIR", tmp_path / "build")
    assert "100% tests passed" in as_user(prefix, "ctest", "--test-dir", tmp_path / "build").stdout
    as_user(prefix, *convert, "--plugins", tmp_path / "build/plugins")
    assert "custom::scale(ctx, std::move(x), 3.0F)" in (tmp_path / "out/net.cpp").read_text()
    assert '"scale"' in (tmp_path / "out/net.hpp").read_text()


def test_the_example_plugins_pass_their_tests(prefix, examples):
    result = as_user(
        prefix, "env", *WITH_VULKAN, "ctest", "--test-dir", examples, "--output-on-failure"
    )
    assert "0 tests failed out of 7" in result.stdout


def test_models_are_converted_at_build_time_and_again_when_they_change(prefix, examples, tmp_path):
    project = shutil.copytree(ROOT / "tests/install/two_models", tmp_path / "my project")
    plugins = shutil.copytree(examples / "exact_tanh/plugins", tmp_path / "plugins")
    build = tmp_path / "build"

    ninja = ["-GNinja", f"-DCMAKE_MAKE_PROGRAM={shutil.which('ninja')}"]

    def train(seed, folder, activation="Tanh"):
        model = with_random_weights(project / "net.onnxtxt", 1, seed)
        model.graph.node[-1].op_type = activation
        (folder / "net.data").unlink(missing_ok=True)
        session = onnxruntime.InferenceSession(model.SerializeToString())
        onnx.save(model, folder / "net.onnx", save_as_external_data=True, location="net.data")
        return session.run(None, {"x": np.full((3, 64), 0.5, np.float32)})[0].ravel()

    def rebuild(expected):
        log = build_as_user(prefix, project, build, f"-DPLUGINS={plugins}", *ninja).stdout
        lines = run(build / "two_models").stdout.splitlines()
        np.testing.assert_allclose(np.loadtxt(lines), [expected, expected], 0, 1e-5)
        return log.count("Converting")

    expected = train(0, project)
    assert rebuild(expected) == 2
    assert rebuild(expected) == 0
    (plugins / "exact_tanh.so").touch()
    assert rebuild(expected) == 1
    expected = train(1, tmp_path)
    shutil.copy(tmp_path / "net.data", project)
    assert rebuild(expected) == 2
    assert rebuild(train(1, project, "Atan")) == 2
