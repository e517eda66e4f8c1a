"""The sweeps, and their results as tables with a row for each run."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from reproduction import decoders
from reproduction.thesis import TABLE_5_2

# What the thesis leaves open, one change at a time. The smaller batch gets a smaller rate.
READINGS: dict[str, dict[str, float]] = {
    "batch 64": {"train.batch_size": 64, "train.learning_rate": 1e-3},
    "batch 1024": {"train.batch_size": 1024},
    "twice the contrast": {"data.scale": 2},
    "slope 0.1": {"retina.slope": 0.1, "v1.slope": 0.1},
    "β 10": {"retina.beta": 10, "v1.beta": 10},
}


@dataclass
class Results:
    long: pd.DataFrame  # Table 5.2's models on the thesis's schedule
    seeds: pd.DataFrame  # the same on `quick`, with three seeds
    readings: dict[str, pd.DataFrame]  # the same on `quick`, by reading
    decoders: dict[str, pd.DataFrame]  # `long`, with the retina's decoder fitted in other ways
    grid: pd.DataFrame


def unit_figures(run: Path) -> dict[str, float]:
    """What the claims need and a run's summary lacks."""
    figures = {}
    for layer, units in pd.read_csv(run / "units.csv").groupby("layer"):
        live = units[units.kind != "dead"]
        round_units, oriented = live[live.kind.isin(["on", "off"])], live[live.kind == "oriented"]
        own = {
            "skewed_on": (units.skewness > 1).sum(),
            "skewed_off": (units.skewness < -1).sum(),
            "skewness": live.skewness.abs().median(),
            "centre_sigma": round_units.dog_centre_sigma.median(),
            "envelope": np.sqrt(oriented.gabor_sigma_x * oriented.gabor_sigma_y).median(),
            "round_sparseness": round_units.sparseness.median(),
            "oriented_sparseness": oriented.sparseness.median(),
        }
        figures.update({f"{layer}_{name}": float(value) for name, value in own.items()})
    return figures


def read_sweep(folder: Path) -> pd.DataFrame:
    """Indexed by the model's name in the thesis."""
    runs = pd.read_csv(folder / "results.csv")
    paths = [folder / "runs" / name for name in runs.name]
    summaries = [json.loads((path / "summary.json").read_text()) for path in paths]
    more = pd.DataFrame(
        {"path": path, "device": summary["device"], "images": summary["data"]["images"]}
        | unit_figures(path)
        for path, summary in zip(paths, summaries, strict=True)
    )
    return runs.join(more).set_index(runs.name.str.rsplit("-", n=1).str[0].rename("model"))


@dataclass
class Experiments:
    program: str
    data: str
    out: Path
    options: list[str]

    def sweep(self, name: str, *configs: str) -> pd.DataFrame:
        folder = self.out / name
        command = [self.program, "sweep", *configs, "--data", self.data, "--out", str(folder)]
        subprocess.run([*command, "--resume", *self.options], check=True)
        return read_sweep(folder)

    def reading(self, number: int, settings: dict[str, float]) -> pd.DataFrame:
        words = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
        return self.sweep(f"reading-{number}", "table-5-2", "quick", *words)

    def run_all(self, grid_schedule: str) -> Results:
        seeds = self.sweep("six-quick", "table-5-2", "quick", "--set", "grid.seed=0,1,2")
        readings = {n: self.reading(i, s) for i, (n, s) in enumerate(READINGS.items(), start=1)}
        grid = self.sweep(f"grid-{grid_schedule}", "sweep-thesis", grid_schedule)
        long = self.sweep("six-thesis", "table-5-2", "thesis").loc[list(TABLE_5_2)]
        refits = decoders.refit_all(self.program, self.data, long, self.out / "decoders")
        return Results(long, seeds, readings, refits, grid)
