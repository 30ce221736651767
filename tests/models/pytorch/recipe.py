"""What an export needs to know, and seeded weights for networks that have no trained ones."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import nn

Inputs = tuple[torch.Tensor, ...]


@dataclass
class Recipe:
    """A network with its interface and two sets of inputs."""

    network: nn.Module
    axes: dict[str, dict[int, str]]  # each input's name, and the names of its dynamic axes
    outputs: list[str]
    benchmark_inputs: Inputs
    other_inputs: Inputs  # differ in every dynamic dim, none of which is 1


class Adapter(nn.Module):
    """Gives a Transformers model positional inputs, and the chosen fields as its outputs."""

    def __init__(self, model: nn.Module, inputs: list[str], outputs: list[str], **options):
        super().__init__()
        self.model = model
        self.inputs = inputs
        self.outputs = outputs
        self.options = options

    def forward(self, first, second=None, third=None):  # torch.export fails on *inputs
        inputs = dict(zip(self.inputs, [first, second, third], strict=False))
        result = self.model(**inputs, **self.options)
        return tuple(result[name] for name in self.outputs)


def transformers_recipe(
    model: nn.Module,
    axes: dict[str, dict[int, str]],
    outputs: list[str],
    benchmark_inputs: Inputs,
    other_inputs: Inputs,
    **options,
) -> Recipe:
    """The recipe of a model whose keyword arguments and result fields name its interface."""
    network = Adapter(model, list(axes), outputs, **options)
    return Recipe(network, axes, outputs, benchmark_inputs, other_inputs)


@torch.no_grad()
def perturb(network: nn.Module, sample: Callable[[], Inputs] | None = None) -> nn.Module:
    """Moves biases and gains off 0 and 1, where they would hide a fusion that drops them.

    With `sample`, batch norms take their statistics from it, which keeps activations near 1.
    """
    for parameter in network.parameters():
        if parameter.ndim == 1:
            parameter += 0.1 * torch.randn_like(parameter)
    if sample is not None:
        for module in network.modules():
            if isinstance(module, nn.BatchNorm2d | nn.BatchNorm3d):
                module.momentum = 1.0
        network.train()(*sample())
    return network
