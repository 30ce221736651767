"""Joins a decoder that takes a cache and one that starts it, as Optimum's merged files do."""

import hashlib

import onnx
from onnx import helper

FLAG = "use_cache_branch"


def to_branch(
    model: onnx.ModelProto, name: str, weights: dict[bytes, onnx.TensorProto]
) -> onnx.GraphProto:
    """The model's nodes as a body. Its weights join `weights`, unless an equal one is there."""
    renamed = {}
    for weight in model.graph.initializer:
        digest = hashlib.sha256(repr(weight.dims).encode() + weight.raw_data).digest()
        given = weight.name
        if digest not in weights and any(given == other.name for other in weights.values()):
            weight.name = f"{given}_{name}"
        renamed[given] = weights.setdefault(digest, weight).name
    for node in model.graph.node:
        node.input[:] = [renamed.get(value, value) for value in node.input]
    return helper.make_graph(model.graph.node, name, [], without_shapes(model))


def without_shapes(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    float32 = onnx.TensorProto.FLOAT
    return [helper.make_tensor_value_info(each.name, float32, None) for each in model.graph.output]


def merge(
    with_past: onnx.ModelProto, no_past: onnx.ModelProto, inputs: list[str]
) -> onnx.ModelProto:
    """One model with these inputs, whose flag chooses between the two. They share their weights."""
    weights: dict[bytes, onnx.TensorProto] = {}
    outputs = without_shapes(no_past)
    choice = helper.make_node(
        "If",
        [FLAG],
        [each.name for each in outputs],
        then_branch=to_branch(with_past, "with_past", weights),
        else_branch=to_branch(no_past, "no_past", weights),
    )
    declared = {each.name: each for model in (with_past, no_past) for each in model.graph.input}
    declared[FLAG] = helper.make_tensor_value_info(FLAG, onnx.TensorProto.BOOL, [1])
    ports = [declared[name] for name in inputs]
    graph = helper.make_graph([choice], "merged", ports, outputs, list(weights.values()))
    return helper.make_model(
        graph, opset_imports=no_past.opset_import, ir_version=no_past.ir_version
    )
