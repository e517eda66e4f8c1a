"""Times the alternatives behind the defaults with `evs_cuda bench`."""

import json

from . import runs
from .context import Context
from .runs import sets

TILES = ("64x64", "128x64", "128x128")
UPDATE_OPTIONS = [
    *(["--update-tile", tile] for tile in TILES),
    ["--streaming"],
    ["--half-moments"],
]
PATIENCE = 2  # a large grid is timed in silence
DEPENDENT = sets("train.dependent_launch=true")


def bench(c: Context, precision: str, *args: object) -> str:
    c.need_precision(precision)
    size = [] if c.on_gpu else runs.TINY_EVSNET  # elsewhere only the commands are being tried
    shared = ["--batch", 256, *size, *runs.in_precision(precision)]
    return c.evs("bench", *shared, *args, long=True, patience=PATIENCE).output


def label(args: tuple[object, ...]) -> str:
    return " ".join(str(word) for word in args if word != "--set")


def time_steps(c: Context, precision: str, models: list[int], *args: object) -> None:
    out = c.work / "bench.json"
    out.unlink(missing_ok=True)
    bench(c, precision, "--models", ",".join(map(str, models)), *args, "--out", out)
    found = json.loads(out.read_text())
    c.record({"options": label(args), **found})
    c.require(found["precision"] == precision, f"it ran in {precision}")
    if not c.entry.findings:
        c.finding("models  cohort  streams    us/step  us/model-step  options")
    for t in found["timings"]:
        step = 1e6 * t["step_seconds"]
        layout = f"{t['models']:6} {t['cohort']:7} {t['streams']:8}"
        c.finding(f"{layout} {step:10.1f} {step / t['models']:14.2f}  {precision} {label(args)}")


def rates(c: Context) -> None:
    c.need_gpu()
    c.finding(c.evs("bench", "--rates").output.rstrip())


def usual_grids(precision: str, c: Context) -> None:
    time_steps(c, precision, [1, 4, 36, 171])


def update(c: Context) -> None:
    for models in (32, 128):
        for option in UPDATE_OPTIONS:
            args = ("--models", models, "--cohort", models, *option)
            table = bench(c, "fp16", "--only", "update", "--quiet", *args)
            c.finding(f"{label(args)}\n{table.rstrip()}\n")


def single(c: Context) -> None:
    for rows in (16, 32, 64):
        time_steps(c, "fp16", [1], "--rows", rows)
    time_steps(c, "fp16", [1], "--rows", 16, *DEPENDENT)


def options(c: Context) -> None:
    """What helps the update alone may not help a whole step, whose kernels share the cache."""
    for option in [*UPDATE_OPTIONS, DEPENDENT]:
        time_steps(c, "fp16", [36], *option)


def cohorts(c: Context) -> None:
    for rows in (64, 32):
        for cohort in (8, 16, 32, 64):
            models = [cohort * streams for streams in (1, 2, 3, 4)]
            time_steps(c, "fp16", models, "--rows", rows, "--cohort", cohort, "--streams", 4)


def cublas(c: Context) -> None:
    for product in ("fused", "cublas"):
        time_steps(c, "fp32", [1, 4], *sets(f"train.stage_product={product}"))
    for cohort, streams in ((1, 36), (4, 9), (18, 2), (36, 1)):
        time_steps(c, c.precisions[:2][-1], [36], "--cohort", cohort, "--streams", streams)
