"""A trained EVSNet with one nonlinearity or another taken out, to see what each one causes."""

from typing import NamedTuple

import numpy as np

import evs_cuda as evs

DRAWS = 16
NORM_EPSILON = 1e-5


class Lesion(NamedTuple):
    linear_retina: bool = False
    linear_v1: bool = False  # all of V1 but its last activation
    shuffled: bool = False  # V1 gets the retina's units in another order


LESIONS = {
    "intact": Lesion(),
    "linear retina": Lesion(linear_retina=True),
    "linear V1": Lesion(linear_v1=True),
    "both linear": Lesion(linear_retina=True, linear_v1=True),
    "shuffled EVSNet": Lesion(shuffled=True),
}


class LinearFit:
    """The affine map that comes closest to some outputs, over natural patches."""

    def __init__(self, inputs: np.ndarray, outputs: np.ndarray) -> None:
        x, y = inputs.astype(float), outputs.astype(float)
        weights = np.linalg.lstsq(x - x.mean(0), y - y.mean(0), rcond=1e-4)[0]
        self.weights = weights.astype(np.float32)
        self.bias = (y.mean(0) - x.mean(0) @ weights).astype(np.float32)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.weights + self.bias


class Network:
    """The default activations: a sigmoid retina, and a V1 of leaky ReLUs."""

    def __init__(self, run: evs.Run, lesion: Lesion) -> None:
        self.weights, self.lesion = run.weights, lesion
        self.random = np.random.default_rng(0)
        settings = run.settings
        units = settings["retina.units"]
        self.order = self.random.permutation(units) if lesion.shuffled else np.arange(units)
        # The input's noise is set for a reference contrast, and follows the patches' own.
        reference, contrast = settings["train.reference_contrast"], run.summary["data"]["contrast"]
        input_noise = settings["input_noise"] * (contrast / reference if reference else 1)

        patches = np.tile(run.sample.reshape(len(run.sample), -1), (DRAWS, 1))
        retina = run.encode(patches, layer="retina", noise=True)
        self.fitted_retina = LinearFit(patches, retina)
        self.fitted_v1 = LinearFit(retina, self.drive("v1", retina))
        scatter = retina.reshape(DRAWS, len(run.sample), -1).var(0, ddof=1).mean(0) ** 0.5

        self.on_pixels = self.pairs(input_noise, patches.shape[1])
        self.on_retina = self.pairs(settings["retina.noise"], units)
        self.on_fitted_retina = self.pairs(scatter, units)
        self.on_v1 = self.pairs(settings["v1.noise"], settings["v1.units"])

    def pairs(self, deviation: float | np.ndarray, count: int) -> np.ndarray:
        half = deviation * self.random.standard_normal((DRAWS // 2, count))
        return np.concatenate([half, -half]).astype(np.float32)

    def drive(self, stage: str, x: np.ndarray) -> np.ndarray:
        w = {name.removeprefix(f"{stage}."): tensor for name, tensor in self.weights.items()}
        hidden = np.maximum(x @ w["hidden.weight"].T + w["hidden.bias"], 0)
        total = hidden @ w["residual.weight"].T + x @ w["skip.weight"].T
        gain = w["norm.weight"] / np.sqrt(w["norm.running_var"] + NORM_EPSILON)
        return gain * (total - w["norm.running_mean"]) + w["norm.bias"]

    def retina(self, x: np.ndarray, draw: int) -> np.ndarray:
        if self.lesion.linear_retina:
            return self.fitted_retina(x) + self.on_fitted_retina[draw]
        drive = self.drive("retina", x + self.on_pixels[draw]) + self.on_retina[draw]
        return 0.5 + 0.5 * np.tanh(0.5 * drive)

    def rates(self, stimuli: np.ndarray) -> np.ndarray:
        x, total = stimuli.reshape(len(stimuli), -1), np.zeros(1, np.float32)
        for draw in range(DRAWS):
            retina = self.retina(x, draw)[:, self.order]
            drive = self.fitted_v1(retina) if self.lesion.linear_v1 else self.drive("v1", retina)
            total = total + np.maximum(drive + self.on_v1[draw], 0)
        return total / DRAWS


def probe(run: evs.Run, lesion: Lesion) -> evs.Analysis:
    settings = {"analysis.curvature_units": 0, "analysis.size_units": 0}
    rates = Network(run, lesion).rates
    return evs.probe(rates, name="v1", patches=run.sample, batch=1024, settings=settings)
