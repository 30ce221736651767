"""InferenceSession, beside ONNX Runtime's."""

import os
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from tests.end_to_end.support import ROOT, parse, run, with_random_weights

DIGITS = ROOT / "docs/examples/digits/digits.onnx"
LOOKUP = Path(__file__).parent / "interface/lookup.onnxtxt"
# As skl2onnx writes a classifier of dictionaries.
CLASSIFIER = """<ir_version: 9, opset_import: ["" : 17, "ai.onnx.ml" : 1], producer_name: "maker",
  domain: "com.example", model_version: 3, doc_string: "about", metadata_props: ["key": "text"]>
g (map(string, float) features, float[n, 3] rows)
  => (string[n] label, seq(map(string, float)) odds) {
  row = ai.onnx.ml.DictVectorizer<string_vocabulary = ["a", "b", "c"]>(features)
  x = Add(rows, row)
  label, scores = ai.onnx.ml.LinearClassifier<classlabels_strings = ["cat", "größe"],
    coefficients = [1.0, -2.0, 0.5, 0.3, 0.2, -1.0], intercepts = [0.1, 0.2],
    post_transform = "SOFTMAX">(x)
  odds = ai.onnx.ml.ZipMap<classlabels_strings = ["cat", "größe"]>(scores)
}"""
CONTAINERS = """g (seq(float) items, optional(float[2]) extra)
  => (seq(float) more, bool has, optional(float[2]) same) {
  first = SequenceAt(items, zero)
  more = SequenceInsert(items, first)
  has = OptionalHasElement(extra)
  same = Identity(extra)
}""".replace("{", "<int64 zero = {0}> {", 1)


def assert_same(found, expected):
    assert type(found) is type(expected)
    if isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, dict):
        assert found == pytest.approx(expected, abs=1e-6)
    elif expected is not None and expected.dtype.kind == "f":
        np.testing.assert_allclose(found, expected, 1e-5, 1e-5, strict=True)
    else:
        np.testing.assert_array_equal(found, expected, strict=True)


def both(package, model):
    return package.InferenceSession(model), onnxruntime.InferenceSession(model.SerializeToString())


def ports(session):
    return [(x.name, x.type, x.shape) for x in session.get_inputs() + session.get_outputs()]


def test_a_cnn_runs_and_describes_itself(package):
    ours, theirs = both(package, onnx.load(DIGITS))
    assert ports(ours) == ports(theirs)
    feed = {ours.get_inputs()[0].name: np.random.default_rng(0).random((3, 1, 8, 8), np.float32)}
    assert_same(ours.run(None, feed), theirs.run(None, feed))
    assert ours.get_modelmeta().version == theirs.get_modelmeta().version
    with pytest.raises(package.Error, match="there is no output 'other'"):
        ours.run(["other"], feed)


def test_a_classifier_takes_and_gives_maps(package):
    ours, theirs = both(package, onnx.parser.parse_model(CLASSIFIER))
    assert ports(ours) == ports(theirs)
    meta = vars(ours.get_modelmeta())
    assert meta == {name: getattr(theirs.get_modelmeta(), name) for name in meta}
    feed = {"features": {"c": 2.0, "a": 0.5}, "rows": np.eye(3, dtype=np.float32) * 3}
    assert_same(ours.run(["odds", "label"], feed), theirs.run(["odds", "label"], feed))
    assert ours.run(["odds"], feed | {"rows": np.zeros((0, 3), np.float32)}) == [[]]
    for wrong, message in ({1: 2.0}, "must hold strings"), (3, r"must be map\(string"):
        with pytest.raises(package.Error, match=message):
            ours.run(None, feed | {"features": wrong})


def test_sequences_and_optionals_go_in_and_out(package):
    ours, theirs = both(package, parse(CONTAINERS, opset=18))
    items = [np.ones((2, 3), np.float32), np.arange(4, dtype=np.float32)]
    for feed in {"items": items}, {"items": items, "extra": items[1][:2]}:
        assert_same(ours.run(None, feed), theirs.run(None, feed))
    (more,) = ours.run(["more"], {"items": items})
    items[0][:] = 5
    assert more[0].max() == 1


def test_keywords_are_the_commands_options(package):
    model = onnx.load(DIGITS)
    port = model.graph.input[0]
    name = port.type.tensor_type.shape.dim[0].dim_param
    session = package.InferenceSession(model.SerializeToString(), dim={name: 2}, threads=1)
    assert session.get_inputs()[0].shape == [2, 1, 8, 8]
    with pytest.raises(package.Error, match="no-such"):
        package.InferenceSession(model, no_such=True)
    with pytest.warns(match="has no CUDAExecutionProvider"):
        package.InferenceSession(model, providers=["CUDAExecutionProvider", "CPUExecutionProvider"])


