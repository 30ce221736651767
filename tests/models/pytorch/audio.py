"""A WaveNet of the size that runs in real time, as models of guitar amplifiers do."""

import torch
from torch import nn

from tests.models.pytorch.recipe import Recipe, perturb


class GatedLayer(nn.Module):
    def __init__(self, width: int, dilation: int):
        super().__init__()
        self.past = 2 * dilation
        self.conv = nn.Conv1d(width, 2 * width, 3, dilation=dilation)
        self.mix = nn.Conv1d(width, width, 1)

    def forward(self, x):
        signal, gate = self.conv(nn.functional.pad(x, (self.past, 0))).chunk(2, 1)
        gated = signal.tanh() * gate.sigmoid()
        return x + self.mix(gated), gated


class WaveNet(nn.Module):
    def __init__(self, width: int = 12):
        super().__init__()
        self.enter = nn.Conv1d(1, width, 1)
        self.layers = nn.ModuleList(GatedLayer(width, 2 ** (i % 10)) for i in range(20))
        self.leave = nn.Conv1d(width, 1, 1)

    def forward(self, sound):
        x, skips = self.layers[0](self.enter(sound))
        for layer in self.layers[1:]:
            x, gated = layer(x)
            skips = skips + gated
        return self.leave(skips)


def wavenet() -> Recipe:
    axes = {"sound": {0: "batch", 2: "samples"}}
    samples = [(torch.randn(batch, 1, length),) for batch, length in [(1, 16000), (2, 1001)]]
    return Recipe(perturb(WaveNet()), axes, ["played"], *samples)
