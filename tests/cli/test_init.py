"""init=RUN starts a new run from another's weights."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    BRIEF_ANALYSIS,
    FEW_PATCHES,
    column,
    evs,
    refused,
    results,
    sets,
    summary,
    table,
    tensors,
    texture,
)
from PIL import Image

SMALL = [*FEW_PATCHES, *BRIEF_ANALYSIS, "--set", "train.batch_size=20", "--epochs", 2]
FROZEN = ["--set", "train.learning_rate=0"]


@pytest.fixture
def others():
    Path("others").mkdir()
    Image.fromarray(texture(9) // 2 + 60).save("others/0.png")
    return ["--data", "others"]


def weights(run):
    return tensors(Path(run, "model.safetensors"))


@pytest.mark.parametrize(
    ("model", "own", "anew"),
    [
        ("quick", ["v1.units=9"], ("running_mean", "running_var")),
        ("lca", ["units=9"], ()),
        ("sparse-coding", ["units=9"], ("variance", "squared_length")),
        ("ica", [], ("mean",)),
        ("pca", ["units=9"], ("mean", "variance")),
        ("autoencoder", [], ()),
        ("winner-take-all", ["units=9"], ("mean",)),
        ("foldiak", ["data.normalization=none"], ()),
        ("karklin-simoncelli", ["units=9"], ("mean", "covariance", "price", "mean_response")),
        ("lgn-v1", ["units=9"], ()),
        ("complex-cells", ["units=4", "source_epochs=1"], ("input_scale", "threshold")),
    ],
)
def test_every_model_takes_the_weights_and_measures_the_new_data(model, own, anew, images, others):
    extra = ["--set", "data.patches=200"]
    evs("train", model, *SMALL, *extra, *sets(*own), "--data", images, "--out", "first")
    evs("train", "--set", "init=first", *FROZEN, *others)
    for name, tensor in weights("first").items():
        assert np.allclose(weights("run")[name], tensor, rtol=1e-5, atol=0) != name.endswith(
            anew
        ), name


def test_a_finished_quick_run_goes_on(default_run):
    evs("train", "--set", f"init={default_run}", "--epochs", 4)
    before, after = (column(Path(run, "metrics.csv"), "loss") for run in (default_run, "run"))
    assert after[0] < before[2] and after[-1] < 1.02 * before[-1]
    fields = [np.load(Path(run, "fields/v1.npy")).ravel() for run in (default_run, "run")]
    assert np.corrcoef(*fields)[0, 1] > 0.9
    record = summary("run")["init"]
    assert (record["run"], record["epochs"]) == (str(default_run), 20)
    assert (
        f"the weights of {default_run}, after its 20 epochs" in Path("run/report.html").read_text()
    )


def test_without_data_it_goes_on_with_the_same_patches(images, others):
    chosen = sets("data.files=0.png", "data.transfer=linear")
    evs("train", "lca", *SMALL, *chosen, "--data", images, "--out", "first")
    for verb, out, data in [
        ("train", "a", []),
        ("train", "b", ["--data", images]),
        ("sweep", "c", []),
    ]:
        evs(verb, "--set", "init=first", *data, "--out", out)
    for run in ("a", "b", *Path("c/runs").iterdir()):
        assert summary(run)["data"]["hash"] == summary("first")["data"]["hash"]
    evs("train", "--set", "init=first", *others)
    assert summary("run")["settings"]["data"]["transfer"] == "auto"


def test_it_keeps_the_earlier_settings_unless_others_are_given(finished, others):
    evs("train", *sets(f"init={finished}", "v1.noise=2"), *others)
    earlier, later = summary(finished)["settings"], summary("run")["settings"]
    assert later == earlier | {"init": str(finished), "v1": earlier["v1"] | {"noise": 2}}
    evs("train", "quick", "--set", f"init={finished}", "--epochs", 1, *others, "--out", "quick")
    assert summary("quick")["settings"]["train"]["encoder_rate"] == 2
    assert "v1.units = 10" in evs("settings", "--set", f"init={finished}").stdout


def test_it_repeats_resumes_and_rebuilds_without_the_earlier_run(finished, others):
    shutil.copytree(finished, "first")
    start = ["train", "--set", "init=first", *others]
    evs(*start, "--epochs", 4, "--out", "whole")
    evs("train", "whole/config.json", *others, "--out", "repeated")
    evs(*start, "--epochs", 2, "--out", "halves")
    evs(*start, "--epochs", 3, "--out", "halves", "--resume")
    shutil.copytree("whole", "killed")
    Path("killed/checkpoint.safetensors").unlink()
    early = summary("killed") | {
        "status": "unfinished",
        "epochs_done": 0,
        "result_epochs": 0,
        "measurements": {},
    }
    Path("killed/summary.json").write_text(json.dumps(early))
    shutil.rmtree("first")
    evs("train", "--epochs", 4, "--out", "halves", "--resume")
    evs("train", "--out", "killed", "--resume")
    for run in ("repeated", "halves", "killed"):
        assert results(run) == results("whole"), run
        assert summary(run)["init"] == summary("whole")["init"]


def test_a_sweep_starts_its_runs_from_one_run_or_from_several(finished, others):
    evs(
        "train",
        "--set",
        f"init={finished}",
        "--seed",
        1,
        *others,
        "--threads",
        1,
        "--out",
        "second",
    )
    evs("sweep", *sets(f"grid.init={finished},second", "grid.seed=0,1"), *others)
    rows = table("sweep/results.csv")
    assert [row["init"] for row in rows] == [str(finished)] * 2 + [
        str(Path("second").resolve())
    ] * 2
    np.testing.assert_equal(weights(Path("sweep/runs", rows[1]["name"])), weights("second"))
    assert len({row["loss"] for row in rows}) == 4


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--set", "v1.units=11"], "v1.units = 10, so they cannot start a run in which it is 11"),
        (["--set", "data.patch_size=8"], "data.patch_size = 6"),
        (["lca"], "a run has one model"),
        (["--set", "init=others"], "others holds no run"),
    ],
)
@pytest.mark.parametrize("verb", ["train", "sweep"])
def test_weights_that_do_not_fit_are_refused_before_anything_is_written(
    verb, words, cause, finished, others
):
    refused(verb, "--set", f"init={finished}", *words, *others, cause=cause)
