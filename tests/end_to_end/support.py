"""Runs onnxconv and other programs as a user would."""

import os
import subprocess
from pathlib import Path

import onnx

ROOT = Path(__file__).resolve().parents[2]


def run(*command, status=0, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert status in (None, result.returncode), result.stdout + result.stderr
    return result


def onnxconv(*arguments, **options):
    return run(os.environ.get("ONNXCONV", ROOT / "build/bin/onnxconv"), *arguments, **options)


def parse(graph, opset=17):
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : {opset}]>\n{graph}')
