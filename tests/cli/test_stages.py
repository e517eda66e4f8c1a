"""EVSNet with other stages than the thesis's, and with divisive normalisation."""

import json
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
    summary,
    table,
    tensors,
)

THREE = sets("stages=retina,v1,v2", "v2.units=9")
LEARNED = sets("v1.normalization=learned")
FP16 = ["--device", "emulated:0", *sets("train.precision=fp16")]


def responses(run, layer):
    evs(
        "encode",
        run,
        "--input",
        f"{run}/sample_patches.npy",
        "--layer",
        layer,
        "--out",
        "y.npy",
        "--force",
    )
    return np.load("y.npy")


def test_naming_the_usual_stages_changes_nothing(tiny, finished):
    usual = sets("stages=retina, v1", "v1.map=residual", "v1.normalization=none")
    evs("train", *tiny, *usual, "--epochs", 5)
    assert results("run") == results(finished)


def test_a_third_stage_has_its_own_settings_tensors_fields_and_figures(tiny):
    evs("train", *sets("v2.noise=0.25"), *tiny, *THREE, "--epochs", 2)
    assert summary("run")["settings"]["v2"]["noise"] == 0.25
    weights = tensors("run/model.safetensors")
    assert weights["v2.skip.weight"].shape == (9, 10)
    assert np.array_equal(np.load("run/fields/v2.npy").reshape(9, -1), weights["decoder.weight"].T)
    assert np.load("run/fields/v1.npy").shape == (10, 6, 6)
    assert (column("run/metrics.csv", "v2_cost") > 0).all()
    measured = summary("run")["measurements"]
    assert {"v2_oriented", "chi_squared", "v1_v2_chi_squared"} <= measured.keys()
    page = Path("run/report.html").read_text()
    assert all(f"{title}: a tile for each unit" in page for title in ("Retina", "V1", "V2"))


@pytest.mark.parametrize("network", [THREE, LEARNED, sets("retina.map=linear")])
def test_a_run_resumes_and_repeats_from_its_own_settings(tiny, images, network):
    evs("train", *tiny, *network, "--epochs", 3, "--out", "whole")
    evs("train", *tiny, *network, "--epochs", 1)
    evs("train", "--resume", "--epochs", 3)
    evs("train", "whole/config.json", "--data", images, "--out", "again")
    weights = {results(run)["model.safetensors"] for run in ("whole", "run", "again")}
    assert len(weights) == 1
    evs("train", *sets("init=whole", "train.learning_rate=0"), "--epochs", 1, "--out", "next")
    before, after = (tensors(f"{run}/model.safetensors") for run in ("whole", "next"))
    assert all(
        np.array_equal(after[name], before[name]) for name in before if "running" not in name
    )


@pytest.mark.parametrize(
    ("activation", "function"),
    [
        ("relu", lambda x: np.maximum(x, 0)),
        ("softplus", lambda x: np.logaddexp(x, 0)),
        ("linear", lambda x: x),
    ],
)
def test_one_linear_stage_is_the_classic_cell(images, activation, function):
    cell = sets("stages=lgn", "lgn.units=5", "lgn.map=linear", f"lgn.activation={activation}")
    evs(
        "train",
        *cell,
        *FEW_PATCHES,
        *BRIEF_ANALYSIS,
        *sets("train.batch_size=32"),
        "--data",
        images,
        "--epochs",
        8,
    )
    w = {name.removeprefix("lgn."): t for name, t in tensors("run/model.safetensors").items()}
    assert not {"hidden.weight", "hidden.bias", "residual.weight"} & w.keys()
    total = np.load("run/sample_patches.npy").reshape(-1, 36) @ w["skip.weight"].T
    normalized = (total - w["norm.running_mean"]) / np.sqrt(w["norm.running_var"] + 1e-5)
    expected = function(w["norm.weight"] * normalized + w["norm.bias"])
    assert responses("run", "lgn") == pytest.approx(expected, abs=1e-4)


def test_a_sweep_may_vary_the_stages(tiny):
    grid = sets("grid.stages=retina+v1,retina+v1+v2", "grid.v2.units=4,5")
    evs("sweep", *tiny, *grid, "--epochs", 1)
    rows = table("sweep/results.csv")
    assert [(row["stages"], row["v2.units"]) for row in rows] == [
        ("retina,v1", ""),
        ("retina,v1,v2", "4"),
        ("retina,v1,v2", "5"),
    ]
    assert [bool(row["v2_dead"]) for row in rows] == [False, True, True]
    before = Path("sweep/results.csv").read_text()
    evs("sweep", "--resume")
    evs("gather", "sweep")
    assert Path("sweep/results.csv").read_text() == before


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (["stages="], "one to six names"),
        (["stages=a,b,c,d,e,f,g"], "one to six names"),
        (["stages=retina,v1,v1"], "lists v1 twice"),
        (["stages=retina,v1,V2"], "lower-case"),
        (["stages=retina,v1,../v2"], "lower-case"),
        (["stages=retina,v1,decoder"], "means something else"),
        (["v2.units=5"], "To add a stage, list it in stages"),
        (["stages=retina"], 'unknown setting "v1.units"'),
        (["v1.activation=relu", "v1.slope=0.2"], "a relu is never negative"),
        (["v1.normalization_pool=0.2"], "v1.normalization is none"),
    ],
)
def test_bad_stages_are_refused(tiny, settings, cause):
    refused("train", *tiny, *sets(*settings), cause=cause)


