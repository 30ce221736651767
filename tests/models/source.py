"""Whether the source of a real model stays within what a reader can take in."""

import re
import subprocess
import tempfile
from pathlib import Path

from tests.models.layout import MODELS, ONNXCONV

MOST_COLUMNS = 120
MOST_PARAMETERS = 8
MOST_LINES = {"minilm": 120, "resnet50": 150, "swin-t": 450, "smollm2": 250}


def parameter_counts(source: str) -> list[int]:
    """Of each function that is defined, but for `forward`."""
    heads = re.findall(r"^(?!.*::forward)\S[^\n(]* \w+\(([^{;]*)\) \{$", source, re.M)
    return [re.sub(r"<[^<>]*>", "", head).count(",") + 1 for head in heads]


def judge(name: str) -> tuple[bool, str]:
    with tempfile.TemporaryDirectory() as folder:
        command = [ONNXCONV, MODELS / name / "model.onnx", "--name", "net", "-o", folder]
        subprocess.run(command, capture_output=True, check=True)
        lines = Path(folder, "net.cpp").read_text().splitlines()
        parameters = max(
            max(parameter_counts(file.read_text()), default=0)
            for file in Path(folder).glob("net*pp")
        )
    columns = max(map(len, lines))
    fits = len(lines) <= MOST_LINES.get(name, len(lines)) and columns <= MOST_COLUMNS
    detail = f"{len(lines)} lines, {columns} columns, {parameters} parameters"
    return fits and parameters <= MOST_PARAMETERS, detail
