"""Checks that the device passes or fails alone. Those against the CPU are in agreement.py."""

import re

from . import runs
from .context import Context, NotRun
from .runs import sets


def require_cases_ran(c: Context, output: str) -> None:
    c.require(bool(re.search(r"\b[1-9]\d* passed, 0 failed", output)), "cases ran, and all passed")


def selftest(c: Context) -> None:
    c.run(c.program, "--version")
    c.run(c.program, "devices")
    require_cases_ran(c, c.evs("selftest", long=True).output)


def auto(c: Context) -> None:
    c.need_gpu()
    run = c.work / "auto"
    c.evs("train", *runs.BRIEF, "--epochs", 1, "--data", c.images, "--out", run, device="auto")
    found = runs.summary(run)
    c.require(found["device"].startswith("cuda:"), "--device auto picks a GPU")
    expected = c.precisions[1:] or c.precisions
    c.require(found["precision"] in expected, f"the default precision is {' or '.join(expected)}")


def quick(precision: str, c: Context) -> None:
    c.need_precision(precision)
    if c.emulated:
        raise NotRun("the emulator is too slow for it")
    run = runs.train(c, f"quick-{precision}", "quick", "--data", c.images, precision=precision)
    c.keep(run / "report.html", f"quick-{precision}.html")
    found = runs.summary(run)["measurements"]
    error = found["reconstruction"]
    retina, v1 = found["retina_round"], found["v1_oriented"]
    c.finding(f"reconstruction {error:.3f}, {retina:.0%} round, {v1:.0%} oriented")
    c.require(2.2 <= error <= 2.5, "reconstruction is from 2.2 to 2.5")
    c.require(retina >= 0.8, "80% of the retina is round")
    c.require(v1 >= 0.52, "52% of V1 is oriented")


def repeatable(c: Context) -> list[object]:
    """A GPU takes whole epochs, since a race needs many steps to show."""
    size = runs.TINY_EVSNET if c.emulated else runs.BRIEF_ANALYSIS if c.on_gpu else runs.BRIEF
    return [*size, *sets("train.schedule=constant"), "--data", c.images]


def resume(precision: str, c: Context) -> None:
    c.need_precision(precision)
    whole = runs.train(c, "whole", *repeatable(c), "--epochs", 3, precision=precision)
    resumed = runs.train(c, "resumed", *repeatable(c), "--epochs", 1, precision=precision)
    c.evs("train", "--resume", "--epochs", 3, "--out", resumed)
    c.require(runs.weights(resumed) == runs.weights(whole), "a resumed run has the same bytes")


def dependent_launch(c: Context) -> None:
    c.need_precision("fp16")
    weights = set()
    for value in ("false", "true"):
        args = [*repeatable(c), *sets(f"train.dependent_launch={value}"), "--epochs", 3]
        weights.add(runs.weights(runs.train(c, f"dependent-{value}", *args, precision="fp16")))
    c.require(len(weights) == 1, "dependent launch gives the same bytes")


def crowded(c: Context) -> None:
    """A race may need a full GPU, which one model and the program's own check never make."""
    c.need_precision("fp16")
    learned = []
    for cohort, dependent in ((36, "false"), (12, "true"), (4, "true")):
        out = c.work / f"crowded-{cohort}"
        choices = sets("train.precision=fp16", f"train.dependent_launch={dependent}")
        layout = ["--cohort", cohort, "--epochs", 1, "--out", out]
        c.evs("sweep", "sweep-default", *repeatable(c), *choices, *layout)
        learned.append({runs.weights(run) for run in (out / "runs").iterdir()})
    same = len(learned[0]) == 36 and learned[0] == learned[1] == learned[2]
    c.require(same, "36 models have the same bytes in cohorts of 36, 12 and 4")
