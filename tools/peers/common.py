"""What the peers share: their arguments, and how they are timed."""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

PIXELS, RETINA, V1 = 256, 100, 256
INPUT_NOISE, RETINA_NOISE, V1_NOISE = 0.1, 4.0, 0.5
METABOLIC_WEIGHT, BETA, SLOPE, L2 = 2.0, 2.0, 0.01, 1e-4
LEARNING_RATE = 2e-3

PREFIX = "peer: "  # marks the lines for compare.py among whatever a library prints

# Trains every model, waits for the device, and returns the mean reconstruction error.
Epoch = Callable[[], float]


class Variant(NamedTuple):
    mode: str
    models: int
    precision: str  # of the products' factors

    def __str__(self) -> str:
        return f"{self.mode}:{self.models}:{self.precision}"


def arguments(modes: list[str]) -> argparse.Namespace:
    precisions = ["fp32", "tf32", "bf16"]

    def variant(text: str) -> Variant:
        mode, models, precision = text.split(":")
        if mode not in modes or precision not in precisions:
            raise ValueError(text)
        return Variant(mode, int(models), precision)

    parser = argparse.ArgumentParser(epilog=f"Modes: {modes}. Precisions: {precisions}.")
    parser.add_argument("patches", help=".npy; as in evs_cuda, the last tenth is not trained on")
    parser.add_argument("variants", type=variant, nargs="+", metavar="MODE:MODELS:PRECISION")
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--device", default="cpu")
    return parser.parse_args()


def measure(epoch: Epoch, epochs: int) -> dict[str, float]:
    """The median time of an epoch, but for the first, which compiles; and the last result."""
    seconds = []
    for _ in range(epochs):
        start = time.perf_counter()
        error = epoch()
        seconds.append(time.perf_counter() - start)
    return {"epoch_seconds": statistics.median(seconds[1:]), "reconstruction": error}


def report(args: argparse.Namespace, version: str, prepare: Callable[[Variant], Epoch]) -> None:
    """Prints a line to say that the library is loaded, and one as each variant ends.

    An exception ends the process, since it may have left the device unusable.
    """
    print(PREFIX + json.dumps({"version": version}), flush=True)
    for variant in args.variants:
        print(PREFIX + json.dumps(measure(prepare(variant), args.epochs)), flush=True)
