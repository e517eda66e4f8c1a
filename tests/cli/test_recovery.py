"""No command loses work, and what is damaged or interrupted can be carried on."""

import json
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    BRIEF_ANALYSIS,
    FEW_PATCHES,
    PROGRAM,
    TINY,
    column,
    contents,
    evs,
    refused,
    results,
    sets,
    start,
    summary,
    table,
    wait_until,
)

SEEDS = [*sets("grid.seed=0,1,2"), "--epochs", 2]


@pytest.fixture
def run(finished):
    return shutil.copytree(finished, Path("run"))


@pytest.fixture
def members(tiny):
    evs("sweep", *tiny, *SEEDS)
    return [Path("sweep/runs", row["name"]) for row in table("sweep/results.csv")]


def encode(run, out="responses.npy"):
    return ["encode", run, "--input", f"{run}/sample_patches.npy", "--layer", "v1", "--out", out]


@pytest.mark.parametrize("name", ["patches", "encode", "bench"])
def test_a_file_is_replaced_only_by_force_and_never_in_a_run(run, images, name):
    words, ending, own = {
        "patches": (["patches", *FEW_PATCHES, "--data", images, "--out"], "npy", "fields/v1.npy"),
        "encode": (encode("run")[:-1], "npy", "fields/v1.npy"),
        "bench": (["bench", *TINY, "--models", 1, "--steps", 1, "--out"], "json", "summary.json"),
    }[name]
    mine = Path(f"mine.{ending}")
    mine.write_text("a week's work")
    refused(*words, mine, cause="--force")
    evs(*words, mine, "--force")
    assert mine.read_bytes() != b"a week's work"
    Path("link").symlink_to("run")
    for out in (f"run/{own}", f"link/{own}", f"run/new/new.{ending}"):
        refused(*words, out, "--force", cause="lies in the run")


def test_our_own_figures_are_never_data_and_never_hide_any(images):
    shutil.copytree(images, "d/scenes")
    shutil.copy(images / "0.png", "d")
    np.save("filters.npy", np.random.default_rng(0).normal(size=(3, 6, 6)))
    evs("train", *TINY, "--epochs", 1, "--data", "d", "--out", "d")
    evs("analyze", "filters.npy", "--out", "d/scenes")
    evs("train", *TINY, "--epochs", 1, "--data", "d", "--out", "next")
    assert summary("next")["data"]["images"] == 4
    assert summary("next")["data"]["hash"] == summary("d")["data"]["hash"]


def test_an_interrupted_extension_keeps_the_result_and_can_end_anywhere(run, tiny):
    evs(*encode("run", "before.npy"))
    process = start("train", "--resume", "--epochs", 1e6)
    wait_until(lambda: summary("run")["epochs_done"] > 5)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert "after 5 epochs" in evs(*encode("run")).stderr
    assert np.array_equal(np.load("responses.npy"), np.load("before.npy"))
    evs("analyze", "run", "--out", "analysis")
    done = summary("run")["epochs_done"]
    refused("train", "--resume", "--epochs", done - 1, cause=f"has done {done} epochs")
    evs("train", "--resume", "--epochs", done + 3)
    evs("train", *tiny, "--epochs", done + 3, "--out", "whole")
    assert results("run") == results("whole")


@pytest.mark.parametrize("change", ["analysis.resamples=199", "train.checkpoint_every=7"])
def test_how_runs_are_measured_or_saved_is_not_what_they_are(members, change):
    stamps = [(run / "model.safetensors").stat().st_mtime_ns for run in members]
    key, value = change.split("=")
    evs("train", "--resume", *sets(change), "--out", members[0])
    assert "3 of 3 runs finished" in evs("gather", "sweep").stderr
    assert "0 to train" in evs("sweep", "--resume", *sets(change)).stderr
    rows = table("sweep/results.csv")
    assert [(row["name"], row[key]) for row in rows] == [(run.name, value) for run in members]
    assert stamps == [(run / "model.safetensors").stat().st_mtime_ns for run in members]
    refused("train", "--resume", "--epochs", 3, "--out", members[0], cause="out of the sweep")


def test_a_sweep_refuses_a_shorter_file_of_patches(rng):
    np.save("all.npy", rng.normal(size=(1000, 5)))
    np.save("few.npy", rng.normal(size=(100, 5)))
    evs("sweep", "pca", *sets("units=2", "train.batch_size=10"), *SEEDS, "--data", "all.npy")
    refused("sweep", "--resume", "--data", "few.npy", cause="other data")
    refused("sweep", "--resume", *sets("grid.seed=5"), "--data", "few.npy", cause="other data")


@pytest.mark.parametrize("name", ["0.10", "01", "1e3", "true"])
def test_a_path_that_looks_like_a_number_stays_as_typed(name):
    assert f"source = {name}\n" in evs("settings", "complex-cells", *sets(f"source={name}")).stdout


