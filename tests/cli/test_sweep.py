import json
import os
import random
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    BRIEF_ANALYSIS,
    FEW_PATCHES,
    column,
    evs,
    needs_emulator,
    refused,
    results,
    sets,
    start,
    table,
    wait_until,
)
from PIL import Image

MIXED = sets("grid.retina.activation=sigmoid,leaky_relu", "grid.v1.noise=0.5,2", "grid.seed=0,1")


def runs(sweep):
    return {run.name: results(run) for run in Path(sweep, "runs").iterdir()}


@pytest.mark.parametrize(
    "layout",
    [
        ["--device", "cpu"],
        pytest.param(["--device", "emulated", "--cohort", 1], marks=needs_emulator),
        pytest.param(["--device", "emulated", "--cohort", 3], marks=needs_emulator),
        pytest.param(
            ["--device", "emulated:0", "--cohort", 8, "--streams", 1], marks=needs_emulator
        ),
    ],
)
def test_each_member_matches_the_same_model_alone(tiny, images, layout):
    evs("sweep", *tiny, *MIXED, *sets("grid.v1.units=10,5"), "--epochs", 2, *layout)
    rows = table("sweep/results.csv")
    assert [row["status"] for row in rows] == ["finished"] * 16
    for row in rows:
        member = Path("sweep/runs", row["name"])
        shared = ["--data", images, "--threads", 1, *layout[:2]]
        evs("train", member / "config.json", *shared, "--out", row["name"])
        alone = column(Path(row["name"], "metrics.csv"), "loss")
        assert np.allclose(column(member / "metrics.csv", "loss"), alone, atol=1e-4, rtol=0)
        assert float(row["loss"]) == pytest.approx(alone[-1], abs=1e-4)
        assert "cpu" not in layout or results(member) == results(row["name"])
    used = {json.loads(p.read_text())["device"] for p in Path("sweep").glob("runs/*/summary.json")}
    assert len(used) == (2 if "emulated" in layout else 1)


@pytest.mark.parametrize(
    "layout",
    [
        ["--epochs", 20, *sets("data.patches=5000")],
        pytest.param(["--epochs", 6, "--device", "emulated", "--cohort", 4], marks=needs_emulator),
    ],
)
def test_a_sweep_killed_at_random_moments_ends_as_one_left_alone(tiny, layout):
    arguments = ["sweep", *tiny, *MIXED, *layout, "--checkpoint-seconds", 0.001]
    began = time.monotonic()
    evs(*arguments, "--out", "whole")
    seconds = time.monotonic() - began
    moments = random.Random(0)
    for _ in range(4):
        process = start(*arguments, "--resume")
        wait_until(lambda: any(Path("sweep").glob("runs/*/checkpoint.safetensors")))
        time.sleep(moments.uniform(0, seconds / 5))
        process.kill()
        process.communicate()
    evs(*arguments, "--resume")
    ours, whole = runs("sweep"), runs("whole")
    for run in (*ours.values(), *whole.values()):
        del run["report.html"]  # it names the GPUs that the run happened to get
    assert ours == whole


def test_shards_together_give_one_sweep(tiny):
    arguments = ["sweep", *tiny, *MIXED, "--epochs", 2]
    evs(*arguments, "--out", "whole")
    for shard in [start(*arguments, "--shard", f"{i}/3") for i in range(3)]:
        message = shard.communicate()[1]
        assert shard.returncode == 0, message
    assert runs("sweep") == runs("whole")
    for name in ("results.csv", "groups.csv", "report.html"):
        assert Path("sweep", name).read_bytes() == Path("whole", name).read_bytes()


def test_resuming_trains_only_the_values_that_were_added(tiny):
    evs("sweep", *tiny, *sets("grid.seed=0,1"), "--epochs", 2)
    stamps = {p: p.stat().st_mtime_ns for p in Path("sweep/runs").rglob("*")}
    refused("sweep", *tiny, *sets("grid.seed=0,1,2"), "--epochs", 2, cause="--resume")
    done = evs("sweep", *tiny, *sets("grid.seed=2,1"), "--epochs", 2, "--resume")
    assert "1 to train" in done.stderr
    assert all(p.stat().st_mtime_ns == stamp for p, stamp in stamps.items())
    assert sorted(column("sweep/results.csv", "seed")) == [0, 1, 2]
    losses = column("sweep/results.csv", "loss")
    assert column("sweep/groups.csv", "loss") == pytest.approx([losses.mean()], 1e-5)
    assert column("sweep/groups.csv", "loss_sd") == pytest.approx([losses.std(ddof=1)], 1e-4)
    assert "0 to train" in evs("sweep", "--resume").stderr


