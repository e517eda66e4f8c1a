"""What the peers share: their arguments, and how they are timed."""

import argparse
import json
import statistics
import time
from collections.abc import Callable

PIXELS, RETINA, V1 = 256, 100, 256
INPUT_NOISE, RETINA_NOISE, V1_NOISE = 0.1, 4.0, 0.5
METABOLIC_WEIGHT, BETA, SLOPE, L2 = 2.0, 2.0, 0.01, 1e-4
LEARNING_RATE = 2e-3


def arguments(modes: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("mode", choices=modes)
    parser.add_argument("patches", help=".npy; as in evs_cuda, the last tenth is not trained on")
    parser.add_argument("--models", type=int, default=1)
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision", choices=["fp32", "tf32"], default="fp32")
    return parser.parse_args()


def report(epoch: Callable[[], float], epochs: int) -> None:
    """Prints the median time of an epoch, but for the first, which compiles; and the last result.

    epoch() trains every model, waits for the device, and returns the mean reconstruction error.
    """
    seconds = []
    for _ in range(epochs):
        start = time.perf_counter()
        error = epoch()
        seconds.append(time.perf_counter() - start)
    print(json.dumps({"epoch_seconds": statistics.median(seconds[1:]), "reconstruction": error}))