def test_a_stored_run_keeps_its_stages(tiny):
    evs("train", *tiny, *THREE, "--epochs", 1)
    refused("train", "--resume", *sets("stages=retina,v1"), cause="its stages is retina,v1,v2")
    for change in ("stages=retina,v1", "v2.map=linear", "v2.normalization=fixed"):
        refused("train", *sets("init=run", change), "--out", "next", cause="weights of init")


def test_init_cannot_be_given_other_first_weights_of_a_normalization(tiny):
    evs("train", *tiny, *LEARNED, "--epochs", 1)
    refused(
        "train",
        *sets("init=run", "v1.normalization_pool=0"),
        "--out",
        "next",
        cause="weights of init",
    )


def test_normalization_with_no_weights_is_the_plain_model(tiny, finished):
    none = sets("v1.normalization=fixed", "v1.normalization_self=0", "v1.normalization_pool=0")
    evs("train", *tiny, *none, "--epochs", 5)
    evs("train", *tiny, *LEARNED, "--epochs", 5, "--out", "divided")
    plain = responses(finished, "v1")
    assert responses("run", "v1") == pytest.approx(plain, abs=1e-4)
    assert np.abs(responses("divided", "v1") - plain).max() > 0.01
    # The battery adds its draws of the noise at another place in such a stage.
    for name in ("saturation", "raw_circular_variance"):
        got, expected = (column(Path(run, "units.csv"), name) for run in ("run", finished))
        assert got == pytest.approx(expected, abs=1e-2, nan_ok=True)


def test_only_learned_normalization_changes_and_both_divide_as_stated(images):
    # Long enough for units to be split, which a cost this high calls for.
    small = [*FEW_PATCHES, *BRIEF_ANALYSIS, "--data", images, "--epochs", 30]
    small += sets("stages=v1", "v1.units=12", "v1.map=linear", "v1.activation=linear")
    small += sets("train.batch_size=32", "v1.normalization_pool=0.3", "v1.metabolic_weight=30")
    for kind in ("fixed", "learned"):
        evs("train", *small, *sets(f"v1.normalization={kind}"), "--out", kind)
        w = {
            name.removeprefix("v1."): t for name, t in tensors(f"{kind}/model.safetensors").items()
        }
        pool = w["normalization.roots"] ** 2
        assert np.allclose(pool, 0.3 + 0.1 * np.eye(12)) == (kind == "fixed")
        total = np.load(f"{kind}/sample_patches.npy").reshape(-1, 36) @ w["skip.weight"].T
        normalized = (total - w["norm.running_mean"]) / np.sqrt(w["norm.running_var"] + 1e-5)
        drive = w["norm.weight"] * normalized + w["norm.bias"]
        positive = np.maximum(drive, 0)
        expected = np.minimum(drive, 0) + positive / np.sqrt(1 + positive**2 @ pool.T)
        assert responses(kind, "v1") == pytest.approx(expected, abs=1e-4)


@needs_emulator
def test_deeper_networks_stay_fused_and_normalized_ones_say_why_they_do_not(tiny):
    deep = [*tiny, *THREE, *sets("v1.map=linear", "v2.activation=softplus"), "--epochs", 2]
    evs("train", *deep, "--out", "cpu")
    evs("train", *deep, *FP16)
    assert summary("run")["precision"] == "fp16"
    losses = [column(f"{run}/metrics.csv", "loss") for run in ("run", "cpu")]
    assert losses[0] == pytest.approx(losses[1], rel=2e-3)
    said = evs("train", *deep, *FP16, *LEARNED, "--out", "divided").stderr
    assert "fp16 needs stages without divisive normalisation" in said
    assert json.loads(Path("divided/summary.json").read_text())["precision"] == "tf32"


def test_a_resumed_sweep_keeps_every_network_and_sets_the_stages_that_they_have(tiny):
    evs(
        "sweep",
        *tiny,
        *sets("grid.stages=retina+v1,retina+v1+v2", "grid.v2.units=4,5"),
        "--epochs",
        1,
    )
    page = Path("sweep/report.html").read_text()
    assert "v2.units" in page.partition("</h1>")[0]
    assert "v2.map" not in page.partition("</h1>")[0]
    evs("sweep", "--resume", *sets("v2.noise=1"))
    rows = table("sweep/results.csv")
    assert sorted(row["v2.noise"] for row in rows) == ["", "0.5", "0.5", "1", "1"]
