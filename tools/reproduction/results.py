"""The parts of the reproduction, and the tables of those that have been run."""

from pathlib import Path

import pandas as pd

from reproduction import extensions
from reproduction.decoders import FITS

# What the thesis leaves open, one change at a time. The smaller batch gets a smaller rate.
READINGS = {
    "contrast-2": ["data.scale=2"],
    "slope-0.1": ["retina.slope=0.1", "v1.slope=0.1"],
    "beta-10": ["retina.beta=10", "v1.beta=10"],
    "batch-1024": ["train.batch_size=1024"],
    "batch-64": ["train.batch_size=64", "train.learning_rate=1e-3"],
}
SWEEPS = {
    "default": "sweep-default",
    "two leaky ReLUs": "sweep-double-relu",
    "two sigmoids": "sweep-double-sigmoid",
    "no bottleneck": "sweep-no-bottleneck",
}
# On `quick`, V1 loses many units in these models of the default sweep. Running them on `thesis` too
# tells the model's doing from the schedule's.
NOISY_V1 = ["grid.v1.noise=2,4", "grid.retina.metabolic_weight=2", "grid.v1.metabolic_weight=2"]
UNTRAINED = ["train.learning_rate=0", "train.epochs=1", extensions.SEEDS]
PARTS = [
    "six-quick",
    "untrained",
    *FITS,
    *READINGS,
    "sweep-input-noise",
    *SWEEPS.values(),
    "six-thesis",
    "noisy-v1-thesis",
    *extensions.PARTS,
]

Results = dict[str, pd.DataFrame]  # by part, each indexed by model


def table_path(out: Path, part: str) -> Path:
    return out / "tables" / f"{part}.csv"


def read_results(out: Path) -> Results:
    paths = {part: table_path(out, part) for part in PARTS}
    return {part: pd.read_csv(p, index_col="model") for part, p in paths.items() if p.exists()}
