"""Other readings of how the retina's decoder, and so its fields, are fitted to a frozen network."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

EPOCHS, BATCH, RATE, L2 = 100, 256, 1e-4, 1e-4  # the epochs and the rate are the thesis's


def read_weights(run: Path) -> dict[str, np.ndarray]:
    raw = (run / "model.safetensors").read_bytes()
    start = 8 + int.from_bytes(raw[:8], "little")
    header = json.loads(raw[8:start])
    return {
        name.removeprefix("retina."): np.frombuffer(
            raw[start:][slice(*entry["data_offsets"])], np.float32
        ).reshape(entry["shape"])
        for name, entry in header.items()
        if name.startswith("retina.")
    }


def respond(run: Path, x: np.ndarray, random: np.random.Generator | None) -> np.ndarray:
    """The retina's responses, with noise if there is a generator."""

    def noisy(values: np.ndarray, deviation: float) -> np.ndarray:
        if random is None:
            return values
        return values + np.float32(deviation) * random.standard_normal(values.shape, np.float32)

    w, config = read_weights(run), json.loads((run / "config.json").read_text())
    x = noisy(x, config["input_noise"])
    hidden = np.maximum(x @ w["hidden.weight"].T + w["hidden.bias"], 0)
    z = hidden @ w["residual.weight"].T + x @ w["skip.weight"].T
    z = (z - w["norm.running_mean"]) / np.sqrt(w["norm.running_var"] + 1e-5)
    z = noisy(z * w["norm.weight"] + w["norm.bias"], config["retina"]["noise"])
    if config["retina"]["activation"] == "sigmoid":
        return expit(z)
    return np.maximum(z, np.float32(config["retina"]["slope"]) * z)


def without_noise(run: Path, x: np.ndarray) -> np.ndarray:
    y = respond(run, x, None).astype(float)
    y -= y.mean(0)
    return np.linalg.solve(y.T @ y / len(y) + L2 * np.eye(y.shape[1]), y.T @ x / len(y))


def by_gradient_steps(run: Path, x: np.ndarray) -> np.ndarray:
    """Adam from a random start. The epochs take turns with four draws of the noise."""
    random = np.random.default_rng(0)
    ones = np.ones((len(x), 1), np.float32)  # the last row of the weights is the bias
    draws = [np.hstack([respond(run, x, random), ones]) for _ in range(4)]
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
        np.save(folder / "retina.npy", FITS[fit](run, x.reshape(len(x), -1)))
        layers = [folder / "retina.npy", run / "fields/v1.npy"]
        options = ["--quiet", "--out", folder / "analysis"]
        subprocess.run([program, "analyze", *layers, *options], check=True)
        rows.append(json.loads((folder / "analysis/analysis.json").read_text())["measurements"])
    return runs[["images", "train.epochs", "device"]].join(pd.DataFrame(rows, runs.index))
