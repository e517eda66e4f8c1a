"""Times the thesis's schedule from command to report."""

from pathlib import Path

from . import arrays, runs
from .context import Context, OutOfTime

GRID = "thesis-grid"
STUDY_OVER_GRID = (135 + 36 * 1.8) / 36  # 36 of the 171 models have 1.8 times the weights
PATIENCE = 3  # a sweep's last analyses may pass in silence


def timed(c: Context, command: str, precision: str, *presets: str) -> Path:
    c.need_precision(precision)
    out = runs.new_folder(c, "schedule")
    # Without a GPU only the commands are being tried.
    size = [] if c.on_gpu else [*runs.TINY_EVSNET, "--epochs", "2"]
    args = [*presets, "thesis", *size, *runs.in_precision(precision), "--data", c.images]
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


def table_5_2(precision: str, c: Context) -> None:
    for run in runs.runs_of(timed(c, "sweep", precision, "table-5-2")):
        found = runs.summary(run)["measurements"]
        c.finding(
            f"{run.name}: reconstruction {found['reconstruction']:.3f}, "
            f"{found['retina_round']:.0%} round, "
            f"{found['v1_oriented']:.0%} oriented"
        )