def test_the_cache_serves_only_what_is_current_and_whole(package, tmp_path, monkeypatch):
    feed = {"ids": np.array([7]), "offsets": np.ones((1, 64), np.float32), "words": np.array(["a"])}
    commands = []
    original = package._command.run
    monkeypatch.setattr(
        package._command, "run", lambda *words: commands.append(words[0]) or original(*words)
    )

    def train(seed, folder):
        (folder / "net.data").unlink(missing_ok=True)
        model = with_random_weights(LOOKUP, 3, seed)
        onnx.save(model, folder / "net.onnx", save_as_external_data=True, location="net.data")

    def compiles():
        commands.clear()
        file = tmp_path / "net.onnx"
        found = package.InferenceSession(file).run(["scores"], feed)
        assert_same(found, onnxruntime.InferenceSession(file).run(["scores"], feed))
        return "compile" in commands

    train(0, tmp_path)
    assert [compiles(), compiles()] == [True, False]
    (tmp_path / "other").mkdir()
    train(1, tmp_path / "other")
    shutil.copy(tmp_path / "other/net.data", tmp_path)
    assert [compiles(), compiles()] == [True, False]
    entries = Path(original("path", "cache")).glob("session-*/record.json")
    (entry,) = (file.parent for file in entries if str(tmp_path) in file.read_text())
    for name in "net.so", "net.safetensors", "record.json":
        os.truncate(entry / name, 100)
        assert [compiles(), compiles()] == [True, False]
    assert entry.stat().st_mode & 0o077 == 0


def test_weights_that_change_during_the_compilation_are_not_cached(package, tmp_path, monkeypatch):
    def write(value):
        model = parse("g (float[300] x) => (float[300] y) { y = Add(x, w) }")
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.full(300, value, "f"), "w"))
        onnx.save(model, tmp_path / "net.onnx", save_as_external_data=True, location="net.data")

    def retrain_after(*words):
        printed = original(*words)
        if words[0] == "compile":
            np.full(300, 3, "f").tofile(tmp_path / "net.data")
        return printed

    write(2)
    original = package._command.run
    monkeypatch.setattr(package._command, "run", retrain_after)
    for expected in 2, 3:
        (found,) = package.InferenceSession(tmp_path / "net.onnx").run(
            None, {"x": np.zeros(300, "f")}
        )
        assert set(found) == {expected}


def test_a_process_that_closes_its_descriptors_gets_the_right_model(package, tmp_path):
    for op in "Neg", "Abs":
        package.build(parse(f"g (float[n] x) => (float[n] y) {{ y = {op}(x) }}"), tmp_path / op)
    script = """import onnxconv, os
print(onnxconv.Model("Neg/model.so")([2.0])[0])
os.closerange(3, 256)
print(onnxconv.Model("Abs/model.so")([2.0])[0])"""
    settings = os.environ | {"PYTHONPATH": str(ROOT / "apps/python")}
    assert run(sys.executable, "-c", script, env=settings, cwd=tmp_path).stdout == "[-2.]\n[2.]\n"


def test_a_library_that_new_weights_leave_behind_is_named(package, tmp_path):
    package.build(parse("g (float[n] x) => (float[n] y) { y = Neg(x) }"), tmp_path)
    with pytest.warns(match="model.so is from another conversion"):
        package.build(parse("g (float[n] x) => (float[n] y) { y = Abs(x) }"), tmp_path, static=True)


def test_it_loads_where_no_folder_of_its_own_may_hold_programs(tmp_path):
    mount = f"mount -t tmpfs -o noexec none {tmp_path}"
    if run("unshare", "-rm", "sh", "-c", mount, status=None).returncode != 0:
        pytest.skip("cannot mount a folder here")
    script = """import onnxconv, sys, tempfile, numpy as np
model = onnxconv.Model(onnxconv.build(sys.argv[1], tempfile.mkdtemp()))
print(model(np.zeros((1, 1, 8, 8), np.float32))[0].shape)"""
    command = "sh", "-c", f'{mount} && exec "$@"', "sh", sys.executable, "-c", script, DIGITS
    settings = {"TMPDIR": str(tmp_path), "PYTHONPATH": str(ROOT / "apps/python")}
    assert run("unshare", "-rm", *command, env=os.environ | settings).stdout == "(1, 10)\n"
