"""Files and names as people have and type them."""

import zipfile

import numpy as np
import onnx
import pytest

from apps.tests.support import JOIN, as_json, floats, save_model
from tests.end_to_end.support import onnxconv, parse

A, B = floats(1, 2), floats(3)


@pytest.fixture
def model(tmp_path):
    return save_model(tmp_path)


def run(model, inputs, **options):
    return onnxconv("run", model, "--inputs", inputs, "--outputs", model.parent / "out", **options)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_run_reads_an_archive(model, tmp_path, save):
    save(tmp_path / "in.npz", b=B, a=A)
    run(model, tmp_path / "in.npz")
    np.testing.assert_array_equal(np.load(tmp_path / "out/y.npy"), floats(1, 2, 3))


def test_verify_and_bench_read_archives(model, tmp_path):
    np.savez(tmp_path / "in.npz", a=A, b=B)
    inputs = ["--inputs", tmp_path / "in.npz"]
    onnxconv("bench", model, *inputs, "--runs", "1")
    for status, last in (0, 3), (1, 4):
        np.savez(tmp_path / "out.npz", y=floats(1, 2, last))
        onnxconv("verify", model, *inputs, "--expected", tmp_path / "out.npz", status=status)


def test_a_damaged_archive_is_named(model, tmp_path):
    file = tmp_path / "in.npz"
    np.savez(file, a=A, b=B)
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2])
    assert "in.npz: it is damaged" in run(model, file, status=1).stderr
    file.write_bytes(whole.replace(A.tobytes(), floats(1, 5).tobytes()))
    assert "CRC" in run(model, file, status=1).stderr


def test_a_name_in_an_archive_is_no_path(model, tmp_path):
    with zipfile.ZipFile(tmp_path / "in.npz", "w") as archive:
        archive.writestr(f"../../..{tmp_path}/escaped.npy", b"")
    run(model, tmp_path / "in.npz", status=1)
    assert not (tmp_path / "escaped.npy").exists()


def test_an_extension_may_be_in_capitals(tmp_path):
    (tmp_path / "NET.ONNXTXT").write_text(onnx.printer.to_text(parse(JOIN)))
    assert as_json("inspect", tmp_path / "NET.ONNXTXT")["ops"] == {"Concat": 1}


def test_an_ort_file_says_what_to_convert(tmp_path):
    (tmp_path / "net.ort").write_bytes(b"\x14\0\0\0ORTM" + bytes(40))
    assert "convert the .onnx file" in onnxconv("inspect", tmp_path / "net.ort", status=1).stderr


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("inspct MODEL", "inspect"),
        ("inspect MODEL --untie-dim", "--untie-dims"),
        ("inspect MODEL --dim bacth=1", "batch"),
        ("inspect MODEL --shape imgae=1,2", "image"),
        ("inspect MODEL --to score", "scores"),
    ],
)
def test_a_slip_gets_a_suggestion(tmp_path, words, meant):
    graph = "g (float[batch, 2] image) => (float[] scores) { scores = Relu(image) }"
    model = save_model(tmp_path, graph)
    arguments = [model if word == "MODEL" else word for word in words.split()]
    assert f'Did you mean "{meant}"?' in onnxconv(*arguments, status=None).stderr


def test_inspect_names_dims_as_the_option_takes_them(tmp_path):
    model = parse("g (float[a, b, c] x) => (float[] y) { y = Relu(x) }")
    dims = model.graph.input[0].type.tensor_type.shape.dim
    dims[0].dim_param, dims[1].dim_param = "unk__12", "past + 1"
    onnx.save(model, tmp_path / "net.onnx")

    def shown(*options):
        return as_json("inspect", tmp_path / "net.onnx", *options)["inputs"][0]["type"]

    assert shown() == 'float[unk__12, "past + 1", c]'
    assert shown("--dim", "unk__12=4", "--dim", "past + 1=5") == "float[4, 5, c]"


def test_ops_lists_those_that_rest_on_a_function_body():
    (row,) = [row for row in as_json("ops") if row["op"] == "HannWindow"]
    assert (row["opsets"], row["plugin"]) == ("17+", "")
