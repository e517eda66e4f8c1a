"""The checks, in falling order of importance."""

import functools
import importlib.util
import json
import os
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from .session import Failed, NotRun, Session


def sets(*settings: str) -> list[str]:
    return [word for setting in settings for word in ("--set", setting)]


def summary(run: Path) -> dict:
    return json.loads((run / "summary.json").read_text())


def nvidia_tool(name: str) -> str:
    path = shutil.which(name) or shutil.which(name, path="/usr/local/cuda/bin")
    if not path:
        raise NotRun(f"there is no {name}")
    return path


def tests(s: Session) -> None:
    s.run(s.programs / "evs_cuda", "--version")
    s.run(s.programs / "evs_cuda", "devices")
    required = ["EVS_REQUIRE_GPU=1"] if s.device != "cpu" else []
    s.run("env", *required, s.programs / "evs_tests", "--gtest_brief=1", "--gtest_filter=*OnGpu*")


def quick(precision: str, s: Session) -> None:
    s.evs("train", "--data", s.images, *sets(f"train.precision={precision}"), "--out", precision)
    shutil.copy(s.work / precision / "report.html", s.out / f"quick-{precision}.html")
    found = summary(s.work / precision)["measurements"]
    s.require(2.2 <= found["reconstruction"] <= 2.5, "reconstruction is from 2.2 to 2.5")
    s.require(found["retina_centre_surround"] >= 0.8, "80% of the retina is centre-surround")
    s.require(found["v1_oriented"] >= 0.52, "52% of V1 is oriented")


def resume(s: Session) -> None:
    shared = ["--data", s.images, *sets("train.schedule=constant"), "--quiet"]
    s.evs("train", *shared, "--epochs", 3, "--out", "whole")
    s.evs("train", *shared, "--epochs", 1, "--out", "resumed")
    s.evs("train", "--resume", "--epochs", 3, "--out", "resumed", "--quiet")
    weights = {(s.work / run / "model.safetensors").read_bytes() for run in ("whole", "resumed")}
    s.require(len(weights) == 1, "a resumed run has the same bytes")


def sweep(s: Session) -> None:
    grid = sets("grid.retina.activation=sigmoid,leaky_relu", "grid.v1.noise=0.5,2", "grid.seed=0,1")
    grid += [*sets("data.patches=768", "data.validation_patches=256"), "--epochs", "1", "--quiet"]
    losses = {}
    for name, layout in {
        "cpu": ["--device", "cpu"],
        "1": ["--cohort", "1"],
        "4": ["--cohort", "4"],
    }.items():
        s.evs("sweep", *grid, "--data", s.images, *layout, "--out", f"sweep-{name}")
        runs = sorted((s.work / f"sweep-{name}" / "runs").iterdir())
        losses[name] = [summary(run)["measurements"]["loss"] for run in runs]
    for size in ("1", "4"):
        errors = [abs(a / b - 1) for a, b in zip(losses[size], losses["cpu"], strict=True)]
        s.require(
            all(e <= 1e-4 for e in errors),
            f"cohorts of {size} are within {max(errors):.1g} of the CPU",
        )


def sanitizer(tool: str, s: Session) -> None:
    command = [nvidia_tool("compute-sanitizer"), "--tool", tool, "--error-exitcode", "1"]
    command += ["--target-processes", "all", "--kernel-name", "kns=_ZN3evs"]  # ours, not cuBLAS's
    try:
        s.run(
            *command, s.programs / "evs_cuda", "selftest", "--quiet", "--device", s.device, limit=25
        )
    except (Failed, NotRun) as problem:
        log = "\n".join(s.log)
        s.require(not re.search("= Invalid|Race reported|Barrier error", log), "it found no fault")
        if "Device not supported" in log:
            raise NotRun("compute-sanitizer does not support this device") from problem
        raise


def alternatives(s: Session) -> None:
    def bench(*args: object) -> None:
        s.evs("bench", "--quiet", *args, lines=30)

    bench("--out", s.out / "bench.json")
    for product in ("fused", "cublas"):
        bench("--models", "1,4", "--batch", 256, *sets(f"train.stage_product={product}"))
    bench("--models", "1,36,171", "--batch", 256, *sets("train.precision=tf32"))
    for cohort, streams in ((1, 36), (4, 9), (9, 1), (18, 2), (36, 1)):
        bench(
            "--models",
            36,
            "--batch",
            256,
            "--cohort",
            cohort,
            "--streams",
            streams,
            *sets("train.precision=tf32"),
        )


def profile(s: Session) -> None:
    command = [nvidia_tool("ncu"), "--nvtx", "--nvtx-include", "step/", "--target-processes", "all"]
    command += ["--clock-control", "none"]  # by default it would lock the card's clocks
    command += ["--set", "detailed", "--force-overwrite", "--export", str(s.out / "step")]
    try:
        s.run(
            *command,
            s.programs / "evs_cuda",
            "bench",
            "--device",
            s.device,
            "--steps",
            1,
            limit=40,
            lines=5,
        )
    except Failed as failure:
        raise NotRun("Nsight Compute does not work here") from failure


def peers(models: int, s: Session) -> None:
    if not importlib.util.find_spec("torch"):
        raise NotRun("there is no PyTorch")
    script = Path(__file__).resolve().parents[1] / "peers" / "compare.py"
    device, precision = ("cpu", "fp32") if s.device == "cpu" else ("cuda", "tf32")
    command = [sys.executable, script, "--program", s.programs / "evs_cuda", "--data", s.images]
    command += ["--device", device, "--precision", precision, "--models", models]
    s.run(*command, "--epochs", 3, "--limit", 25, "--threads", os.cpu_count(), limit=90)


def thesis(s: Session) -> None:
    s.evs("train", "thesis", "--data", s.images, "--out", "thesis")


def thesis_grid(s: Session) -> None:
    s.evs(
        "sweep",
        "sweep-default",
        "thesis",
        *sets("train.precision=tf32"),
        "--data",
        s.images,
        "--out",
        "grid",
        limit=240,
    )


ALL: dict[str, Callable[[Session], None]] = {
    "tests": tests,
    "quick": functools.partial(quick, "fp32"),
    "quick-tf32": functools.partial(quick, "tf32"),
    "resume": resume,
    "sweep": sweep,
    **{t: functools.partial(sanitizer, t) for t in ("memcheck", "racecheck", "synccheck")},
    "alternatives": alternatives,
    "profile": profile,
    "peers-36": functools.partial(peers, 36),
    "peers-1": functools.partial(peers, 1),
    "thesis": thesis,
    "thesis-grid": thesis_grid,
}
