"""The experiments that go past the thesis. Each is on `quick`, at the seeds of `six-quick`."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

SEEDS = "grid.seed=0,1,2"
# Each is a sweep: its preset, and its settings.
VARIANTS = {
    "three-stages": ("quick", ["stages=retina,v1,v2"]),
    "linear-maps": ("quick", ["retina.map=linear", "v1.map=linear"]),
    "normalization": ("quick", ["v1.normalization=learned"]),
    "cone-compression": ("quick", ["grid.data.cone_compression=1,10"]),
    "subspace-ica": ("subspace-ica", []),
    "topographic-ica": ("topographic-ica", []),
}
# Each is built on the default model of the same seed.
PATHWAYS = {
    "pathway-retina": ("subspace-ica", ["source_layer=retina"]),
    "pathway-drive": ("subspace-ica", ["source_layer=retina.drive"]),
    "pathway-v1": ("subspace-ica", ["subspace_size=8"]),
    "pathway-bcm": ("complex-cells", ["data.drift=2.5", "input_level=12"]),
}
PARTS = [*VARIANTS, "normalization-zeroed", "negated", *PATHWAYS]


def patches_of(program: str, data: str, run: Path, file: Path) -> np.ndarray:
    """Patches like the run's. Nine tenths of them are as many as it was trained on."""
    count = round(json.loads((run / "config.json").read_text())["data"]["patches"] / 0.9)
    file.parent.mkdir(parents=True, exist_ok=True)
    command: list[str | Path] = [program, "patches", run / "config.json", "--data", data]
    command += ["--set", f"data.patches={count}", "--out", file, "--force", "--quiet"]
    subprocess.run(command, check=True)
    patches = np.load(file)
    file.unlink()
    return patches


def skewness(patches: np.ndarray) -> float:
    """Of a patch's pixels, as a mean over the patches."""
    centred = patches - patches.mean((1, 2), keepdims=True)
    return float(((centred**3).mean((1, 2)) / centred.std((1, 2)) ** 3).mean())


def roots_of(run: Path) -> tuple[dict, bytearray, np.ndarray]:
    """The header and the values of the run's weights, and a view of its normalisation's roots."""
    stored = (run / "model.safetensors").read_bytes()
    start = 8 + int.from_bytes(stored[:8], "little")
    header, values = json.loads(stored[8:start]), bytearray(stored[start:])
    tensor = header["v1.normalization.roots"]
    own = memoryview(values)[slice(*tensor["data_offsets"])]
    return header, values, np.frombuffer(own, "<f4").reshape(tensor["shape"])


def like_over_unlike(run: Path) -> float:
    """The mean weight between oriented units within 22.5° of each other, over that beyond 67.5°."""
    units = pd.read_csv(run / "units.csv").query("layer == 'v1' and kind == 'oriented'")
    weights = roots_of(run)[2][np.ix_(units.unit, units.unit)] ** 2
    angles = units.gabor_orientation.to_numpy()
    apart = np.abs((angles[:, None] - angles + 90) % 180 - 90)
    np.fill_diagonal(apart, np.nan)
    like, unlike = weights[apart < 22.5], weights[apart > 67.5]
    return float(like.mean() / unlike.mean()) if like.size and unlike.size else np.nan


def without_normalization(program: str, run: Path, copy: Path) -> dict[str, float]:
    """The measurements of the run with its normalisation's weights set to zero."""
    shutil.copytree(run, copy, dirs_exist_ok=True)
    header, values, roots = roots_of(run)
    roots[:] = 0
    del header["__metadata__"]  # which holds the checksum of the weights as they were
    text = json.dumps(header).encode()
    (copy / "model.safetensors").write_bytes(len(text).to_bytes(8, "little") + text + values)
    subprocess.run([program, "analyze", copy, "--quiet"], check=True)
    return json.loads((copy / "summary.json").read_text())["measurements"]
