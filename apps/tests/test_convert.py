import shutil

import pytest

from apps.tests.support import JOIN, PLUGINS, as_json, save_model, with_environment
from tests.end_to_end.support import contents, onnxconv

CHAIN = """g (float[n, 2] x, int64[1] axes) => (float[] y) {
  twice = Concat<axis = 0>(x, x)
  wide = Concat<axis = 1>(twice, twice)
  y = Unsqueeze(wide, axes)
}"""


def types(summary, side):
    return {port["name"]: port["type"] for port in summary[side]}


def test_it_writes_the_folder_in_silence(tmp_path):
    result = onnxconv(save_model(tmp_path), "-o", tmp_path / "a/b", "--name", "joiner")
    assert result.stdout + result.stderr == ""
    names = {file.name for file in (tmp_path / "a/b").iterdir()}
    own = {
        "joiner.hpp",
        "joiner.cpp",
        "joiner_steps.hpp",
        "joiner_weights.hpp",
        "joiner.safetensors",
    }
    assert names == own | {"onnxconv", "CMakeLists.txt"}


def test_it_reads_onnx_text(tmp_path):
    (tmp_path / "net.onnxtxt").write_text(f'<ir_version: 9, opset_import: ["" : 17]> {JOIN}')
    onnxconv("convert", "net.onnxtxt", "-o", ".", cwd=tmp_path)
    assert "concat" in (tmp_path / "net.cpp").read_text()


def test_a_failed_conversion_leaves_the_earlier_output(tmp_path):
    onnxconv(save_model(tmp_path), "-o", tmp_path / "out")
    before = contents(tmp_path / "out")
    broken = save_model(tmp_path, JOIN.replace("Concat", "Unheard"))
    assert "Unheard" in onnxconv(broken, "-o", tmp_path / "out", status=1).stderr
    assert contents(tmp_path / "out") == before


def test_dump_ir_goes_to_standard_error(tmp_path):
    result = onnxconv(save_model(tmp_path), "-o", tmp_path / "out", "--dump-ir")
    assert "After import" in result.stderr
    assert result.stdout == ""


def test_check_shapes_adds_checks(tmp_path):
    for options, checks in ([], False), (["--check-shapes"], True):
        onnxconv(save_model(tmp_path), "-o", tmp_path / "out", *options)
        assert ("check_inferred" in (tmp_path / "out/model.cpp").read_text()) == checks


@pytest.mark.parametrize(
    ("options", "inputs", "outputs"),
    [
        ("--value axes=0", {"x": "float[n, 2]"}, {"y": "float[1, 2 * n, 4]"}),
        ("--value axes=-1 --dim n=3", {"x": "float[3, 2]"}, {"y": "float[6, 4, 1]"}),
        (
            "--value axes=0 --shape x=rows,2",
            {"x": "float[rows, 2]"},
            {"y": "float[1, 2 * rows, 4]"},
        ),
        ("--from twice --to wide", {"twice": "float[?, 2]"}, {"wide": "float[?, 4]"}),
    ],
)
def test_options_change_the_interface(tmp_path, options, inputs, outputs):
    summary = as_json("inspect", save_model(tmp_path, CHAIN), *options.split())
    assert (types(summary, "inputs"), types(summary, "outputs")) == (inputs, outputs)


def test_an_option_that_does_not_fit_the_model_gives_status_1(tmp_path):
    result = onnxconv(save_model(tmp_path), "-o", tmp_path / "out", "--dim", "batch=1", status=1)
    assert "batch" in result.stderr


def test_inspect_shows_a_supported_model(tmp_path):
    text = onnxconv("inspect", save_model(tmp_path, CHAIN), "--graph").stdout
    for part in '"x": float[n, 2]', "2 Concat", "float[2 * n, 4]", "every op is supported":
        assert part in text


def test_inspect_shows_an_unsupported_model_too(tmp_path):
    model = save_model(tmp_path, CHAIN.replace("Concat", "Unheard"))
    summary = as_json("inspect", model, status=1)
    assert types(summary, "inputs") == {"x": "float[n, 2]", "axes": "int64[1]"}
    assert summary["ops"] == {"Unheard": 2, "Unsqueeze": 1}
    assert "Unheard (opset 17): 2 nodes" in summary["problems"][0]


@pytest.fixture
def copies(tmp_path):
    folder = tmp_path / "my plugins"
    folder.mkdir()
    for name in "concat.so", "unsqueeze.so":
        shutil.copy(PLUGINS / name, folder)
    return folder


def test_without_plugins_all_missing_ops_are_listed_with_counts(tmp_path):
    model = save_model(tmp_path, CHAIN)
    result = onnxconv(model, "-o", tmp_path / "out", "--no-default-plugins", status=1)
    assert "Concat (opset 17): 2 nodes" in result.stderr
    assert "Unsqueeze (opset 17): 1 node," in result.stderr
    assert not (tmp_path / "out").exists()


def test_copies_of_the_plugins_make_it_work(tmp_path, copies):
    command = [save_model(tmp_path, CHAIN), "-o", tmp_path / "out", "--no-default-plugins"]
    onnxconv(*command, "--plugins", copies)
    onnxconv(*command, env=with_environment(ONNXCONV_PLUGIN_PATH=f":{tmp_path}:{copies}"))


def test_ops_lists_each_op_with_its_plugin(copies):
    assert ["Concat", "1+", "concat"] in map(str.split, onnxconv("ops").stdout.splitlines())
    assert as_json("ops", "--no-default-plugins") == []
    forms = [form for form in as_json("ops", "--plugins", copies) if form["op"] == "Concat"]
    assert [(form["built_in"], form["overrides"]) for form in forms] == [
        (True, False),
        (False, True),
    ]


def test_a_missing_plugin_folder_is_named(tmp_path):
    assert "absent" in onnxconv("ops", "--plugins", tmp_path / "absent", status=1).stderr
