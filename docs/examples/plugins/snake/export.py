"""Exports a network with a custom op, and saves what PyTorch computes for one input."""

from pathlib import Path
from typing import Any

import numpy as np
import torch


def snake(x: torch.Tensor, alpha: float) -> torch.Tensor:
    if torch.onnx.is_in_onnx_export():
        return torch.onnx.ops.symbolic(
            "com.example::Snake", (x,), {"alpha": alpha}, dtype=x.dtype, shape=x.shape, version=1
        )
    return x + torch.sin(alpha * x) ** 2 / alpha


class Net(torch.nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.hidden = torch.nn.Linear(8, 16)
        self.head = torch.nn.Linear(16, 4)

    def forward(self, x: torch.Tensor) -> Any:
        return self.head(snake(self.hidden(x), 2.0))


net, x = Net().eval(), torch.randn(3, 8)
torch.onnx.export(
    net, (x,), "net.onnx", output_names=["y"], dynamic_shapes=[{0: "batch"}], verbose=False
)
Path("values").mkdir(exist_ok=True)
np.save("values/x.npy", x.numpy())
np.save("values/y.npy", net(x).detach().numpy())
