"""Each bad file gets a clear error at once, within 4 GB, and leaves earlier output as it was."""

import pickle
import resource
import zipfile

import onnx
import pytest
from onnx import TensorProto, helper

from apps.tests.support import save_model
from tests.end_to_end.support import contents, onnxconv, parse

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9000\n"


def set_limits():
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    # Processor time does not grow with the machine's load. This only stops a runaway.
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.fixture
def refuse(tmp_path):
    """Converts a model, its bytes or what lies at model/bad.onnx, and gives the error's lines."""
    onnxconv(save_model(tmp_path / "good"), "-o", tmp_path / "out")
    before = contents(tmp_path / "out")
    (tmp_path / "model").mkdir()

    def convert(model=None, name="bad.onnx"):
        file = tmp_path / "model" / name
        if model is not None:
            file.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
        result = onnxconv(file, "-o", tmp_path / "out", status=1, preexec_fn=set_limits)
        assert contents(tmp_path / "out") == before
        lines = result.stderr.removeprefix("onnxconv: ").splitlines()
        assert all(line.startswith(f"{file}: ") for line in lines), lines
        return "\n".join(line.removeprefix(f"{file}: ") for line in lines)

    return convert


def with_weights(*weights):
    names = ", ".join(weight.name for weight in weights)
    model = parse(f"g (float[2] x) => (float[2] y) {{ y = Sum(x, {names}) }}")
    model.graph.initializer.extend(weights)
    return model


def weight(name="w", dims=(2,), **fields):
    return TensorProto(name=name, data_type=TensorProto.FLOAT, dims=dims, **fields)


def external(location, name="w", **more):
    entries = [{"key": k, "value": str(v)} for k, v in ({"location": location} | more).items()]
    return weight(name, data_location=TensorProto.EXTERNAL, external_data=entries)


def with_functions(*bodies):
    """A model that calls f0. The bodies are those of f0, f1 and so on, from x to y."""
    header = '<domain: "my", opset_import: ["" : 17, "my" : 1]>'
    functions = "".join(f"{header} f{i} (x) => (y) {{ {body} }}\n" for i, body in enumerate(bodies))
    return parse("g (float[2] x) => (float[2] y) { y = my.f0(x) }\n" + functions)


WHOLE = with_weights(weight(raw_data=bytes(8))).SerializeToString()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (WHOLE[: len(WHOLE) // 2], "is truncated"),
        (WHOLE[:2], "is truncated"),
        (LFS_POINTER, "Git LFS pointer, not the model: run `git lfs pull`"),
        (b"\n<!DOCTYPE html><html></html>", "a web page, not the model: download the raw file"),
        (pickle.dumps({"weight": 1}, protocol=2), "PyTorch checkpoint"),
    ],
)
def test_a_file_that_is_no_model(refuse, content, message):
    assert message in refuse(content)


def test_a_model_that_ends_before_its_opsets(refuse):
    model = parse("g (float[2, 2, 2] x) => (float[2, 2, 2] y) { y = Softmax(x) }")
    del model.opset_import[:]
    assert "truncated" in refuse(model)


def test_a_zipped_checkpoint(refuse, tmp_path):
    with zipfile.ZipFile(tmp_path / "model/bad.onnx", "w") as archive:
        archive.writestr("archive/data.pkl", b"")
    assert "PyTorch checkpoint: export it with torch.onnx.export" in refuse()


def test_a_cycle(refuse):
    graph = "g (float[2] x) => (float[2] y) { a = Add(x, y) y = Relu(a) }"
    assert "has a cycle: the value" in refuse(parse(graph))


def test_an_output_without_a_name(refuse):
    model = parse("g (float[2] x) => (float[2] y) { y = Relu(x) }")
    model.graph.output[0].name = ""
    assert "an output without a name" in refuse(model)


def test_undefined_values_are_reported_together_and_once(refuse):
    graph = "g (float[2] x) => (float[2] y) { a = Relu(p) b = Tanh(q) y = Add(a, b) }"
    first, second = refuse(parse(graph)).splitlines()
    assert 'computes "a" (Relu, opset 17): the value "p" is used but never defined' in first
    assert 'computes "b" (Tanh, opset 17): the value "q" is used but never defined' in second


@pytest.mark.parametrize(
    "bodies",
    [
        ["y = my.f0(x)"],
        ["y = my.f1(x)", "y = my.f0(x)"],
        ["a = my.f0(x) b = my.f0(x) y = Add(a, b)"],
    ],
)
def test_recursive_functions(refuse, bodies):
    assert "recursive" in refuse(with_functions(*bodies))


def test_functions_that_expand_without_bound(refuse):
    bodies = [f"a = my.f{i + 1}(x) y = my.f{i + 1}(a)" for i in range(40)]
    assert "more than 1000000 nodes" in refuse(with_functions(*bodies, "y = Relu(x)"))


def test_data_that_disagrees_with_its_dims(refuse):
    lines = refuse(with_weights(weight(raw_data=bytes(7)), weight("v", float_data=[1, 2, 3])))
    assert lines.splitlines() == [
        'tensor "w": it holds 7 bytes, but float[2] takes 8',
        'tensor "v": it holds 12 bytes, but float[2] takes 8',
    ]


