"""Does the same work on the device and on the CPU, and compares the results.

docs/gpu-check.md gives the measurements behind the bounds.
"""

import json
from pathlib import Path

from . import arrays, runs
from .bundle import CONFIGS
from .context import Context
from .runs import sets

SWEEP_BOUNDS = {"fp32": 1e-4, "tf32": 2e-3, "fp16": 2e-3}
LOSS_BOUND = 2e-4
CLASSIC_WEIGHTS_BOUND = 1e-3
# Adam's first steps have full size however small the gradient, so they magnify its rounding.
EVSNET_WEIGHTS_BOUND = 0.15
FP16_ATOMS_BOUND = 1e-2
ENCODE_BOUND = 1e-4
ANALYZE_BOUND = 1e-3
# Those that the device computes, less those that follow from a choice of the best stimulus.
ANALYZED_COLUMNS = ["orientedness", "sta_correlation", "response_mean", "response_deviation"]


def single_model_presets() -> dict[str, str]:
    """Each one's kind of model."""
    configs = {path.stem: json.loads(path.read_bytes()) for path in sorted(CONFIGS.glob("*.json"))}
    return {
        name: config.get("model", "evsnet")
        for name, config in configs.items()
        if not {"grid", "runs"} & config.keys()
    }


PRESETS = single_model_presets()


def train_briefly(c: Context, preset: str, name: str, device: str, precision: str = "fp32") -> Path:
    model = PRESETS[preset]
    args: list[object] = [preset, *runs.BRIEF, "--epochs", 2]
    if model == "complex-cells":  # or it would first train a source, at full length
        args += sets(f"source={on_cpu(c, 'quick')}")
    if c.emulated:
        args += sets("data.patches=256")
    if model != "foldiak":  # which learns from bars
        args += ["--data", c.images]
    precision = precision if model in ("evsnet", "lca") else ""
    return runs.train(c, name, *args, precision=precision, device=device)


def on_cpu(c: Context, preset: str) -> Path:
    """Several checks share these runs."""
    run = c.work / f"{preset}-on-cpu"
    finished = (run / "report.html").exists()
    return run if finished else train_briefly(c, preset, run.name, "cpu")


def preset(name: str, c: Context) -> None:
    both = train_briefly(c, name, f"{name}-on-device", c.device), on_cpu(c, name)
    losses = [arrays.read_column(run / "metrics.csv", "loss") for run in both]
    c.require_within(arrays.largest_difference(*losses), LOSS_BOUND, "the losses agree")
    got, expected = (arrays.read_tensors(run / "model.safetensors") for run in both)
    c.require(got.keys() == expected.keys(), "both have the same tensors")
    bound = EVSNET_WEIGHTS_BOUND if PRESETS[name] == "evsnet" else CLASSIC_WEIGHTS_BOUND
    for tensor, values in expected.items():
        c.require_within(arrays.rms_difference(got[tensor], values), bound, f"{tensor} agrees")


def lca_in_fp16(c: Context) -> None:
    c.need_precision("fp16")
    both = train_briefly(c, "lca", "lca-in-fp16", c.device, "fp16"), on_cpu(c, "lca")
    losses = [arrays.read_column(run / "metrics.csv", "loss") for run in both]
    c.require_within(arrays.largest_difference(*losses), SWEEP_BOUNDS["fp16"], "the losses agree")
    atoms = [arrays.read_tensors(run / "model.safetensors")["weight"] for run in both]
    c.require_within(arrays.rms_difference(*atoms), FP16_ATOMS_BOUND, "the atoms agree")


def responses(c: Context, run: Path, layer: str, device: str) -> arrays.Values:
    out = c.work / "responses.npy"
    out.unlink(missing_ok=True)
    args = ["--input", run / "sample_patches.npy", "--layer", layer, "--out", out]
    c.evs("encode", run, *args, device=device)
    return arrays.read_npy(out)


def encode(c: Context) -> None:
    for name, layers in {"quick": ["retina", "v1", "reconstruction"], "lca": ["code"]}.items():
        for layer in layers:
            both = [responses(c, on_cpu(c, name), layer, device) for device in (c.device, "cpu")]
            c.require_within(arrays.largest_difference(*both), ENCODE_BOUND, f"{layer} agrees")


def analyze(c: Context) -> None:
    both = {c.work / "analysis-on-device": c.device, c.work / "analysis-on-cpu": "cpu"}
    for out, device in both.items():
        c.evs("analyze", on_cpu(c, "quick"), "--out", out, device=device)
    for column in ANALYZED_COLUMNS:
        values = [arrays.read_column(out / "units.csv", column) for out in both]
        c.require_within(arrays.largest_difference(*values), ANALYZE_BOUND, f"{column} agrees")
    for probe in ("retina-sta.npy", "v1-sta.npy"):
        values = [arrays.read_npy(out / "probes" / probe) for out in both]
        c.require_within(arrays.largest_difference(*values), ANALYZE_BOUND, f"{probe} agrees")


def sweep_losses(c: Context, device: str, precision: str, *layout: object) -> list[float]:
    """In the order of the settings, since a run's name depends on its precision."""
    out = runs.new_folder(c, "sweep")
    grid = sets("grid.retina.activation=sigmoid,leaky_relu", "grid.v1.noise=0.5,2", "grid.seed=0,1")
    size = [*sets("data.patches=768", "data.validation_patches=256"), *runs.BRIEF_ANALYSIS]
    args = [*grid, *(runs.TINY_EVSNET if c.emulated else size), *runs.in_precision(precision)]
    c.evs("sweep", *args, *layout, "--epochs", 1, "--data", c.images, "--out", out, device=device)
    runs.require_used(c, runs.runs_of(out), device, precision)
    losses = {}
    for found in map(runs.summary, runs.runs_of(out)):
        settings = found["settings"]
        key = settings["retina"]["activation"], settings["v1"]["noise"], settings["seed"]
        losses[key] = found["measurements"]["loss"]
    c.require(len(losses) == 8, "all 8 runs finished")
    return [losses[key] for key in sorted(losses)]


def sweep(precision: str, c: Context) -> None:
    c.need_precision(precision)
    expected = sweep_losses(c, "cpu", "fp32")
    # A cohort of 8 mixes the activations.
    for cohort in (1, 4, 8):
        got = sweep_losses(c, c.device, precision, "--cohort", cohort)
        what = f"cohorts of {cohort} give the CPU's losses"
        c.require_within(arrays.each_difference(got, expected), SWEEP_BOUNDS[precision], what)
