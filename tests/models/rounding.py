"""How closely a model that rounds must match ONNX Runtime. docs/development.md says why."""

import copy
import subprocess
import tempfile
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from tests.models import reference
from tests.models.layout import ONNXCONV, Tensors, read_samples, read_tensors, write_tensors

NUDGES = 4
MOST_SPREADS = 2
MOST_FLIPS = 1e-4  # the share of a tensor's codes that may be one step off
FAULT_STRIDE = 1009
MOST_GROWTH = 1.1

Runner = Callable[[Tensors], Tensors]


def referee(model: onnx.ModelProto, literal: bool = False) -> Runner:
    """With `literal` it runs each node as written, since its fused Softmax only approximates."""
    options = onnxruntime.SessionOptions()
    if literal:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Without this, its 8-bit products saturate on processors that lack VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda inputs: reference.run(session, inputs)


def run_generated(model: Path, inputs: Tensors) -> Tensors:
    with tempfile.TemporaryDirectory() as name:
        write_tensors(Path(name), "input", inputs)
        command = [ONNXCONV, "run", model, "--inputs", name, "--outputs", name]
        subprocess.run(command, capture_output=True, check=True)
        return read_tensors(Path(name), "output")


def constants(model: onnx.ModelProto) -> list[TensorProto]:
    attributes = (each for node in model.graph.node for each in node.attribute)
    return [*model.graph.initializer, *(each.t for each in attributes if each.HasField("t"))]


def assign(tensor: TensorProto, array: np.ndarray) -> None:
    tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))


def nudged(model: onnx.ModelProto, seed: int) -> onnx.ModelProto:
    """A copy in which each float weight and scale has become one of the two floats beside it."""
    model = copy.deepcopy(model)
    random = np.random.default_rng(seed)
    for tensor in model.graph.initializer:
        array = numpy_helper.to_array(tensor)
        if array.dtype.kind == "f" and (array.size > 1 or tensor.name.endswith("_scale")):
            away = random.choice(np.array([-np.inf, np.inf], array.dtype), array.shape)
            assign(tensor, np.nextafter(array, away))
    return model


def distance(found: Tensors, expected: Tensors) -> float:
    """The root mean square of the errors over that of the values, in the worst output."""
    if any(found[name].shape != values.shape for name, values in expected.items()):
        return float("inf")
    norm = np.linalg.norm
    return float(np.max([norm(found[name] - x) / norm(x) for name, x in expected.items()]))


def judge_whole(folder: Path) -> tuple[bool, str]:
    """The outputs may be twice as far off as the least change of the weights moves them."""
    model = onnx.load(folder / "model.onnx")
    samples = read_samples(folder)
    expected = list(map(referee(model), samples))

    def worst(run: Runner) -> float:
        return float(np.max(list(map(distance, map(run, samples), expected))))

    spread = max(worst(referee(nudged(model, seed))) for seed in range(NUDGES))
    error = worst(lambda inputs: run_generated(folder / "model.onnx", inputs))
    passed = error <= max(MOST_SPREADS * spread, reference.MAX_ERROR)
    return passed, f"distance {error:.1e}, and ONNX Runtime's own {spread:.1e}"


def widen_halves(model: onnx.ModelProto) -> None:
    """Makes the model calculate in float32, on the same weights."""
    for tensor in constants(model):
        if tensor.data_type == TensorProto.FLOAT16:
            assign(tensor, numpy_helper.to_array(tensor).astype(np.float32))
    for node in model.graph.node:
        if node.op_type == "Cast" and node.attribute[0].i == TensorProto.FLOAT16:
            node.attribute[0].i = TensorProto.FLOAT
    del model.graph.value_info[:]


def halved_values(model: onnx.ModelProto) -> list[str]:
    """The inputs, and the results of ops left in float32, that the model casts to float16."""
    wide = {
        each.name
        for each in model.graph.input
        if each.type.tensor_type.elem_type == TensorProto.FLOAT
    }
    wide |= {node.output[0] for node in model.graph.node if node.op_type == "Resize"}
    casts = [node for node in model.graph.node if node.op_type == "Cast"]
    halved = [node.input[0] for node in casts if node.attribute[0].i == TensorProto.FLOAT16]
    return [name for name in halved if name in wide]


