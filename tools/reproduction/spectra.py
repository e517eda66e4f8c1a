"""Another reading of the thesis's orientedness: on the power spectrum, not the amplitudes."""

from pathlib import Path

import numpy as np

BINS = np.linspace(1, 7, 21)


def orientedness(fields: np.ndarray, exponent: float) -> np.ndarray:
    """The elongation of each field's spectrum. With an exponent of 1 it is the program's own."""
    size = fields.shape[-1]
    weights = np.fft.fftshift(np.abs(np.fft.fft2(fields.astype(float))), (1, 2)) ** exponent
    frequencies = np.mgrid[:size, :size] - size // 2
    moments = np.einsum("nyx,iyx,jyx->nij", weights, frequencies, frequencies)
    least, most = np.linalg.eigvalsh(moments).T
    return most / least


def chi_squared(first: np.ndarray, second: np.ndarray) -> float:
    p, q = (np.histogram(np.clip(v, 1, 7), BINS)[0] / len(v) for v in (first, second))
    used = p + q > 0
    return float(((p - q)[used] ** 2 / (p + q)[used]).sum() / 2)


def power_figures(run: Path) -> dict[str, float]:
    retina, v1 = (orientedness(np.load(run / f"fields/{n}.npy"), 2) for n in ("retina", "v1"))
    return {
        "power_chi_squared": chi_squared(retina, v1),
        "retina_power_orientedness": float(np.median(retina)),
        "v1_power_orientedness": float(np.median(v1)),
    }