def test_analysis_stores_its_settings_and_needs_no_checkpoint(run):
    loss = summary("run")["measurements"]["loss"]
    (run / "checkpoint.safetensors").unlink()
    evs("analyze", "run", *sets("analysis.resamples=199"))
    assert summary("run")["settings"]["analysis"]["resamples"] == 199
    assert json.loads((run / "config.json").read_text())["analysis"]["resamples"] == 199
    assert summary("run")["measurements"]["loss"] == loss
    assert (run / "figures/loss.svg").exists()


def test_a_comparison_has_every_layers_measurements(finished):
    evs("train", "energy-model", *sets("units=2"), *BRIEF_ANALYSIS, "--out", "energy")
    evs("compare", finished, "energy")
    assert np.isnan(column("comparison/comparison.csv", "subunits")).tolist() == [True] * 3 + [
        False
    ]


@pytest.mark.parametrize("also", [[], ["config.json"]])
def test_a_damaged_summary_marks_its_run_and_the_sweep_goes_on(members, also):
    for name in ("summary.json", *also):
        (members[1] / name).write_text('{"format_vers')
    before = contents(members[1])
    assert "1 is damaged" in evs("gather", "sweep").stderr
    assert members[1].name in evs("sweep", "--resume", *sets("grid.seed=0,1,2,3"), status=1).stderr
    statuses = [row["status"] for row in table("sweep/results.csv")]
    assert statuses == ["finished", "damaged", "finished", "finished"]
    assert contents(members[1]) == before


def flip_last_weight(path):
    data = bytearray(path.read_bytes())
    data[-3] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    "lost",
    [
        "model.safetensors",
        "fields/v1.npy",
        "report.html",
        "units.csv",
        "metrics.csv",
        "sample_patches.npy",
    ],
)
def test_resuming_rebuilds_what_is_missing(run, finished, lost):
    (run / lost).unlink()
    assert "rebuilt" in evs("train", "--resume").stderr
    assert results("run") == results(finished)


def test_damaged_weights_are_noticed_and_rebuilt(members):
    whole = [results(run) for run in members]
    flip_last_weight(members[0] / "model.safetensors")
    (members[1] / "fields/v1.npy").write_bytes(b"\x93NUMPY")
    refused(*encode(members[0]), cause="rebuilds it from the checkpoint")
    evs("gather", "sweep")
    assert "2 to train" in evs("sweep", "--resume").stderr
    assert [results(run) for run in members] == whole


@pytest.mark.parametrize("as_typed", [True, False])
def test_a_sweep_killed_after_its_first_file_goes_on(tiny, as_typed):
    evs("slurm", *tiny, *SEEDS, "--shards", 1)
    for name in ("config.json", "job.sbatch"):
        Path("sweep", name).unlink()
    done = evs("sweep", *([*tiny, *SEEDS] if as_typed else ["--resume"]))
    assert "3 of 3 runs finished" in done.stderr


@pytest.mark.parametrize("second", [[], ["--resume"]])
def test_two_processes_share_one_sweep(tiny, second):
    arguments = [
        "sweep",
        *tiny,
        *sets("grid.seed=0,1", "data.patches=4000"),
        "--epochs",
        200,
        "--threads",
        1,
    ]
    first = start(*arguments)
    wait_until(lambda: any(Path("sweep").glob("runs/*/summary.json")))
    for process in (start(*arguments, *second), first):
        message = process.communicate()[1]
        assert process.returncode == 0, message
        assert "2 of 2 runs finished" in message


def test_the_printed_command_resumes_a_run_whatever_it_is_called(tiny):
    out = "it's my $run"
    process = start("train", *tiny, "--epochs", 1e6, "--out", out)
    wait_until(Path(out, "checkpoint.safetensors").exists)
    process.terminate()
    printed = process.communicate()[1].split("To continue: evs_cuda")[1].strip()
    epochs = summary(out)["epochs_done"]
    subprocess.run(
        f"{PROGRAM} {printed} --device cpu --quiet --epochs {epochs}", shell=True, check=True
    )
    assert summary(out)["status"] == "finished"


def test_settings_that_depend_on_others_are_settled_once(tiny, images):
    grid = [
        *tiny,
        *sets("grid.train.encoder_rate=1,2,4", "train.reference_contrast=0.18"),
        "--epochs",
        1,
    ]
    for shard in ("0/2", "1/2"):
        evs("sweep", *grid, "--shard", shard)
    for again in (grid, sets("analysis.resamples=199")):
        assert "0 to train, 3 over" in evs("sweep", *again, "--resume").stderr
    member = Path("sweep/runs", table("sweep/results.csv")[1]["name"])
    evs("train", member / "config.json", "--data", images)
    assert summary("run")["settings"] == summary(member)["settings"]