def rounded_values(model: onnx.ModelProto) -> list[str]:
    """The codes that nodes give, and the floats that nodes are about to round."""
    names = halved_values(model)
    for node in model.graph.node:
        level = [each.i for each in node.attribute if each.name == "accuracy_level"]
        if node.op_type == "DynamicQuantizeLinear" or level == [4]:
            names.append(node.input[0])
        elif node.op_type.startswith(("QuantizeLinear", "QLinear", "QGemm")):
            names.append(node.output[0])
    return list(dict.fromkeys(names))


def cut_into_steps(model: onnx.ModelProto, samples: list[Tensors]) -> list[Tensors]:
    """Makes each rounded value an output, whose readers get ONNX Runtime's as an input instead."""
    graph = model.graph
    given = {name: f"{name}/given" for name in rounded_values(model)}
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in given)
    values = list(map(referee(model), samples))
    for found, name in product(values, halved_values(model)):  # the reference will not round these
        found[name] = found[name].astype(np.float16).astype(np.float32)
    for name, new_name in given.items():
        element = helper.np_dtype_to_tensor_dtype(values[0][name].dtype)
        sizes = zip(*(each[name].shape for each in values), strict=True)
        dims = [
            size[0] if len(set(size)) == 1 else "x".join(map(str, ("n", *size))) for size in sizes
        ]
        graph.input.append(helper.make_tensor_value_info(new_name, element, dims))
    for node in graph.node:
        node.input[:] = [given.get(name, name) for name in node.input]
    del graph.value_info[:]
    return [
        sample | {new_name: found[name] for name, new_name in given.items()}
        for sample, found in zip(samples, values, strict=True)
    ]


def step_errors(found: list[Tensors], expected: list[Tensors]) -> tuple[float, float]:
    """The worst relative error of floats, and the worst share of codes that are one step off."""
    error = flips = 0.0
    for name in expected[0]:
        ours, theirs = (
            np.concatenate([each[name].ravel() for each in side]) for side in (found, expected)
        )
        if theirs.dtype.kind == "f":
            error = max(error, reference.relative_error(ours, theirs))
        else:
            steps = np.abs(ours.astype(np.int16) - theirs)
            flips = max(flips, float(steps.mean()) if steps.max() <= 1 else float("inf"))
    return error, flips


def within_bounds(error: float, flips: float) -> bool:
    return error <= reference.MAX_ERROR and flips <= MOST_FLIPS


def with_fault(model: onnx.ModelProto) -> onnx.ModelProto:
    """A copy in which a few weights of one layer are off: codes by one step, and floats by 10%."""
    model = copy.deepcopy(model)
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    layers = [
        weights[name]
        for node in model.graph.node
        for name in node.input
        if name in weights and np.prod(weights[name].dims) > 10_000 and node.op_type != "Gather"
    ]
    tensor = layers[len(layers) // 2]
    array = numpy_helper.to_array(tensor).copy()
    chosen = array.reshape(-1)[::FAULT_STRIDE]
    chosen[:] = chosen * 1.1 if array.dtype.kind == "f" else chosen ^ 1
    assign(tensor, array)
    return model


def judge_steps(folder: Path) -> tuple[bool, str]:
    """From one rounding to the next, where no error builds up, the bounds are tight."""
    model = onnx.load(folder / "model.onnx")
    samples = cut_into_steps(model, read_samples(folder))
    with tempfile.TemporaryDirectory() as name:
        file = Path(name) / "steps.onnx"
        onnx.save(model, file)
        found = [run_generated(file, sample) for sample in samples]
    widen_halves(model)
    error, flips = step_errors(found, list(map(referee(model, literal=True), samples)))
    detail = f"error {error:.1e}, flips {flips:.1e}"
    if within_bounds(
        *step_errors(found, list(map(referee(with_fault(model), literal=True), samples)))
    ):
        return False, f"{detail}, but a planted fault passes too"
    return within_bounds(error, flips), detail


def judge_size(folder: Path) -> tuple[bool, str]:
    with tempfile.TemporaryDirectory() as name:
        command = [ONNXCONV, folder / "model.onnx", "-o", name]
        subprocess.run(command, capture_output=True, check=True)
        size = (Path(name) / "model.safetensors").stat().st_size
    growth = size / (folder / "model.onnx").stat().st_size
    return growth <= MOST_GROWTH, f"{growth:.3f} times the ONNX file"


JUDGES = {"whole": judge_whole, "by steps": judge_steps, "weights": judge_size}
