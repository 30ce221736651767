"""The Python package, as pip installs it."""

import gc
import importlib
import os
import shutil
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper

from tests.end_to_end.support import ROOT, parse, run, with_random_weights

LOOKUP = Path(__file__).parent / "interface/lookup.onnxtxt"
INPUTS = {
    "ids": np.array([7, -1]),
    "offsets": np.linspace(-1, 1, 128, dtype=np.float32).reshape(2, 64),
    "words": np.array(["one", "", "größer"], object),
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    source = shutil.copytree(ROOT / "apps/python", folder / "source")
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", folder / "site", source)
    sys.path.insert(0, str(folder / "site"))
    os.environ.setdefault("ONNXCONV", str(ROOT / "build/bin/onnxconv"))
    importlib.import_module("onnxconv.backend")
    return importlib.import_module("onnxconv")


def build(package, folder, model):
    onnx.save(model, folder / "net.onnx")
    return package.Model(package.build(folder / "net.onnx", folder), threads=2)


@pytest.fixture(scope="module")
def model(package, tmp_path_factory):
    return build(package, tmp_path_factory.mktemp("net"), with_random_weights(LOOKUP, 3, 0))


def check(found):
    session = onnxruntime.InferenceSession(with_random_weights(LOOKUP, 3, 0).SerializeToString())
    scores, echo = session.run(None, INPUTS)
    np.testing.assert_allclose(found["scores"], scores, 0, 1e-5 * abs(scores).max())
    assert found["echo"].tolist() == echo.tolist()


def test_it_describes_the_ports(model):
    assert [(port.name, port.dtype, port.shape) for port in model.inputs] == [
        ("ids", np.int64, (None,)),
        ("offsets", np.float32, (None, 64)),
        ("words", object, (None,)),
    ]


def test_lists_and_strided_arrays_are_taken_too(model):
    check(model.run(INPUTS))
    check(model.run(INPUTS | {"ids": [7, -1], "offsets": np.asfortranarray(INPUTS["offsets"])}))


def test_threads_share_it_and_outputs_outlive_them(model):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(model.run, [INPUTS] * 40))
    gc.collect()
    for result in results[::13]:
        check(result)


def test_arrays_are_not_copied(model):
    large = {"ids": np.zeros(10_000, np.int64), "offsets": np.ones((10_000, 64), np.float32)}
    tracemalloc.start()
    model.run(INPUTS | large)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < large["ids"].nbytes / 2
    # The context gives out the same memory again once an output is released, and only then.
    first = model.run(INPUTS)["scores"]
    assert not first.flags.owndata
    address = first.ctypes.data
    assert model.run(INPUTS)["scores"].ctypes.data != address
    del first
    assert model.run(INPUTS)["scores"].ctypes.data == address


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"offsets": INPUTS["offsets"].astype(float)}, "offsets is float64, but must be float32"),
        ({"ids": [0.5, 1]}, "ids is float64, but must be int64"),
        ({"ids": [99, 0]}, "index 99 is out of range"),
        ({"ids": [[1], [1, 2]]}, "ids is no tensor"),
        ({"ids": [2**63]}, "ids is no tensor"),
        ({"words": [1]}, "must hold strings"),
        ({"other": 1}, "but must be"),
    ],
)
def test_a_wrong_input_raises(package, model, change, message):
    with pytest.raises(package.Error, match=message):
        model.run(INPUTS | change)


def test_convert_writes_source_or_raises(package, tmp_path):
    package.convert(LOOKUP, tmp_path, "--name", "mine")
    assert "class Mine" in (tmp_path / "mine.hpp").read_text()
    with pytest.raises(package.Error, match="absent"):
        package.convert(tmp_path / "absent.onnx", tmp_path)


def test_it_has_the_metadata_of_its_file(package, model, tmp_path):
    assert model.metadata == {}
    metadata = {"character": "a\nß\n\0字", "code": '#include "net.hpp"'}
    labelled = parse("g (float[n] x) => (float[n] y) { y = Identity(x) }")
    onnx.helper.set_model_props(labelled, metadata)
    assert build(package, tmp_path, labelled).metadata == metadata


def test_a_library_that_is_built_again_is_loaded_again(package, tmp_path):
    x = np.array([1.5, -2], ml_dtypes.bfloat16)
    for op, expected in ("Identity(x)", x), ("Concat<axis = 0>(x, x)", np.tile(x, 2)):
        graph = f"g (bfloat16[n] x) => (bfloat16[] y) {{ y = {op} }}"
        (found,) = build(package, tmp_path, parse(graph))(x)
        assert (found.dtype, found.tolist()) == (x.dtype, expected.tolist())


@pytest.fixture(scope="module")
def library(package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    onnx.save(with_random_weights(LOOKUP, 3, 0), folder / "net.onnx")
    return package.build(folder / "net.onnx", folder)


def mapped_files():
    return [line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()]


def test_a_model_that_is_loaded_again_leaves_nothing_behind(package, library):
    def count_libraries():
        return sum(library.name in file for file in mapped_files())

    package.Model(library)
    before = count_libraries()
    for _ in range(20):
        package.Model(library).run(INPUTS)
    assert count_libraries() == before


@pytest.mark.parametrize("mapped", [False, True])
def test_the_weights_are_checked_and_mapped_only_on_request(package, library, tmp_path, mapped):
    weights = Path(shutil.copy(library.with_suffix(".safetensors"), tmp_path))
    model = package.Model(library, weights, mapped=mapped)
    assert (str(weights) in mapped_files()) == mapped
    check(model.run(INPUTS))
    del model
    weights.write_bytes(weights.read_bytes()[:-4] + b"junk")
    with pytest.raises(package.Error, match="checksum"):
        package.Model(library, weights, mapped=mapped)


def test_embedded_weights_come_before_a_file_that_was_left(package, tmp_path):
    package.build(with_random_weights(LOOKUP, 3, 1), tmp_path)
    library = package.build(with_random_weights(LOOKUP, 3, 0), tmp_path, embed_weights=True)
    check(package.Model(library).run(INPUTS))


def test_trim_gives_memory_back(model):
    def resident_bytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    offsets = np.ones((100_000, 64), np.float32)
    model.run(INPUTS | {"ids": np.zeros(len(offsets), np.int64), "offsets": offsets})
    before = resident_bytes()
    model.trim()
    assert before - resident_bytes() > offsets.nbytes
    check(model.run(INPUTS))


def test_the_backend_passes_an_official_test(package):
    case = Path(onnx.__file__).parent / "backend/test/data/node/test_concat_2d_axis_1"
    *inputs, expected = (
        numpy_helper.to_array(onnx.load_tensor(file)) for file in sorted(case.glob("*/*.pb"))
    )
    model = onnx.load(case / "model.onnx")
    np.testing.assert_array_equal(package.backend.run_model(model, inputs)["output"], expected)
    np.testing.assert_array_equal(package.backend.run_node(model.graph.node[0], inputs), [expected])
    assert not package.backend.supports_device("CUDA")
