"""Trains the digit classifier, and writes digits.onnx and samples.txt beside this script.

Run it with `./dev exec-export python docs/examples/digits/train.py`.
"""

from collections import OrderedDict
from pathlib import Path

import torch
from sklearn.datasets import load_digits
from torch import nn

HERE = Path(__file__).parent
HELD_OUT = 300  # the last images of the set, which training never sees
FULL_INK = 16


def make_network() -> nn.Module:
    layers = OrderedDict(
        conv1=nn.Conv2d(1, 16, 3, padding=1),
        relu1=nn.ReLU(),
        conv2=nn.Conv2d(16, 32, 3, padding=1),
        relu2=nn.ReLU(),
        pool=nn.MaxPool2d(2),
        flatten=nn.Flatten(),
        dropout=nn.Dropout(0.4),
        classifier=nn.Linear(32 * 4 * 4, 10),
    )
    return nn.Sequential(layers)


def train(network: nn.Module, images: torch.Tensor, labels: torch.Tensor) -> None:
    optimizer = torch.optim.AdamW(network.parameters(), lr=3e-3)
    for _ in range(40):
        for batch in torch.randperm(len(images)).split(64):
            loss = nn.functional.cross_entropy(network(images[batch]), labels[batch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()


def write_samples(images: torch.Tensor, labels: torch.Tensor) -> None:
    """The first image of each digit, one a line: its label, then its 64 pixels from 0 to 16."""
    with (HERE / "samples.txt").open("w") as file:
        for digit in range(10):
            pixels = FULL_INK * images[labels == digit][0]
            print(digit, *pixels.flatten().int().tolist(), file=file)


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    digits = load_digits()
    images = torch.tensor(digits.images, dtype=torch.float32).unsqueeze(1) / FULL_INK
    labels = torch.tensor(digits.target)

    network = make_network()
    train(network, images[:-HELD_OUT], labels[:-HELD_OUT])
    network.add_module("softmax", nn.Softmax(dim=1))
    network.eval()
    images, labels = images[-HELD_OUT:], labels[-HELD_OUT:]
    right = network(images).argmax(dim=1) == labels
    print(f"{right.sum()} of {HELD_OUT} held-out digits are right")

    write_samples(images, labels)
    torch.onnx.export(
        network,
        (images,),
        HERE / "digits.onnx",
        input_names=["images"],
        output_names=["probabilities"],
        dynamic_axes={"images": {0: "batch"}, "probabilities": {0: "batch"}},
        opset_version=17,
        dynamo=False,
    )


if __name__ == "__main__":
    main()
