#!/usr/bin/env python3
"""Times LCA and ICA on the CPU beside the same algorithms in PyTorch, and beside scikit-learn.

All are scored here, on held-out patches, by the same objective: lower is better. scikit-learn is
given more iterations until it comes within 1% of evs_cuda's gain over the starting point.
"""

import argparse
import json
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import common
import numpy as np
import torch
from classic_torch import STEP_OF, lca_code
from common import LAMBDA
from sklearn.decomposition import FastICA, MiniBatchDictionaryLearning


def rates(rate: float, epochs: int) -> list[float]:
    return [rate * min(1, 2 * (1 - epoch / epochs)) for epoch in range(epochs)]


def batches(x: torch.Tensor, size: int) -> tuple[torch.Tensor, ...]:
    return x[torch.randperm(len(x))].split(size)[: len(x) // size]


def torch_weights(model: str, data: np.ndarray, epochs: int, batch: int) -> np.ndarray:
    samples, first = common.classic_start(model, data, [])
    x, state = torch.from_numpy(samples), [*map(torch.from_numpy, first)]
    for rate in rates(common.CLASSIC_RATES[model], epochs):
        for rows in batches(x, batch):
            STEP_OF[model](state, rows, rate, torch.float32)
    return state[0].numpy()


def torch_lca(data: np.ndarray, epochs: int) -> np.ndarray:
    return torch_weights("lca", data, epochs, batch=100)


def sklearn_lca(data: np.ndarray, effort: int) -> np.ndarray:
    learner = MiniBatchDictionaryLearning(
        200,
        alpha=LAMBDA,
        batch_size=100,
        max_iter=1,
        fit_algorithm="cd",
        tol=0,
        max_no_improvement=None,
    )
    return learner.fit(np.resize(data, (5000 * effort, data.shape[1]))).components_


def lasso_objective(data: np.ndarray, filters: np.ndarray) -> float:
    x, atoms = torch.from_numpy(data), torch.from_numpy(filters).float()
    code = lca_code(x, atoms, 1000)
    return float((x - code @ atoms).square().sum(1).mean() / 2 + LAMBDA * code.abs().sum(1).mean())


def torch_ica(data: np.ndarray, epochs: int) -> np.ndarray:
    return torch_weights("ica", data, epochs, batch=256) @ common.ica_whitening(data - data.mean(0))


def sklearn_ica(data: np.ndarray, effort: int) -> np.ndarray:
    learner = FastICA(data.shape[1] - 1, max_iter=5 * effort, whiten_solver="eigh", random_state=0)
    return learner.fit(data).components_


def dependence(data: np.ndarray, filters: np.ndarray) -> float:
    """The outputs' mutual information but for a constant, in nats, with Laplacian marginals."""
    rows = filters.astype(float) - filters.mean(1, keepdims=True)
    spreads = np.abs((data - data.mean(0)) @ rows.T).mean(0)
    return float(np.log(spreads).sum() - np.linalg.slogdet(rows @ rows.T)[1] / 2)


def timed(
    learn: Callable[[np.ndarray, int], np.ndarray], data: np.ndarray, effort: int
) -> tuple[float, np.ndarray]:
    start = time.perf_counter()
    filters = learn(data, effort)
    return time.perf_counter() - start, filters


def compare(args: argparse.Namespace, model: str, folder: Path) -> None:
    same, other, objective = {
        "lca": (torch_lca, sklearn_lca, lasso_objective),
        "ica": (torch_ica, sklearn_ica, dependence),
    }[model]
    shared = [model, "--data", args.data, "--quiet", "--set", "train.validate_every=0"]
    subprocess.run(
        [args.program, "patches", *shared, "--force", "--out", folder / "x.npy"], check=True
    )
    subprocess.run(
        [args.program, "train", *shared, "--device", "cpu", "--out", folder / model], check=True
    )
    data, held_out, filters = (
        np.load(folder / name).reshape(-1, 144)
        for name in ("x.npy", f"{model}/sample_patches.npy", f"{model}/fields/filters.npy")
    )
    summary = json.loads((folder / model / "summary.json").read_text())
    ours, goal = summary["timings"]["training_seconds"], objective(held_out, filters)
    start = objective(held_out, same(data, 0))

    def show(name: str, seconds: float, value: float) -> None:
        gain = (start - value) / (start - goal)
        timing = f"{seconds:7.1f} s {seconds / ours:6.2f}x ours"
        print(f"{model:4} {name:13} {timing}   objective {value:.4f}, {gain:.1%} of our gain")

    show("evs_cuda", ours, goal)
    seconds, filters = timed(same, data, summary["epochs_done"])
    show("PyTorch", seconds, objective(held_out, filters))
    for effort in (2, 4, 8, 16, 32, 64, 128):
        seconds, filters = timed(other, data, effort)
        value = objective(held_out, filters)
        if value <= goal + 0.01 * (start - goal) or seconds > args.patience * ours:
            break
    show("scikit-learn", seconds, value)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="a folder of images")
    parser.add_argument("--program", default=Path(__file__).resolve().parents[2] / "build/evs_cuda")
    parser.add_argument(
        "--patience", type=float, default=2, help="stop at this many times our time"
    )
    parser.add_argument("--models", nargs="+", choices=["lca", "ica"], default=["lca", "ica"])
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # scikit-learn's, that it was stopped before it converged
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    with tempfile.TemporaryDirectory() as folder:
        for model in args.models:
            compare(args, model, Path(folder))


if __name__ == "__main__":
    main()
