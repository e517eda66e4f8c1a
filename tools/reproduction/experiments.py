"""The experiments. Each part ends as a table with a row for each run."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from reproduction import decoders, extensions, figures, spectra, thesis
from reproduction.results import NOISY_V1, PARTS, READINGS, UNTRAINED, table_path

SETTINGS = ["seed", "train.epochs", "train.precision", "input_noise", "data.cone_compression"] + [
    f"{stage}.{key}" for stage in ("retina", "v1") for key in ("noise", "metabolic_weight")
]


def unit_figures(run: Path) -> dict[str, float]:
    """What the claims need and a run's summary lacks."""
    found = {}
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
            "invariant_circular_variance": live[live.f1_f0 < 1].circular_variance.median(),
        }
        found.update({f"{layer}_{name}": float(value) for name, value in own.items()})
    return found | (spectra.power_figures(run) if "retina_skewness" in found else {})


def read_sweep(folder: Path) -> pd.DataFrame:
    """Indexed by the model's name in the thesis."""
    runs = pd.read_csv(folder / "results.csv")
    paths = [folder / "runs" / name for name in runs.name]
    summaries = [json.loads((path / "summary.json").read_text()) for path in paths]
    measured = pd.DataFrame(
        {"device": summary["device"], "images": summary["data"]["images"]}
        | summary["measurements"]
        | unit_figures(path)
        for path, summary in zip(paths, summaries, strict=True)
    )
    runs["path"] = paths
    runs = runs.join(measured.drop(columns=runs.columns, errors="ignore"))
    runs.index = runs.name.str.rsplit("-", n=1).str[0].rename("model")
    return runs[["path", *(key for key in SETTINGS if key in runs), *measured.columns]]


@dataclass
class Experiments:
    program: str
    data: str
    out: Path
    grid_schedule: str
    options: list[str]

    def sweep(
        self, name: str, *configs: str, settings: Sequence[str] = (), data: str = ""
    ) -> pd.DataFrame:
        folder = self.out / "sweeps" / name
        command = [self.program, "sweep", *configs]
        for setting in settings:
            command += ["--set", setting]
        command += ["--data", data or self.data, "--out", str(folder)]
        subprocess.run([*command, "--resume", *self.options], check=True)
        return read_sweep(folder)

    def six(self, schedule: str, *settings: str) -> pd.DataFrame:
        runs = self.sweep(f"six-{schedule}", "table-5-2", schedule, settings=settings)
        figures.draw_fields(runs[runs.seed == 0], self.out / f"fields-{schedule}.png")
        return runs

    def default_runs(self) -> pd.DataFrame:
        return self.runs_of("six-quick").loc[[thesis.DEFAULT]]

    def patches_of(self, run: Path) -> np.ndarray:
        return extensions.patches_of(self.program, self.data, run, self.out / "patches.npy")

    def with_skewness(self, runs: pd.DataFrame) -> pd.DataFrame:
        return runs.assign(skewness=[extensions.skewness(self.patches_of(p)) for p in runs.path])

    def negated(self) -> pd.DataFrame:
        patches = -self.patches_of(self.default_runs().path.iloc[0])
        file = self.out / "negated.npy"
        np.save(file, patches)
        runs = self.sweep("negated", "quick", settings=[extensions.SEEDS], data=str(file))
        return runs.assign(skewness=extensions.skewness(patches))

    def zeroed_normalization(self, part: str) -> pd.DataFrame:
        runs = self.extension("normalization")
        rows = [
            extensions.without_normalization(self.program, run, self.out / part / run.name)
            for run in runs.path
        ]
        described = runs[["seed", "images", "train.epochs", "device"]]
        return pd.concat([described, pd.DataFrame(rows, runs.index)], axis=1)

    def pathway(self, part: str) -> pd.DataFrame:
        preset, shared = extensions.PATHWAYS[part]
        tables = []
        for seed, source in self.default_runs()[["seed", "path"]].to_numpy():
            settings = [*shared, f"seed={seed}", f"source={source}"]
            tables.append(self.sweep(f"{part}-{seed}", preset, settings=settings))
        return pd.concat(tables)

    def extension(self, part: str) -> pd.DataFrame:
        if part == "negated":
            return self.negated()
        if part == "normalization-zeroed":
            return self.zeroed_normalization(part)
        if part in extensions.PATHWAYS:
            return self.pathway(part)
        preset, settings = extensions.VARIANTS[part]
        runs = self.sweep(part, preset, settings=[*settings, extensions.SEEDS])
        if part == "normalization":
            return runs.assign(like_over_unlike=runs.path.map(extensions.like_over_unlike))
        return self.with_skewness(runs) if part == "cone-compression" else runs

    def runs_of(self, part: str) -> pd.DataFrame:
        if part in extensions.PARTS:
            return self.extension(part)
        if part in READINGS:
            return self.sweep(part, "table-5-2", "quick", settings=READINGS[part])
        if part in decoders.FITS:
            runs = self.runs_of("six-quick").query("seed == 0")
            return decoders.refit(part, self.program, self.data, runs, self.out / "decoders")
        if part == "six-quick":
            runs = self.six("quick", extensions.SEEDS)
            return runs.assign(skewness=extensions.skewness(self.patches_of(runs.path.iloc[0])))
        if part == "untrained":
            return self.sweep(part, "quick", settings=UNTRAINED)
        if part == "six-thesis":
            return self.six("thesis")
        if part == "noisy-v1-thesis":
            return self.sweep(part, "sweep-default", "thesis", settings=NOISY_V1)
        return self.sweep(part, part, self.grid_schedule)

    def run(self, parts: list[str] | None) -> None:
        """A part that has its table is not run again."""
        for part in PARTS if parts is None else parts:
            table = table_path(self.out, part)
            if table.exists():
                continue
            print(f"== {part}", flush=True)
            runs = self.runs_of(part).drop(columns="path", errors="ignore")
            table.parent.mkdir(exist_ok=True)
            runs.to_csv(table.with_suffix(".part"), float_format="%.5g")
            table.with_suffix(".part").replace(table)
