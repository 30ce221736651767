"""Files as users have them convert like clean ones, and a model's text stays text."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from apps.tests.support import floats, save_values, with_environment
from tests.end_to_end.support import contents, onnxconv, parse, run

TEXT = """<ir_version: 9, opset_import: ["" : 17]>
# A comment.
g (float[n] x) => (float[n] y) <float[1] w = {1234.5}> {
  a = LeakyRelu<alpha = 0.25>(x)
  y = Mul(a, w)
}
"""


def converted(file, folder, **options):
    onnxconv(file, "-o", folder, "--name", "net", **options)
    return contents(folder)


@pytest.fixture
def clean(tmp_path):
    (tmp_path / "clean.onnxtxt").write_text(TEXT)
    return converted(tmp_path / "clean.onnxtxt", tmp_path / "clean")


def save_with_external_data(folder):
    model = onnx.parser.parse_model(TEXT)
    model.graph.initializer[0].CopyFrom(numpy_helper.from_array(floats(1234.5), "w"))
    folder.mkdir(parents=True)
    onnx.save(model, folder / "m.onnx", save_as_external_data=True, location="w", size_threshold=0)


@pytest.mark.parametrize("name", ["two words", 'it\'s "quoted"', "模型 ü", "$(x);`y`"])
def test_odd_paths(clean, tmp_path, name):
    save_with_external_data(tmp_path / name)
    assert converted(tmp_path / name / "m.onnx", tmp_path / name / name) == clean


def test_the_links_of_the_hugging_face_cache(clean, tmp_path):
    save_with_external_data(tmp_path / "repo/blobs")
    snapshot = tmp_path / "repo/snapshots/abc/onnx"
    snapshot.mkdir(parents=True)
    for name, blob in ("m.onnx", "01"), ("w", "02"):
        (tmp_path / "repo/blobs" / name).rename(tmp_path / "repo/blobs" / blob)
        (snapshot / name).symlink_to(f"../../../blobs/{blob}")
    assert converted(snapshot / "m.onnx", tmp_path / "out") == clean


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_from_windows(clean, tmp_path, encoding):
    (tmp_path / "m.onnxtxt").write_text(TEXT, encoding, newline="\r\n")
    assert converted(tmp_path / "m.onnxtxt", tmp_path / "out") == clean


@pytest.mark.parametrize("locale", ["C", "de_DE.UTF-8", "tr_TR.ISO-8859-9", "nonsense"])
def test_any_locale(clean, tmp_path, locale):
    environment = with_environment(LC_ALL=locale)
    assert converted(tmp_path / "clean.onnxtxt", tmp_path / "out", env=environment) == clean


def test_no_name_or_doc_string_becomes_code(tmp_path):
    traps = [
        "\n#error planted\n",
        '*/ static_assert(false, "planted"); /*',
        '"); static_assert(false); ("',
        "ends in a backslash \\",
        "\r#error planted ??/",
        ")\nmessage(FATAL_ERROR planted)\n",
    ]
    for number, trap in enumerate(traps):
        model = parse("g (float[n] x, float[n] z) => (float[n] y, float[n] v) {}")
        graph = model.graph
        x, z, y, v, w, a = (f"{trap}{letter}{trap}" for letter in "xzyvwa")
        graph.initializer.append(numpy_helper.from_array(floats(2), w))
        graph.node.append(helper.make_node("Concat", [x, w], [a], f"/{trap}/{trap}", trap, axis=0))
        graph.node.append(helper.make_node("Concat", [a, z], [y], f"/{trap}/b/{trap}", axis=0))
        graph.node.append(helper.make_node("Identity", [z], [v]))
        for port, name in zip([*graph.input, *graph.output], [x, z, y, v], strict=True):
            port.name = name
            port.doc_string = port.type.tensor_type.shape.dim[0].dim_param = trap
        graph.name = graph.doc_string = model.doc_string = model.producer_name = trap
        case = tmp_path / f"cases/{number}"
        save_values(case / "test_data_set_0", "input", [floats(1), floats(3)])
        save_values(case / "test_data_set_0", "output", [np.float32([1, 2, 3]), floats(3)])
        onnx.save(model, case / "model.onnx")

        onnx.save(model, file := tmp_path / f"{trap.replace('/', '')}.onnx")
        onnxconv(file, "-o", out := tmp_path / f"out{number}", "--c-api")
        assert "message(" not in (out / "CMakeLists.txt").read_text()
        (source,) = out.glob("*_c.cpp")
        run("g++", "-std=c++20", "-trigraphs", "-Werror", "-fsyntax-only", "-I", out, source)
    onnxconv("verify", tmp_path / "cases", "--check-shapes")