@pytest.mark.parametrize(
    ("dims", "message"),
    [
        ([1 << 62, 4], "too large"),
        ([1 << 32, 1 << 32], "too large"),
        ([1 << 40], "holds 0 bytes"),
        ([-2], "negative"),
        ([1] * 11, "10"),
    ],
)
def test_dims_past_the_limits(refuse, dims, message):
    assert message in refuse(with_weights(weight(dims=dims)))


def test_a_sparse_tensor_with_too_many_axes(refuse):
    model = parse("g (float[2] x) => (float[2] y) { y = Sum(x, w) }")
    indices = helper.make_tensor("i", TensorProto.INT64, [2], [0, 1])
    dims = [1] * 10 + [2]
    model.graph.sparse_initializer.add(values=weight(float_data=[1, 2]), indices=indices, dims=dims)
    assert 'sparse tensor "w" has rank 11' in refuse(model)


def test_a_sparse_tensor_that_is_too_large_when_dense(refuse):
    model = parse("g (float[1] x) => (float[] y) { y = Sum(x, w) }")
    indices = helper.make_tensor("i", TensorProto.INT64, [2], [0, 1])
    values = weight(float_data=[1, 2])
    model.graph.sparse_initializer.add(values=values, indices=indices, dims=[1 << 29])
    assert "at most 2 GiB when dense" in refuse(model)


def test_a_file_that_is_too_large(refuse, tmp_path):
    with (tmp_path / "model/bad.onnx").open("wb") as file:
        file.write(WHOLE)
        file.truncate(1 << 31)
    assert "2 GiB: save the model with external data" in refuse()


def test_a_missing_data_file_is_reported_once(refuse):
    message = refuse(with_weights(external("data"), external("data", "v")))
    assert (
        message == 'tensor "w": its external data file "data" is missing: copy it beside the model'
    )


@pytest.mark.parametrize(
    ("content", "fields", "message"),
    [
        (bytes(7), {}, "has only 7: is that file truncated?"),
        (bytes(8), {"offset": 2**64 - 4}, "has only 8"),
        (bytes(8), {"offset": -1}, "which is no size"),
        (LFS_POINTER, {}, "Git LFS pointer"),
    ],
)
def test_bad_external_data(refuse, tmp_path, content, fields, message):
    (tmp_path / "model/data").write_bytes(content)
    assert message in refuse(with_weights(external("data", **fields)))


def test_external_data_outside_the_folder(refuse, tmp_path):
    (tmp_path / "outside").write_bytes(bytes(8))
    (tmp_path / "model/link").symlink_to(tmp_path / "outside")
    for location in "../outside", tmp_path / "outside":
        assert "must lie within the model's folder" in refuse(with_weights(external(location)))
    assert "a link out of the model's folder" in refuse(with_weights(external("link")))


def test_bodies_that_nest_too_deep(refuse):
    model = parse("g (bool c) => (bool y) {}")
    graph = model.graph
    for _ in range(70):
        node = graph.node.add(op_type="If", input=["c"], output=[graph.output[0].name])
        node.attribute.add(name="else_branch").g.output.add(name="c")
        graph = node.attribute.add(name="then_branch").g
        graph.output.add(name="inner")
    assert "nest more than 64 deep" in refuse(model)


def test_text_that_nests_too_deep(refuse):
    assert "more than 200 deep" in refuse(b"g (" + b"seq(" * 100_000, "bad.onnxtxt")


def test_problems_of_different_nodes_come_in_one_run(refuse):
    graph = """g (float[2, 3] x, int64[2] i) => (float[] y, float[] z, float[] u) {
      y = Concat<axis = 5>(x, x)
      z = Add(x, i)
      u = Unheard(x)
    }"""
    message = refuse(parse(graph))
    for part in "unsupported op Unheard", '"y" (Concat, opset 17): ', '"z" (Add, opset 17): ':
        assert part in message


def test_a_huge_constant_is_not_folded(tmp_path):
    model = parse("""g () => (float[] y) <int64[2] shape = {1000000, 1000000}> {
      zeros = ConstantOfShape(shape)
      y = Transpose(zeros)
    }""")
    model.graph.node[0].attribute.append(
        helper.make_attribute("value", helper.make_tensor("", TensorProto.FLOAT, [1], [1]))
    )
    onnx.save(model, tmp_path / "model.onnx")
    onnxconv(tmp_path / "model.onnx", "-o", tmp_path / "out", preexec_fn=set_limits)
    assert (tmp_path / "out/model.safetensors").stat().st_size < 1000


def test_filters_that_are_only_declared_take_no_memory(tmp_path):
    model = parse(
        "g (float[1, 1, 5, 5] x, float[2147483647, 1, 3, 3] w) => (float[] y) { y = Conv(x, w) }"
    )
    onnx.save(model, tmp_path / "model.onnx")
    onnxconv(tmp_path / "model.onnx", "-o", tmp_path / "out", preexec_fn=set_limits)
    assert "[1, 2147483647, 3, 3]" in (tmp_path / "out/model.hpp").read_text()
