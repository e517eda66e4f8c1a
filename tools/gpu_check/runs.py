"""Trains runs and sweeps, and checks that they used the device and precision that were asked."""

import json
import shutil
from pathlib import Path

from .context import Context


def sets(*settings: str) -> list[str]:
    return [word for setting in settings for word in ("--set", setting)]


FEW_PATCHES = sets("data.patches=1024", "data.validation_patches=256")
BRIEF_ANALYSIS = sets("analysis.curvature_units=1", "analysis.noise_stimuli=1024")
BRIEF_ANALYSIS += sets("analysis.noise_draws=2", "analysis.size_units=2")
BRIEF = [*FEW_PATCHES, *BRIEF_ANALYSIS]
TINY_EVSNET = [
    *sets("data.patch_size=6", "retina.units=7", "v1.units=10"),
    *sets("data.patches=512", "data.validation_patches=256"),
    *BRIEF_ANALYSIS,
]


def in_precision(precision: str) -> list[str]:
    return sets(f"train.precision={precision}")


def summary(run: Path) -> dict:
    return json.loads((run / "summary.json").read_text())


def weights(run: Path) -> bytes:
    return (run / "model.safetensors").read_bytes()


def require_used(c: Context, runs: list[Path], device: str, precision: str) -> None:
    """A run that fell back to the CPU, or to another precision, would pass for the wrong reason."""
    summaries = [summary(run) for run in runs]
    c.require(all(s["device"].startswith(device) for s in summaries), f"it ran on {device}")
    if precision:
        c.require({s["precision"] for s in summaries} == {precision}, f"it ran in {precision}")


def new_folder(c: Context, name: str) -> Path:
    shutil.rmtree(c.work / name, ignore_errors=True)
    return c.work / name


def train(c: Context, name: str, *args: object, precision: str = "", device: str = "") -> Path:
    """Only EVSNet and LCA have a precision."""
    run = new_folder(c, name)
    chosen = in_precision(precision) if precision else []
    c.evs("train", *args, *chosen, "--out", run, device=device)
    require_used(c, [run], device or c.device, precision)
    return run


def runs_of(sweep: Path) -> list[Path]:
    return sorted(path.parent for path in sweep.glob("runs/*/summary.json"))
