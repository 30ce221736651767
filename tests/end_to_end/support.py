"""Runs onnxconv and other programs as a user would."""

import os
import subprocess
from pathlib import Path

import numpy as np
import onnx

ROOT = Path(__file__).resolve().parents[2]


def run(*command, status=0, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert status in (None, result.returncode), result.stdout + result.stderr
    return result


def onnxconv(*arguments, **options):
    return run(os.environ.get("ONNXCONV", ROOT / "build/bin/onnxconv"), *arguments, **options)


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


def parse(graph, opset=17):
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : {opset}]>\n{graph}')


def with_random_weights(file, inputs, seed):
    """A model in ONNX text, whose inputs after the first `inputs` become weights."""
    model = onnx.parser.parse_model(file.read_text())
    random = np.random.default_rng(seed)
    for weight in model.graph.input[inputs:]:
        shape = [dim.dim_value for dim in weight.type.tensor_type.shape.dim]
        values = random.normal(0, 0.3, shape).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, weight.name))
    del model.graph.input[inputs:]
    return model


def cmake_build(project, build, **settings):
    run("cmake", "-GNinja", project, "-B", build, *(f"-D{k}={v}" for k, v in settings.items()))
    run("cmake", "--build", build, "--parallel", str(os.cpu_count()))
    return build


def vulkan_headers(folder):
    """For another compiler or system, which must not see the environment's other headers."""
    folder.mkdir()
    for name in "vulkan", "vk_video":
        (folder / name).symlink_to(Path(os.environ["CONDA_PREFIX"], "include", name))
    return folder
