"""What narrow weights cost a language model, on text that no quantiser has seen."""

import math
import shutil
from pathlib import Path

import numpy as np

from tests.benchmarks import compiled, machine, quantizers, table
from tests.models import catalog

MODEL = "smollm2"
TITLES = ["form", "MB", "perplexity", "over float32"]
# So wide that every layer takes 4 bits.
ANY_ERROR = 1
THEIR_FORMS = {
    "with zero points": (False, ("MatMul", "Gather")),
    "symmetric": (True, ("MatMul", "Gather")),
    "with zero points, and float embeddings": (False, ("MatMul",)),
}


def perplexity(function: compiled.Function, samples: Path) -> float:
    losses = []
    for inputs in compiled.read_samples(samples):
        logits = function(inputs)[0, :-1].astype(float)
        logits -= logits.max(-1, keepdims=True)
        chosen = np.take_along_axis(logits, inputs["input_ids"][0, 1:, None], -1)[:, 0]
        losses.append(np.log(np.exp(logits).sum(-1)) - chosen)
    return math.exp(np.concatenate(losses).mean())


def report() -> None:
    model = catalog.ensure(MODEL) / "model.onnx"
    samples = catalog.ensure_samples() / "passages"
    work = machine.BUILD / "quantized" / MODEL
    work.mkdir(parents=True, exist_ok=True)
    plain = perplexity(compiled.theirs(model), samples / "unseen")

    def show(title: str, file: Path, found: float) -> None:
        cells = [title, table.number(file.stat().st_size / 1e6), f"{found:.2f}"]
        print(table.line([*cells, f"{found / plain - 1:+.2%}"]), flush=True)

    def show_ours(title: str, file: Path, *options: str) -> None:
        function = compiled.ours(file, work, "--name", "net", *options)
        show(title, work / "net.safetensors", perplexity(function, samples / "unseen"))

    print(table.header(TITLES))
    show("float32, under ONNX Runtime", model, plain)
    for name in "float16", "bfloat16", "int8", "int4":
        show_ours(f"`--weight-type {name}`", model, "--weight-type", name)
    file = work / "model.onnx"
    made = quantizers.ours(model, samples / "calibration", ANY_ERROR, file, "--prefer", "size")
    show_ours(f"`quantize --prefer size`, in {made['seconds']:.0f} s", file)
    show(
        "that file, under ONNX Runtime", file, perplexity(compiled.theirs(file), samples / "unseen")
    )
    for title, (symmetric, ops) in THEIR_FORMS.items():
        quantizers.their_four_bits(model, file, symmetric, ops)
        found = perplexity(compiled.theirs(file), samples / "unseen")
        show(f"ONNX Runtime's 4 bits, {title}", file, found)
    shutil.rmtree(work)
