"""Exports torchvision's detectors whole: from resizing the picture to suppressing the overlaps."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import sklearn.datasets
import timm
import torch
from torch import nn
from torchvision.models import detection

from tests.models.layout import data_set, write_tensors
from tests.models.pytorch.recipe import Inputs, perturb


def photo(index: int, height: int, width: int) -> torch.Tensor:
    pixels = torch.tensor(np.array(sklearn.datasets.load_sample_images().images[index]))
    picture = pixels.permute(2, 0, 1)[None] / 255
    return nn.functional.interpolate(picture, (height, width), mode="bilinear")[0].contiguous()


def pictures() -> Inputs:
    """For the statistics of batch norms."""
    photos = torch.stack([photo(index, 320, 320) for index in range(2)]) * 2 - 1
    turned = torch.cat([photos.rot90(quarters, (2, 3)) for quarters in range(4)])
    return (torch.cat([turned, -turned]) + 0.2 * torch.randn(16, 3, 320, 320),)


@torch.no_grad()
def spread_scores(network: nn.Module, layer: nn.Module) -> None:
    """A fresh head scores all boxes alike, which would leave their choice to rounding."""
    deviations = []
    with layer.register_forward_hook(lambda _layer, _inputs, y: deviations.append(y.std())):
        network.eval()([photo(0, 480, 640)])
    layer.weight *= 1.5 / deviations[0]


def faster_rcnn() -> nn.Module:
    options = {"weights_backbone": None, "min_size": 480, "max_size": 640}
    network = detection.fasterrcnn_resnet50_fpn(**options, rpn_post_nms_top_n_test=300)
    trained = timm.create_model("resnet50.a1_in1k", pretrained=True, num_classes=0)
    network.backbone.body.load_state_dict(trained.state_dict())
    perturb(network.backbone.fpn)
    for layer in network.rpn.head.cls_logits, network.roi_heads.box_predictor.cls_score:
        spread_scores(network, layer)
    return network


def ssdlite() -> nn.Module:
    network = detection.ssdlite320_mobilenet_v3_large(weights_backbone=None)
    for block in network.modules():
        # Training leaves residual branches weak. Strong ones would magnify rounding errors.
        if getattr(block, "use_res_connect", False):
            block.block[-1][1].weight.data *= 0.3
    perturb(network.backbone, pictures)
    perturb(network.head, lambda: (list(network.backbone(*pictures()).values()),))
    return network


NETWORKS: dict[str, Callable[[], nn.Module]] = {"faster-rcnn": faster_rcnn, "ssdlite": ssdlite}


def main(name: str, folder: Path) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    network = NETWORKS[name]().eval()
    samples = [photo(0, 480, 640), photo(1, 300, 260)]
    torch.onnx.export(
        network,
        (samples[:1],),
        folder / "model.onnx",
        input_names=["image"],
        output_names=list(network(samples[:1])[0]),
        dynamic_axes={"image": {1: "height", 2: "width"}},
        opset_version=17,
        dynamo=False,
    )
    for index, picture in enumerate(samples):
        write_tensors(data_set(folder, index), "input", {"image": picture.numpy()})


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