@pytest.mark.parametrize("change", ["seed=5", "data.seed=5"])
def test_other_images_cannot_join_a_sweep(tiny, images, change):
    evs("sweep", *tiny, "--epochs", 1)
    Image.open(images / "0.png").rotate(180).save("other.png")
    refused("sweep", *tiny[:-1], "other.png", *sets(change), "--resume", cause="other data")


@pytest.mark.parametrize("device", ["cpu", pytest.param("emulated:0", marks=needs_emulator)])
def test_one_diverging_model_leaves_the_others_alone(tiny, device):
    shared = [*tiny, "--epochs", 2, "--device", device, "--cohort", 2]
    done = evs("sweep", *shared, *sets("grid.train.learning_rate=1e30,2e-3"), status=1)
    assert "1 of 2 runs did not finish" in done.stderr
    failed, healthy = table("sweep/results.csv")
    assert failed["status"] == "failed"
    assert "epoch 1" in failed["failure"]
    evs("sweep", *shared, *sets("grid.train.learning_rate=1e-3,2e-3"), "--out", "calm")
    assert runs("sweep")[healthy["name"]] == runs("calm")[healthy["name"]]


def test_a_grid_may_vary_its_data_and_list_its_runs(tiny):
    listed = [{"data": {"seed": 1}}, {"grid": {"data.seed": [1, 2], "train.epochs": [1, 2]}}]
    Path("grid.json").write_text(json.dumps({"train": {"epochs": 1}, "runs": listed}))
    evs("sweep", "grid.json", *tiny)
    summaries = [json.loads(p.read_text()) for p in Path("sweep").glob("runs/*/summary.json")]
    assert sorted(s["epochs_done"] for s in summaries) == [1, 1, 2, 2]
    assert len({s["data"]["hash"] for s in summaries}) == 2


def test_a_dry_run_lists_the_runs_and_writes_nothing():
    lines = evs("sweep", "sweep-thesis", "--dry-run").stdout.splitlines()
    assert sum(line.endswith("patches 213 MB") for line in lines) == 171
    assert not os.listdir()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (sets("grid.v1.noise=1,2,-3"), "not -3"),
        (sets("grid.train.batch_size=8,4096"), "do not fill one batch"),
        (sets("grid.data.min_contrast=0.1,0.5"), "too little contrast"),
        (
            sets(*(f"grid.{k}={list(range(50))}" for k in ("seed", "v1.noise", "v1.beta"))),
            "125000 runs",
        ),
        (["--shard", "3/3"], "counted from 0"),
        (["--shard", "1"], "I/N"),
    ],
)
def test_a_bad_grid_is_refused_before_any_run(tiny, arguments, cause):
    refused("sweep", *tiny, *arguments, cause=cause)


def test_the_slurm_script_trains_its_shards_whatever_the_folder_is_called(tiny):
    out = "it's $(touch hacked) `x` {a}"
    evs(
        "slurm",
        *tiny,
        *sets("grid.seed=0,1,2"),
        "--epochs",
        1,
        "--shards",
        2,
        "--device",
        "cpu",
        "--out",
        out,
    )
    script = Path(out, "job.sbatch").resolve()
    assert "#SBATCH --array=0-1" in script.read_text()
    for task, finished in (("0", 2), ("1", 3)):
        variables = os.environ | {"SLURM_ARRAY_TASK_ID": task, "SLURM_CPUS_PER_TASK": "1"}
        subprocess.run(["bash", script], env=variables, check=True, capture_output=True)
        assert f"{finished} of 3 runs finished" in evs("gather", out).stderr
    assert os.listdir() == [out]


def test_a_setting_with_resume_is_laid_over_the_stored_grid(images):
    small = [*FEW_PATCHES, *BRIEF_ANALYSIS, *sets("train.batch_size=32"), "--epochs", 1]
    evs("sweep", "pca", *small, *sets("grid.units=2,3"), "--data", images)
    evs("sweep", "--resume", *sets("grid.seed=0,1"))
    runs = {(row["model"], row["units"], row["seed"]) for row in table("sweep/results.csv")}
    assert runs == {("pca", units, seed) for units in "23" for seed in "01"}
    refused("sweep", "pca", *sets("grid.model=pca,lca"), "--out", "mixed", cause='under "runs"')
