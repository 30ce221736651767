"""The real models by name, and how each gets into models/."""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tests import environments
from tests.environments import Command
from tests.models import fused_llama, published, quantized, reference, voices
from tests.models.layout import MODELS, ROOT, read_samples

BOTH_EXPORTERS = [
    "resnet18",
    "resnet50",
    "mobilenetv2",
    "swin-t",
    "vit-b16",
    "detr",
    "unet",
    "mask-decoder",
    "minilm",
    "distilgpt2",
    "llama",
    "whisper-encoder",
]
# These have no second export through torch.export.
TORCHSCRIPT_ALONE = ["lstm-tagger", "gru-tagger", "r3d18", "upscaler", "wavenet", "yolo"]

DETECTORS = ["faster-rcnn", "ssdlite"]
# Small mixtures of experts, as ONNX Runtime's model builder writes them.
EXPERTS = ["gpt-oss", "qwen3.5-moe", "qwen3.5-moe-q4"]

# Silero's files by suffix, with the rows and the sample rate of each data set.
SILERO = {
    "": [(1, 16000), (3, 8000)],
    "-op18-ifless": [(1, 16000), (3, 8000)],
    "-16k-op15": [(1, 16000), (3, 16000)],
    "-half": [(1, 16000), (3, 16000)],
    "-16k-sequence": [(128, 16000), (37, 16000)],
    "-openvino-16k": [(1, 16000)],
}


@dataclass(frozen=True)
class Model:
    network: str  # the same for all the exports of one network
    make: Callable[[Path], None]  # writes the model and its data sets into an empty folder


def export_pytorch(
    arguments: list[str], folder: Path, module: str = "tests.models.pytorch"
) -> None:
    command = [*environments.EXPORT, "-W", "ignore", "-m", module, *arguments, folder]
    subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=True)


def export_detector(name: str, folder: Path) -> None:
    """Which boxes survive can turn on a last bit, so ONNX Runtime gives the expected ones."""
    export_pytorch([name], folder, module="tests.models.pytorch.torchvision_detectors")
    published.record(folder, read_samples(folder))


def run_in_venv(name: str, arguments: Command, extends: Command = ()) -> None:
    environments.run_module(
        Path(__file__).with_name(f"{name}-requirements.txt"), arguments, extends
    )


def export_t5(part: str, folder: Path) -> None:
    run_in_venv("optimum", ["tests.models.optimum_t5", part, folder], environments.EXPORT)


def run_model_builder(name: str, folder: Path) -> None:
    run_in_venv("builder", ["tests.models.pytorch.experts", name, folder], environments.EXPORT)


def export_keras(folder: Path) -> None:
    run_in_venv("keras", ["tests.models.keras_export", folder])


def quantize(name: str, folder: Path) -> None:
    ensure((quantized.VARIANTS | quantized.DECODERS)[name][0])
    run_in_venv("quantized", ["tests.models.quantized", name, folder], environments.MAIN)


def ensure_collection(name: str, module: str, extends: Command = ()) -> Path:
    """A folder that one module fills, in the environment of the same name."""
    folder = MODELS / name
    if not folder.exists():
        draft = fresh_draft(folder)
        run_in_venv(name, [module, draft], extends)
        draft.rename(folder)
    return folder


def ensure_tabular() -> list[Path]:
    """The folders of the scikit-learn, XGBoost and LightGBM exports, which are made together."""
    return sorted(ensure_collection("tabular", "tests.models.tabular.export").iterdir())


def ensure_samples() -> Path:
    return ensure_collection("samples", "tests.models.samples", environments.EXPORT)


def fresh_draft(folder: Path) -> Path:
    draft = folder.with_name(f".{folder.name}")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    return draft


def list_models() -> dict[str, Model]:
    models = {}
    for name in BOTH_EXPORTERS + TORCHSCRIPT_ALONE:
        models[name] = Model(name, partial(export_pytorch, [name]))
    for name in BOTH_EXPORTERS:
        models[f"{name}-dynamo"] = Model(name, partial(export_pytorch, ["--dynamo", name]))
    for part in published.OCR_SIZES:
        models[f"ppocr-{part}"] = Model(f"ppocr-{part}", partial(published.ppocr, part))
    models["minilm-xenova"] = Model("minilm", published.xenova_minilm)
    models["mobilenetv3-keras"] = Model("mobilenetv3", export_keras)
    for name in DETECTORS:
        models[name] = Model(name, partial(export_detector, name))
    models["t5-encoder"] = Model("t5-encoder", partial(export_t5, "encoder"))
    for suffix, sizes in SILERO.items():
        name = f"silero-vad{suffix}"
        file = f"{name.replace('-', '_')}.onnx"
        models[name] = Model("silero-vad", partial(published.silero, file, sizes))
    return dict(sorted(models.items()))


def list_generators() -> dict[str, Model]:
    """The models that write text or speak."""
    makers: dict[str, Callable[[Path], None]] = {}
    for name in "distilgpt2-merged", "smollm2", "whisper-decoder":
        makers[name] = partial(export_pytorch, [name], module="tests.models.pytorch.decoders")
    for suffix, accuracy_level in ("fused", None), ("q4", 0), ("q4-int8", 4):
        makers[f"smollm2-{suffix}"] = partial(fused_llama.make, accuracy_level)
    makers |= {name: partial(quantize, name) for name in quantized.DECODERS}
    makers |= {name: partial(run_model_builder, name) for name in EXPERTS}
    makers |= {"t5-decoder": partial(export_t5, "decoder")}
    makers |= {"piper": voices.piper, "kokoro": voices.kokoro}
    return {name: Model(name, make) for name, make in sorted(makers.items())}


GENERATORS = list_generators()
QUANTIZED = {name: Model(name, partial(quantize, name)) for name in quantized.VARIANTS}
FLOAT_MODELS = list_models()
# What rounding costs shows only on trained weights.
TRAINED = {name: Model(name, partial(export_pytorch, [name])) for name in ["mobilenetv2-trained"]}
CATALOG = FLOAT_MODELS | GENERATORS | QUANTIZED | TRAINED
# Those that round the values between their layers.
ROUNDING = {*QUANTIZED, *quantized.DECODERS, "smollm2-q4-int8"}


class ExportError(Exception):
    """A model could not be fetched or exported, or does not compute what its source does."""


def ensure(name: str) -> Path:
    """The folder of a model, which is made if it is missing. It appears whole or not at all."""
    folder = MODELS / name
    if folder.exists():
        return folder
    print(f"making {name}", file=sys.stderr)
    draft = fresh_draft(folder)
    try:
        CATALOG[name].make(draft)
    except subprocess.CalledProcessError as error:
        raise ExportError(f"making {name} failed with status {error.returncode}") from error
    # These hold the results of the newest ONNX Runtime, and ours cannot load them.
    difference = 0 if name in EXPERTS else reference.export_error(draft)
    if difference > reference.MAX_ERROR:
        raise ExportError(f"under ONNX Runtime, {name} is {difference:.1e} off its source")
    return draft.rename(folder)


def add_names_argument(parser: argparse.ArgumentParser, names: list[str]) -> None:
    """Lets the command line choose among `names`. Choosing none chooses all."""

    def known(name: str) -> str:
        if name not in names:
            raise argparse.ArgumentTypeError(f"no model is called {name}; see --help")
        return name

    parser.add_argument(
        "names", nargs="*", type=known, default=names, metavar="NAME", help=", ".join(names)
    )
