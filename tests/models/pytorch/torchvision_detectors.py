"""Exports torchvision's detectors whole: from resizing the picture to suppressing the overlaps."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import sklearn.datasets
import torch
from torch import nn
from torchvision.models import detection

from tests.models.layout import data_set, write_tensors
from tests.models.pytorch.recipe import Inputs, perturb


def photo(index: int, height: int, width: int) -> torch.Tensor:
    pixels = torch.tensor(np.array(sklearn.datasets.load_sample_images().images[index]))
    picture = pixels.permute(2, 0, 1)[None] / 255
    return nn.functional.interpolate(picture, (height, width), mode="bilinear")[0].contiguous()


def both_photos() -> Inputs:
    return (torch.stack([photo(index, 320, 320) for index in range(2)]) * 2 - 1,)


def spread(layers: list[nn.Module], factor: float) -> None:
    """Fresh heads score all boxes alike, which would leave their order to rounding."""
    for layer in layers:
        layer.weight.data *= factor


def faster_rcnn() -> nn.Module:
    options = {"weights_backbone": None, "min_size": 480, "max_size": 640}
    network = detection.fasterrcnn_resnet50_fpn(**options, rpn_post_nms_top_n_test=300)
    perturb(network.backbone, both_photos)
    spread([network.rpn.head.cls_logits, network.roi_heads.box_predictor.cls_score], 4)
    return network


def ssdlite() -> nn.Module:
    network = detection.ssdlite320_mobilenet_v3_large(weights_backbone=None)
    perturb(network.backbone, both_photos)
    perturb(network.head, lambda: (list(network.backbone(*both_photos()).values()),))
    return network


NETWORKS: dict[str, Callable[[], nn.Module]] = {"faster-rcnn": faster_rcnn, "ssdlite": ssdlite}


def main(name: str, folder: Path) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    network = NETWORKS[name]().eval()
    pictures = [photo(0, 480, 640), photo(1, 300, 260)]
    torch.onnx.export(
        network,
        (pictures[:1],),
        folder / "model.onnx",
        input_names=["image"],
        output_names=list(network(pictures[:1])[0]),
        dynamic_axes={"image": {1: "height", 2: "width"}},
        opset_version=17,
        dynamo=False,
    )
    for index, picture in enumerate(pictures):
        write_tensors(data_set(folder, index), "input", {"image": picture.numpy()})


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
