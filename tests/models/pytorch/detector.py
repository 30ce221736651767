"""A detector in the style of YOLOv8-n, whose blocks split and join their channels."""

import torch
import torchvision
from torch import nn

from tests.models.pytorch.recipe import Recipe, perturb
from tests.models.pytorch.vision import ANY_IMAGE, images

BINS = 16  # each side of a box is a distribution over this many distances
CLASSES = 80


def conv(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Module:
    return torchvision.ops.Conv2dNormActivation(
        inputs, outputs, kernel, stride, activation_layer=nn.SiLU
    )


class CrossStage(nn.Module):
    """Half of the channels go through bottlenecks, and every stage of them is joined."""

    def __init__(self, inputs: int, outputs: int, depth: int = 1, shortcut: bool = False):
        super().__init__()
        half = outputs // 2
        self.enter = conv(inputs, outputs)
        self.steps = nn.ModuleList(
            nn.Sequential(conv(half, half, 3), conv(half, half, 3)) for _ in range(depth)
        )
        self.leave = conv((2 + depth) * half, outputs)
        self.half_width = half
        self.shortcut = shortcut

    def forward(self, x):
        parts = list(self.enter(x).split(self.half_width, 1))
        for step in self.steps:
            parts.append(parts[-1] + step(parts[-1]) if self.shortcut else step(parts[-1]))
        return self.leave(torch.cat(parts, 1))


class Pyramid(nn.Module):
    def __init__(self, width: int):
        super().__init__()
        self.enter = conv(width, width // 2)
        self.leave = conv(2 * width, width)

    def forward(self, x):
        parts = [self.enter(x)]
        for _ in range(3):
            parts.append(nn.functional.max_pool2d(parts[-1], 5, 1, 2))
        return self.leave(torch.cat(parts, 1))


class Head(nn.Module):
    def __init__(self, inputs: int):
        super().__init__()
        self.branches = nn.ModuleList(
            nn.Sequential(conv(inputs, n, 3), conv(n, n, 3), nn.Conv2d(n, n, 1))
            for n in (4 * BINS, CLASSES)
        )

    def forward(self, x):
        return torch.cat([branch(x) for branch in self.branches], 1).flatten(2)


def stage(inputs: int, outputs: int, depth: int) -> nn.Module:
    return nn.Sequential(conv(inputs, outputs, 3, 2), CrossStage(outputs, outputs, depth, True))


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(conv(3, 16, 3, 2), stage(16, 32, 1), stage(32, 64, 2))
        self.middle = stage(64, 128, 2)
        self.coarse = nn.Sequential(stage(128, 256, 1), Pyramid(256))
        self.up = nn.ModuleList([CrossStage(384, 128), CrossStage(192, 64)])
        self.shrink = nn.ModuleList([conv(64, 64, 3, 2), conv(128, 128, 3, 2)])
        self.down = nn.ModuleList([CrossStage(192, 128), CrossStage(384, 256)])
        self.heads = nn.ModuleList(Head(width) for width in (64, 128, 256))
        self.expectation = nn.Conv2d(BINS, 1, 1, bias=False)
        self.expectation.weight.data = torch.arange(float(BINS)).reshape(1, BINS, 1, 1)

    def forward(self, image):
        def doubled(x):
            return nn.functional.interpolate(x, scale_factor=2.0)

        fine = self.fine(image)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        middle = self.up[0](torch.cat([doubled(coarse), middle], 1))
        fine = self.up[1](torch.cat([doubled(middle), fine], 1))
        middle = self.down[0](torch.cat([self.shrink[0](fine), middle], 1))
        coarse = self.down[1](torch.cat([self.shrink[1](middle), coarse], 1))
        levels = zip(self.heads, [fine, middle, coarse], strict=True)
        sides, scores = torch.cat([head(x) for head, x in levels], 2).split([4 * BINS, CLASSES], 1)
        chances = sides.reshape(sides.shape[0], 4, BINS, -1).transpose(1, 2).softmax(1)
        return self.expectation(chances).flatten(1, 2), scores.sigmoid()


def yolo() -> Recipe:
    network = perturb(Detector(), lambda: images(2, 320, 320))
    outputs = ["distances", "scores"]
    return Recipe(network, {"image": ANY_IMAGE}, outputs, images(1, 640, 640), images(2, 224, 288))
