"""Other readings of how the retina's decoder, and so its fields, are fitted to a frozen network."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

EPOCHS, BATCH, RATE, L2 = 100, 256, 1e-4, 1e-4  # the epochs and the rate are the thesis's


# The retina's responses to the patches: with noise from that seed, or with none.
Respond = Callable[[int | None], np.ndarray]


def retina_of(program: str, run: Path, patches: Path) -> Respond:
    def respond(seed: int | None) -> np.ndarray:
        out = patches.with_name("responses.npy")
        noise = [] if seed is None else ["--noise", "--seed", str(seed)]
        options: list[str | Path] = ["--input", patches, "--layer", "retina", *noise, "--out", out]
        subprocess.run([program, "encode", run, *options, "--force", "--quiet"], check=True)
        responses = np.load(out)
        out.unlink()
        return responses

    return respond


def without_noise(respond: Respond, x: np.ndarray) -> np.ndarray:
    y = respond(None).astype(float)
    y -= y.mean(0)
    return np.linalg.solve(y.T @ y / len(y) + L2 * np.eye(y.shape[1]), y.T @ x / len(y))


def by_gradient_steps(respond: Respond, x: np.ndarray) -> np.ndarray:
    """Adam from a random start. The epochs take turns with four draws of the noise."""
    random = np.random.default_rng(0)
    ones = np.ones((len(x), 1), np.float32)  # the last row of the weights is the bias
    draws = [np.hstack([respond(seed), ones]) for seed in range(4)]
    inputs = draws[0].shape[1]
    w = (random.uniform(-1, 1, (inputs, x.shape[1])) / np.sqrt(inputs - 1)).astype(np.float32)
    first, second, step = np.zeros_like(w), np.zeros_like(w), 0
    for epoch in range(EPOCHS):
        for rows in random.permutation(len(x))[: len(x) // BATCH * BATCH].reshape(-1, BATCH):
            y, step = draws[epoch % len(draws)][rows], step + 1
            gradient = y.T @ (y @ w - x[rows]) * (2 / BATCH)
            gradient[:-1] += 2 * L2 * w[:-1]
            first += 0.1 * (gradient - first)
            second += 0.001 * (gradient * gradient - second)
            w -= RATE / (1 - 0.9**step) * first / (np.sqrt(second / (1 - 0.999**step)) + 1e-8)
    return w[:-1]


FITS = {"decoder-by-steps": by_gradient_steps, "decoder-without-noise": without_noise}


def refit(fit: str, program: str, data: str, runs: pd.DataFrame, out: Path) -> pd.DataFrame:
    """The runs' V1s beside their refitted retinas, as `evs_cuda analyze` measures filters."""
    patches = out / "patches.npy"
    out.mkdir(exist_ok=True)
    if not patches.exists():
        config = runs.path.iloc[0] / "config.json"
        subprocess.run([program, "patches", config, "--data", data, "--out", patches], check=True)
    x = np.load(patches)
    rows = []
    for run in runs.path:
        folder = out / fit / run.name
        folder.mkdir(parents=True, exist_ok=True)
        np.save(
            folder / "retina.npy",
            FITS[fit](retina_of(program, run, patches), x.reshape(len(x), -1)),
        )
        layers = [folder / "retina.npy", run / "fields/v1.npy"]
        options = ["--quiet", "--out", folder / "analysis"]
        subprocess.run([program, "analyze", *layers, *options], check=True)
        rows.append(json.loads((folder / "analysis/analysis.json").read_text())["measurements"])
    return runs[["images", "train.epochs", "device"]].join(pd.DataFrame(rows, runs.index))
