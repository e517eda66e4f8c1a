"""Times the thesis's schedule from command to report."""

import math
import statistics
from pathlib import Path

from . import arrays, runs
from .context import Context, OutOfTime

GRID = "thesis-grid"
STUDY_OVER_GRID = (135 + 36 * 1.8) / 36  # 36 of the 171 models have 1.8 times the weights
PATIENCE = 3  # a sweep's last analyses may pass in silence
SEEDS = "0,1,2"
SHARES = [f"{layer}_{kind}" for layer in ("retina", "v1") for kind in ("round", "oriented", "dead")]
LEAST_SCATTER = 0.015  # three seeds may happen to agree, but one unit of a retina is 0.01
MOST_SCATTERS = 3


def timed(c: Context, command: str, precision: str, *presets: str) -> Path:
    c.need_precision(precision)
    out = runs.new_folder(c, "schedule")
    # Without a GPU only the commands are being tried.
    size = [] if c.on_gpu else [*runs.TINY_EVSNET, "--epochs", "2"]
    args = [
        *presets[:1],
        "thesis",
        *presets[1:],
        *size,
        *runs.in_precision(precision),
        "--data",
        c.images,
    ]
    seconds = c.evs(command, *args, "--out", out, long=True, patience=PATIENCE).seconds
    finished = runs.runs_of(out) if command == "sweep" else [out]
    runs.require_used(c, finished, c.device, precision)
    c.finding(f"{len(finished)} in {precision}: {seconds:.1f} s from command to report")
    result: dict[str, object] = {"precision": precision, "seconds": seconds}
    if command == "sweep":
        c.record(result | {"runs": arrays.read_table(out / "results.csv")})
    else:
        c.record(result | {"summary": runs.summary(out)})
    return out


def fastest(c: Context) -> str:
    return c.precisions[-1]


def one_model(c: Context) -> None:
    timed(c, "train", fastest(c))


def grid(c: Context) -> None:
    timed(c, "sweep", fastest(c), "sweep-default")


def study(c: Context) -> None:
    needed = STUDY_OVER_GRID * c.seconds_of.get(GRID, 0)
    # The estimate is high, since it multiplies the start and the end too.
    if needed > 0 and 0.8 * needed > c.time_left():
        raise OutOfTime(f"it needs about {needed:.0f} s; run it with --only thesis-study")
    timed(c, "sweep", fastest(c), "sweep-thesis")


def shares_by_model(precision: str, c: Context) -> dict[str, list[dict]]:
    out = timed(c, "sweep", precision, "table-5-2", *runs.sets(f"grid.seed={SEEDS}"))
    found: dict[str, list[dict]] = {}
    for run in runs.runs_of(out):
        found.setdefault(run.name.rsplit("-", 1)[0], []).append(runs.summary(run)["measurements"])
    return found


def gap_in_scatters(first: list[float], second: list[float]) -> float:
    """The difference of the means, in standard deviations of the seeds."""
    scatter = math.sqrt((statistics.variance(first) + statistics.variance(second)) / 2)
    return abs(statistics.mean(first) - statistics.mean(second)) / max(scatter, LEAST_SCATTER)


def largest_gap(first: list[dict], second: list[dict]) -> float:
    return max(gap_in_scatters([m[s] for m in first], [m[s] for m in second]) for s in SHARES)


def table_5_2(c: Context) -> None:
    """FP16 must give each model the kinds of field that FP32 does."""
    half, single = shares_by_model("fp16", c), shares_by_model("fp32", c)
    c.finding(f"FP32 / FP16, in percent: {', '.join(SHARES)}")
    for model in single:
        means = [[statistics.mean(m[s] for m in p[model]) for p in (single, half)] for s in SHARES]
        cells = "  ".join(f"{100 * a:3.0f} /{100 * b:3.0f}" for a, b in means)
        c.finding(f"{model}  {cells}  gap {largest_gap(single[model], half[model]):.1f}")
    worst = max(largest_gap(single[model], half[model]) for model in single)
    c.require_within(worst, MOST_SCATTERS, "the shares agree, in the seeds' deviations,")
    if c.on_gpu:  # elsewhere the models are too briefly trained to differ
        unlike = min(largest_gap(single[a], half[b]) for a in single for b in half if a != b)
        c.require(unlike > MOST_SCATTERS, f"unlike models do not agree (found {unlike:.1f})")
