"""Exports a decoder with a cache of keys and values, under the names that Optimum gives them."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import onnx
import torch
import transformers
from torch import nn

from tests.models.layout import write_data_sets
from tests.models.merging import FLAG, merge
from tests.models.pytorch.__main__ import export_torchscript, run
from tests.models.pytorch.recipe import Inputs, Recipe
from tests.models.pytorch.sequences import ANY_TEXT, tokens

ANY_PAST = {0: "batch", 2: "past"}
# The batch, the new tokens and the tokens in the cache, for each data set.
SIZES = [(1, 1, 64), (2, 5, 3), (1, 7, 0)]

Sample = Callable[[int, int, int], Inputs]


def to_cache(tensors: Inputs, first: int = 0, step: int = 2) -> transformers.DynamicCache:
    cache = transformers.DynamicCache()
    for layer, index in enumerate(range(first, len(tensors), step)):
        cache.update(tensors[index], tensors[index + 1], layer)
        cache.layers[layer].keys, cache.layers[layer].values = tensors[index : index + 2]
    return cache


def from_cache(cache: transformers.DynamicCache) -> list[Inputs]:
    return [(layer.keys, layer.values) for layer in cache.layers]


class LanguageModel(nn.Module):
    """Takes the tokens, their mask, their positions, the cache and, if it is merged, the flag."""

    def __init__(self, repository: str, merged: bool):
        super().__init__()
        load = transformers.AutoModelForCausalLM.from_pretrained
        self.model = load(repository, dtype=torch.float32)
        self.merged = merged

    def forward(self, *inputs: torch.Tensor) -> Inputs:
        past = inputs[3:]
        if self.merged:
            past = past[:-1] if past[-1] else ()
        result = self.model(
            input_ids=inputs[0],
            attention_mask=inputs[1],
            position_ids=inputs[2],
            past_key_values=to_cache(past),
        )
        return result.logits, *sum(from_cache(result.past_key_values), ())


class WhisperDecoder(nn.Module):
    """Takes the tokens, the encoder's result, the cache and the flag."""

    def __init__(self) -> None:
        super().__init__()
        load = transformers.WhisperForConditionalGeneration.from_pretrained
        self.decoder = load("openai/whisper-tiny").model.decoder

    def forward(self, *inputs: torch.Tensor) -> Inputs:
        past = inputs[2:-1] if inputs[-1] else ()
        cache = transformers.EncoderDecoderCache(to_cache(past, 0, 4), to_cache(past, 2, 4))
        states = self.decoder(inputs[0], encoder_hidden_states=inputs[1], past_key_values=cache)[0]
        outputs = [nn.functional.linear(states, self.decoder.embed_tokens.weight)]
        halves = from_cache(cache.self_attention_cache), from_cache(cache.cross_attention_cache)
        for own, heard in zip(*halves, strict=True):
            # The caller has the keys and values of the sound already, so it gets empty ones.
            outputs += [*own, *([torch.zeros(0, 6, 1, 64)] * 2 if past else heard)]
        return tuple(outputs)


def cache_names(layers: int, kinds: list[str]) -> list[str]:
    parts = [f"{kind}{part}" for kind in kinds for part in ("key", "value")]
    return [f"{layer}.{part}" for layer in range(layers) for part in parts]


def decoder_recipe(
    network: nn.Module, axes: dict[str, dict[int, str]], names: list[str], sample: Sample
) -> Recipe:
    outputs = ["logits", *(f"present.{name}" for name in names)]
    return Recipe(network, axes, outputs, sample(*SIZES[1]), sample(2, 5, 0))


def language_model(repository: str, merged: bool) -> tuple[Recipe, Sample]:
    network = LanguageModel(repository, merged)
    config = network.model.config
    heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
    size = config.hidden_size // config.num_attention_heads
    names = cache_names(config.num_hidden_layers, [""])

    def sample(batch: int, length: int, past: int) -> Inputs:
        mask = torch.ones(batch, past + length, dtype=torch.int64)
        mask[1:, 0] = past == 0
        positions = torch.arange(past, past + length).repeat(batch, 1)
        cache = [torch.randn(batch, heads, past, size) for _ in names]
        flag = [torch.tensor([past > 0])] if merged else []
        return tokens(batch, length), mask, positions, *cache, *flag

    axes = {
        "input_ids": ANY_TEXT,
        "attention_mask": {0: "batch", 1: "past + sequence"},
        "position_ids": ANY_TEXT,
        **{f"past_key_values.{name}": ANY_PAST for name in names},
        **({FLAG: {}} if merged else {}),
    }
    return decoder_recipe(network, axes, names, sample), sample


def whisper_decoder() -> tuple[Recipe, Sample]:
    names = cache_names(4, ["decoder.", "encoder."])
    any_sound = {0: "batch", 2: "frames_in_cache"}

    def sample(batch: int, length: int, past: int) -> Inputs:
        frames = 1500 if batch == 1 else 90
        lengths = [past if "decoder" in name or past == 0 else frames for name in names]
        cache = [torch.randn(batch, 6, count, 64) for count in lengths]
        sound = torch.randn(batch, frames, 384)
        return tokens(batch, length), sound, *cache, torch.tensor([past > 0])

    axes = {
        "input_ids": ANY_TEXT,
        "encoder_hidden_states": {0: "batch", 1: "frames"},
        **{f"past_key_values.{n}": ANY_PAST if "decoder" in n else any_sound for n in names},
        FLAG: {},
    }
    return decoder_recipe(WhisperDecoder(), axes, names, sample), sample


RECIPES: dict[str, Callable[[], tuple[Recipe, Sample]]] = {
    "distilgpt2-merged": lambda: language_model("distilbert/distilgpt2", merged=True),
    "smollm2": lambda: language_model("HuggingFaceTB/SmolLM2-135M-Instruct", merged=False),
    "whisper-decoder": whisper_decoder,
}


def export_merged(recipe: Recipe, path: Path) -> None:
    """Traces the network with a cache and without one, and puts the two graphs under an If."""
    branches = []
    for inputs in recipe.benchmark_inputs, recipe.other_inputs:
        export_torchscript(replace(recipe, benchmark_inputs=inputs), path)
        branches.append(onnx.load(path))
    onnx.save(merge(branches[0], branches[1], list(recipe.axes)), path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=RECIPES)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()

    transformers.logging.disable_progress_bar()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    recipe, sample = RECIPES[arguments.name]()
    recipe.network.eval()
    write_data_sets(arguments.folder, (run(recipe, sample(*size)) for size in SIZES))
    export = export_merged if FLAG in recipe.axes else export_torchscript
    export(recipe, arguments.folder / "model.onnx")


if __name__ == "__main__":
    main()
