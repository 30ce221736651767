"""Exports one model, with PyTorch's own results as the expected outputs."""

import argparse
import copy
from pathlib import Path

import torch
import transformers

from tests.models.layout import Tensors, write_data_sets
from tests.models.pytorch import (
    BROKEN_BY_OPTIMIZER,
    audio,
    detector,
    mask_decoder,
    sequences,
    vision,
)
from tests.models.pytorch.recipe import Inputs, Recipe

RECIPES = {
    "resnet18": vision.resnet18,
    "resnet50": vision.resnet50,
    "mobilenetv2": vision.mobilenetv2,
    "mobilenetv2-trained": vision.mobilenetv2_trained,
    "swin-t": vision.swin_t,
    "vit-b16": vision.vit_b16,
    "detr": vision.detr,
    "unet": vision.unet,
    "upscaler": vision.upscaler,
    "r3d18": vision.r3d18,
    "yolo": detector.yolo,
    "wavenet": audio.wavenet,
    "minilm": sequences.minilm,
    "distilgpt2": sequences.distilgpt2,
    "llama": sequences.llama,
    "whisper-encoder": sequences.whisper_encoder,
    "lstm-tagger": sequences.lstm_tagger,
    "gru-tagger": sequences.gru_tagger,
    "mask-decoder": mask_decoder.mask_decoder,
}


def export_torchscript(recipe: Recipe, path: Path) -> None:
    torch.onnx.export(
        recipe.network,
        recipe.benchmark_inputs,
        path,
        input_names=list(recipe.axes),
        output_names=recipe.outputs,
        dynamic_axes=recipe.axes,
        opset_version=17,
        dynamo=False,
    )


def export_dynamo(recipe: Recipe, path: Path, optimize: bool) -> None:
    torch.onnx.export(
        recipe.network,
        recipe.other_inputs,  # a dim that is 1 in the example would be fixed at 1
        path,
        input_names=list(recipe.axes),
        output_names=recipe.outputs,
        dynamic_shapes=tuple(recipe.axes.values()),
        dynamo=True,
        optimize=optimize,
        verbose=False,
    )


@torch.no_grad()
def run(recipe: Recipe, inputs: Inputs) -> tuple[Tensors, Tensors]:
    """The inputs and outputs. Double precision keeps PyTorch's rounding out of comparisons."""

    def named(names, tensors) -> Tensors:
        return {name: tensor.numpy() for name, tensor in zip(names, tensors, strict=True)}

    network = copy.deepcopy(recipe.network).double()
    outputs = network(*(each.double() if each.is_floating_point() else each for each in inputs))
    if isinstance(outputs, torch.Tensor):
        outputs = (outputs,)
    return named(recipe.axes, inputs), named(recipe.outputs, [each.float() for each in outputs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=RECIPES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dynamo", action="store_true", help="use the torch.export exporter")
    arguments = parser.parse_args()

    transformers.logging.disable_progress_bar()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    recipe = RECIPES[arguments.name]()
    recipe.network.eval()
    samples = [recipe.benchmark_inputs, recipe.other_inputs]
    write_data_sets(arguments.folder, (run(recipe, inputs) for inputs in samples))
    path = arguments.folder / "model.onnx"
    if arguments.dynamo:
        export_dynamo(recipe, path, optimize=arguments.name not in BROKEN_BY_OPTIMIZER)
    else:
        export_torchscript(recipe, path)


if __name__ == "__main__":
    main()
