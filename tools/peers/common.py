"""What the peers share: their arguments, and how they are timed."""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
from peer_process import PREFIX

PIXELS, RETINA, V1 = 256, 100, 256
INPUT_NOISE, RETINA_NOISE, V1_NOISE = 0.1, 4.0, 0.5
METABOLIC_WEIGHT, BETA, SLOPE, L2 = 2.0, 2.0, 0.01, 1e-4
LEARNING_RATE = 2e-3

ATOMS, LAMBDA, STEPS, TIME_STEP = 200, 0.3, 100, 0.1
CLASSIC_RATES = {"lca": 3.0, "ica": 0.1}

# Trains every model, waits for the device, and returns the mean error.
Epoch = Callable[[], float]


def arguments(modes: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    add = parser.add_argument
    add("patches", help=".npy; as in evs_cuda, the last tenth is not trained on")
    add("--model", default="evsnet")
    add("--mode", choices=modes, default=modes[0])
    add("--models", type=int, default=1)
    add("--factors", choices=["fp32", "tf32", "bf16"], default="fp32", help="of the products")
    add("--batch", type=int, default=256)
    add("--epochs", type=int, default=4)
    add("--threads", type=int, default=2)
    add("--device", default="cpu")
    return parser.parse_args()


def training_patches(args: argparse.Namespace) -> np.ndarray:
    stored = np.load(args.patches)
    return stored.reshape(len(stored), -1)[: len(stored) - len(stored) // 10]


def ica_whitening(centred: np.ndarray) -> np.ndarray:
    """To a deviation of 2, without the one direction that has no variance."""
    variances, axes = np.linalg.eigh(np.cov(centred.T))
    return (2 * axes[:, 1:] / np.sqrt(variances[1:])).T.astype(np.float32)


def classic_start(
    model: str, x: np.ndarray, lead: list[int]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The samples and the first state of LCA or ICA. `lead` is empty, or counts the models."""
    if model == "lca":
        atoms = np.random.default_rng(0).standard_normal([*lead, ATOMS, x.shape[1]], np.float32)
        return x, [atoms / np.linalg.norm(atoms, axis=-1, keepdims=True)]
    centred = x - x.mean(0)
    white = centred @ ica_whitening(centred).T
    identity = np.tile(np.eye(white.shape[1], dtype=np.float32), [*lead, 1, 1])
    return white, [identity, np.zeros_like(identity[..., :1, :])]


def measure(epoch: Epoch, epochs: int) -> dict[str, float]:
    """The median time of an epoch, but for the first, which warms up; and the last result."""
    seconds = []
    for _ in range(epochs):
        start = time.perf_counter()
        error = epoch()
        seconds.append(time.perf_counter() - start)
    return {"epoch_seconds": statistics.median(seconds[1:]), "error": error}


def report(args: argparse.Namespace, version: str, epoch: Epoch) -> None:
    """Says that it is ready, and measures once its input ends, when the machine is quiet."""
    print(PREFIX + json.dumps({"version": version}), flush=True)
    sys.stdin.read()
    print(PREFIX + json.dumps(measure(epoch, args.epochs)), flush=True)
