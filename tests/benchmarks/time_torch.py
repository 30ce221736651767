"""Times the network that a model was exported from, in eager PyTorch. It prints JSON."""

import argparse
import json
import statistics
import sys
import time

import torch

from tests.models.pytorch.__main__ import RECIPES

WARMING_CALLS = 3


def find_card(name: str) -> torch.device:
    """ROCm's cards count as CUDA's. Mesa puts its own name after a card's."""
    seen = [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())]
    for index, known_as in enumerate(seen):
        if known_as.lower() in name.lower():
            return torch.device("cuda", index)
    sys.exit(f"PyTorch {torch.__version__} sees {' and '.join(seen) or 'no card'}, not {name}")


@torch.inference_mode()
def median_ms(name: str, device: torch.device, runs: int) -> float:
    recipe = RECIPES[name]()
    network = recipe.network.eval().to(device)
    times = []
    for _ in range(WARMING_CALLS + runs):
        start = time.perf_counter()
        # As in our `forward`, inputs and outputs are the host's. Copying back waits for the card.
        outputs = network(*(each.to(device) for each in recipe.benchmark_inputs))
        for output in outputs if isinstance(outputs, tuple) else [outputs]:
            output.cpu()
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[WARMING_CALLS:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="those without a recipe get null")
    parser.add_argument("--card", help="as Vulkan names it (default: the CPU)")
    parser.add_argument("--runs", type=int, default=1)
    arguments = parser.parse_args()

    device = find_card(arguments.card) if arguments.card else torch.device("cpu")
    # TF32 keeps 10 bits of each factor, and would miss the bound that our results are held to.
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    times = {
        name: median_ms(name, device, arguments.runs) if name in RECIPES else None
        for name in arguments.names
    }
    print(json.dumps({"version": torch.__version__, "median_ms": times}))


if __name__ == "__main__":
    main()
