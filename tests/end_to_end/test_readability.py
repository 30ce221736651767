"""The generated source is named and cut as the model is."""

import re

import numpy as np
import onnx

from tests.end_to_end.support import parse


def layered_model(layers):
    """A stack of blocks, with the names that PyTorch's TorchScript exporter gives."""
    model = parse("g (float[batch, 8] x) => (float[batch, 8] y) { }")
    value = "x"

    def add(module, op, *inputs):
        name = f"/encoder/{module}/{op}"
        model.graph.node.append(onnx.helper.make_node(op, inputs, [f"{name}_output_0"], name))
        return f"{name}_output_0"

    def project(module, operand):
        name = f"onnx::MatMul_{len(model.graph.node)}"
        weight = np.random.default_rng(len(model.graph.node)).normal(size=(8, 8)).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weight, name))
        return add(module, "MatMul", operand, name)

    for layer in range(layers):
        block = f"layer.{layer}"
        shares = add(f"{block}/mixer", "Softmax", project(f"{block}/mixer/gate", value))
        mixed = add(f"{block}/mixer", "Mul", shares, project(f"{block}/up", value))
        value = project(f"{block}/down", mixed)
    model.graph.node.append(onnx.helper.make_node("Identity", [value], ["y"]))
    return model


def test_blocks_become_functions_and_weights_take_their_names(convert):
    folder = convert(layered_model(8))
    source = (folder / "net.cpp").read_text()
    assert re.findall(r"^View<float> (\w+)\(", source, re.M) == ["layer"]
    assert re.search(r"auto gate = linear\(ctx, x, w\.gate\.weight.*// \[batch, 8\]", source)
    assert "onnx_" not in source
    weights = (folder / "net_weights.hpp").read_text()
    assert "Layer layers[8];" in weights
    assert "ONNXCONV_WEIGHT(layers[3].gate.weight)" in weights


def test_a_long_chain_that_never_repeats_is_cut_into_parts(convert):
    ops = np.random.default_rng(0).choice(["Softmax", "LogSoftmax", "Hardmax"], 2000)
    steps = "\n".join(f"v{i + 1} = {op}<axis = {i % 7 % 2}>(v{i})" for i, op in enumerate(ops))
    source = convert(f"g (float[n, 4] v0) => (float[n, 4] v2000) {{ {steps} }}") / "net.cpp"
    functions = re.split(r"^\}$", source.read_text(), flags=re.M)
    assert len(functions) > 20
    assert max(text.count("(ctx") for text in functions) <= 120


def test_the_blocks_of_two_branches_share_a_function(convert):
    model = layered_model(8)
    body = onnx.helper.make_graph(model.graph.node, "body", [], model.graph.output)
    choice = onnx.helper.make_node("If", ["c"], ["y"], then_branch=body, else_branch=body)
    model.graph.ClearField("node")
    model.graph.node.append(choice)
    model.graph.input.append(onnx.helper.make_tensor_value_info("c", onnx.TensorProto.BOOL, []))
    source = (convert(model) / "net.cpp").read_text()
    assert source.count("softmax(") == 1
    assert source.count("    for (") == 2


def test_no_line_breaks_inside_a_formula(convert):
    for length in range(1, 48, 3):
        name = "n" * length
        graph = f"""g (float[batch, sequence, 8] {name}) => (float[] y{name}) <float[8, 8] w = {{
          {", ".join(["0.5"] * 64)}}}> {{
          product = MatMul({name}, w)
          y{name} = HardSigmoid<alpha = 0.1666667>(product)
        }}"""
        source = (convert(graph) / "net.cpp").read_text()
        assert "[](auto x) { return hard_sigmoid(x, 0.1666667F, 0.5F); }" in source
        assert max(map(len, source.splitlines())) <= 120


def test_wide_statements_are_wrapped(convert):
    names = [f"a_rather_long_name_for_input_number_{i}" for i in range(12)]
    inputs = ", ".join(f"float[n] {name}" for name in names)
    folder = convert(f"g ({inputs}) => (float[] y) {{ y = Concat<axis = 0>({', '.join(names)}) }}")
    for file in ("net.cpp", "net.hpp"):
        assert max(map(len, (folder / file).read_text().splitlines())) <= 120


def test_the_header_documents_and_names_each_input_and_output(convert):
    model = parse("""g (float[batch, 3] x, float[batch, 3] class) => (float[] Sum, float[] new) {
      Sum = Add(x, class)
      new = Concat<axis = 0>(x, x)
    }""")
    header = (convert(model) / "net.hpp").read_text()
    assert "@param x float[batch, 3]\n" in header
    assert '@param input_class float[batch, 3], "class" in the model\n' in header
    assert '/// float[2 * batch, 3], "new" in the model\n    Tensor<float> output_new;' in header
    assert "Tensor<float> sum;" in header


def test_shape_arithmetic_is_integer_arithmetic(convert):
    graph = """g (float[batch, seq, 6] x) => (float[] y) <int64[1] zero = {0}, int64[1] one = {1},
                                                        int64[1] rest = {-1}> {
      shape = Shape(x)
      b = Gather(shape, zero)
      s = Gather(shape, one)
      rows = Mul(b, s)
      target = Concat<axis = 0>(rows, rest)
      y = Reshape(x, target)
    }"""
    source = (convert(graph) / "net.cpp").read_text()
    assert "{batch * seq, " in source
    assert "gather" not in source
    assert "concat" not in source


def test_a_huge_name_is_wrapped_and_placeholders_name_no_dim(convert):
    name = "n" * 300
    folder = convert(f"g (float[unk__7, 2] {name}) => (float[] y) {{ y = Softmax({name}) }}")
    text = (folder / "net.hpp").read_text() + (folder / "net.cpp").read_text()
    assert max(map(len, text.splitlines())) <= 120
    assert "unk_" not in text
