"""Image models."""

from itertools import pairwise

import numpy as np
import sklearn.datasets
import timm
import torch
import torchvision
import transformers
from torch import nn

from tests.models.pytorch.recipe import Inputs, Recipe, perturb, transformers_recipe

ANY_IMAGE = {0: "batch", 2: "height", 3: "width"}


def images(batch: int, height: int, width: int) -> Inputs:
    return (torch.randn(batch, 3, height, width),)


def photos(batch: int, height: int, width: int) -> Inputs:
    """One or two real pictures. On noise, a detector magnifies float rounding."""
    pixels = torch.tensor(np.stack(sklearn.datasets.load_sample_images().images[:batch]))
    normalised = (pixels.permute(0, 3, 1, 2).contiguous() / 255 - 0.45) / 0.225
    return (nn.functional.interpolate(normalised, (height, width), mode="bilinear"),)


def classifier(network: nn.Module) -> Recipe:
    axes = {"image": ANY_IMAGE}
    return Recipe(network, axes, ["logits"], images(1, 224, 224), images(2, 200, 212))


def resnet18() -> Recipe:
    return classifier(timm.create_model("resnet18.a1_in1k", pretrained=True))


def resnet50() -> Recipe:
    return classifier(timm.create_model("resnet50.a1_in1k", pretrained=True))


def mobilenetv2() -> Recipe:
    return classifier(perturb(torchvision.models.mobilenet_v2(), lambda: images(4, 224, 224)))


def mobilenetv2_trained() -> Recipe:
    return classifier(timm.create_model("mobilenetv2_100.ra_in1k", pretrained=True))


def swin_t() -> Recipe:
    return classifier(perturb(torchvision.models.swin_t()))


def vit_b16() -> Recipe:
    model = transformers.ViTForImageClassification.from_pretrained("google/vit-base-patch16-224")
    axes = {"pixel_values": {0: "batch"}}
    return transformers_recipe(model, axes, ["logits"], images(1, 224, 224), images(2, 224, 224))


def detr() -> Recipe:
    model = transformers.DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    axes = {"pixel_values": ANY_IMAGE}
    outputs = ["logits", "pred_boxes"]
    return transformers_recipe(model, axes, outputs, photos(1, 384, 512), photos(2, 200, 264))


def double_convolution(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        torchvision.ops.Conv2dNormActivation(inputs, outputs),
        torchvision.ops.Conv2dNormActivation(outputs, outputs),
    )


class UNet(nn.Module):
    """Goes down by pooling, and up by a transposed convolution and a resize to the skip's size."""

    def __init__(self, widths: tuple[int, ...] = (16, 32, 64, 128, 256), classes: int = 4):
        super().__init__()
        steps = list(pairwise(widths))
        self.stem = double_convolution(3, widths[0])
        self.down = nn.ModuleList(double_convolution(narrow, wide) for narrow, wide in steps)
        steps.reverse()
        self.up = nn.ModuleList(nn.ConvTranspose2d(wide, narrow, 2, 2) for narrow, wide in steps)
        self.merge = nn.ModuleList(double_convolution(2 * narrow, narrow) for narrow, _ in steps)
        self.head = nn.Conv2d(widths[0], classes, 1)

    def forward(self, image):
        features = self.stem(image)
        skips = []
        for down in self.down:
            skips.append(features)
            features = down(nn.functional.max_pool2d(features, 2))
        for up, merge, skip in zip(self.up, self.merge, reversed(skips), strict=True):
            features = nn.functional.interpolate(up(features), skip.shape[2:], mode="bilinear")
            features = merge(torch.cat([skip, features], dim=1))
        return self.head(features)


def unet() -> Recipe:
    network = perturb(UNet(), lambda: images(2, 128, 128))
    axes = {"image": ANY_IMAGE}
    return Recipe(network, axes, ["logits"], images(1, 256, 256), images(2, 100, 140))


def upscaler() -> Recipe:
    """As Real-ESRGAN's compact network, with 8 layers in its body."""
    layers: list[nn.Module] = []
    for inputs in 3, *[64] * 8:
        convolution = nn.Conv2d(inputs, 64, 3, padding=1)
        nn.init.kaiming_normal_(convolution.weight, a=0.25)
        layers += [convolution, nn.PReLU(64)]
    network = perturb(nn.Sequential(*layers, nn.Conv2d(64, 48, 3, padding=1), nn.PixelShuffle(4)))
    axes = {"image": ANY_IMAGE}
    return Recipe(network, axes, ["larger"], images(1, 128, 128), images(2, 37, 50))


def r3d18() -> Recipe:
    def clips(batch: int, frames: int, size: int) -> Inputs:
        return (torch.randn(batch, 3, frames, size, size),)

    network = perturb(torchvision.models.video.r3d_18(), lambda: clips(2, 8, 64))
    axes = {"clip": {0: "batch", 2: "frames", 3: "height", 4: "width"}}
    return Recipe(network, axes, ["logits"], clips(1, 8, 112), clips(2, 5, 50))
