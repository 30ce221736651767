"""Exports one model, with PyTorch's own results as the expected outputs."""

import argparse
from pathlib import Path

import torch
import transformers

from tests.models.layout import Tensors, write_data_sets
from tests.models.pytorch import mask_decoder, sequences, vision
from tests.models.pytorch.recipe import Adapter, Inputs, Recipe

RECIPES = {
    "resnet18": vision.resnet18,
    "resnet50": vision.resnet50,
    "mobilenetv2": vision.mobilenetv2,
    "swin-t": vision.swin_t,
    "vit-b16": vision.vit_b16,
    "detr": vision.detr,
    "unet": vision.unet,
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


def export_dynamo(recipe: Recipe, path: Path) -> None:
    shapes = tuple(recipe.axes.values())
    torch.onnx.export(
        recipe.network,
        recipe.other_inputs,  # a dim that is 1 in the example would be fixed at 1
        path,
        input_names=list(recipe.axes),
        output_names=recipe.outputs,
        dynamic_shapes=(shapes,) if isinstance(recipe.network, Adapter) else shapes,
        dynamo=True,
        verbose=False,
    )


@torch.no_grad()
def run(recipe: Recipe, inputs: Inputs) -> tuple[Tensors, Tensors]:
    def named(names, tensors) -> Tensors:
        return {name: tensor.numpy() for name, tensor in zip(names, tensors, strict=True)}

    outputs = recipe.network(*inputs)
    if isinstance(outputs, torch.Tensor):
        outputs = (outputs,)
    return named(recipe.axes, inputs), named(recipe.outputs, outputs)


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
    export = export_dynamo if arguments.dynamo else export_torchscript
    export(recipe, arguments.folder / "model.onnx")


if __name__ == "__main__":
    main()
