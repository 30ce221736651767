"""Inputs and outputs as NumPy's files."""

import io

import numpy as np
import pytest

from apps.tests.support import floats, load_output, save_model, save_named, save_values
from tests.end_to_end.support import onnxconv

CUBE = np.arange(24).reshape(2, 3, 4)
ARRAYS = [
    ("float", np.asfortranarray(CUBE, np.float32)),
    ("double", CUBE.astype(">f8")),
    ("float16", np.array(0.5, np.float16)),
    ("int64", np.zeros((0, 3), np.int64)),
    ("uint8", np.array([255], np.uint8)),
    ("bool", CUBE > 5),
    ("string", np.array([["", "ü名😀"], ["a b", "\n"]])),
]


def run(folder, **options):
    folders = ["--inputs", folder / "in", "--outputs", folder / "out"]
    return onnxconv("run", folder / "model.onnx", *folders, **options)


def saved(array, save=np.save):
    file = io.BytesIO()
    save(file, array)
    return file.getvalue()


def test_arrays_of_every_layout_make_the_round_trip(tmp_path):
    ports = ", ".join(f'{kind}[] "a/{kind}"' for kind, _ in ARRAYS)
    save_model(tmp_path, f"g ({ports}) => ({ports}) {{}}")
    save_named(tmp_path / "in", **{f"a_{kind}": array for kind, array in ARRAYS})
    run(tmp_path)
    for kind, array in ARRAYS:
        native = array.astype(array.dtype.newbyteorder("="))
        np.testing.assert_array_equal(np.load(tmp_path / f"out/a_{kind}.npy"), native, strict=True)


def test_the_formats_mix_but_may_not_both_give_an_input(tmp_path):
    save_model(tmp_path)
    save_values(tmp_path / "in", "input", [floats(1)])
    save_named(tmp_path / "in", b=floats(2))
    run(tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "out/y.npy"), floats(1, 2), strict=True)
    save_named(tmp_path / "in", a=floats(3))
    assert "remove one" in run(tmp_path, status=1).stderr


def test_an_output_that_numpy_cannot_hold_becomes_a_pb_file(tmp_path):
    save_model(tmp_path, "g (float[1] x) => (bfloat16[1] y) { y = Cast<to = 16>(x) }")
    save_named(tmp_path / "in", x=floats(1.5))
    assert "output_0.pb" in run(tmp_path).stderr
    assert load_output(tmp_path / "out").tolist() == [1.5]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (saved(np.ones(2)), '.astype("float32")'),
        (saved(floats(1, 2))[:-1], "7 bytes of data"),
        (saved(floats(1))[:20], "ends within its header"),
        (saved(floats(1), np.savez), "not np.savez"),
        (saved(np.array([None])), "Python objects"),
        (saved(np.ones(1, np.complex64)), "<c8"),
        (saved(np.zeros(1, "f4,f4")), "structured"),
        (saved(floats(1)).replace(b"(1,), } ", b"(-1,), }"), "negative"),
        (b"", "not a file that np.save writes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_named_with_its_fault(tmp_path, content, cause):
    save_model(tmp_path)
    (save_named(tmp_path / "in", a=floats(1)) / "b.npy").write_bytes(content)
    message = run(tmp_path, status=1).stderr
    assert "b.npy" in message
    assert cause in message
