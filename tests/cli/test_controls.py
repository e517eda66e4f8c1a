"""Headlines on models that have learned nothing, and defaults that must learn."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import BRIEF_ANALYSIS, column, evs, refused, sets, summary, table

FEW = sets("data.patches=8000", "data.validation_patches=1000", "analysis.curvature_units=0")
UNTRAINED = [*FEW, *sets("train.learning_rate=0"), "--epochs", 1]
KINDS = ("_round", "_centre_surround", "_oriented")


def shares(measured):
    return {name: share for name, share in measured.items() if name.endswith(KINDS)}


def analysed(fields):
    np.save("fields.npy", fields)
    shutil.rmtree("analysis", ignore_errors=True)
    said = evs("analyze", "fields.npy", *BRIEF_ANALYSIS).stderr
    return table("analysis/units.csv"), said


@pytest.mark.parametrize(
    "model",
    [
        "quick",
        "pca",
        "autoencoder",
        "sparse-coding",
        "lca",
        "karklin-simoncelli",
        "lgn-v1-2021",
        "foldiak",
    ],
)
def test_an_untrained_model_has_no_kinds_and_says_so(model):
    said = evs("train", model, *UNTRAINED).stderr
    for name, share in shares(summary("run")["measurements"]).items():
        # Seen through a band-pass filter, some random fields do look like Gabors.
        assert share < (0.15 if "_rf_" in name else 0.05), name
    assert "has not learned" in said
    assert "has not learned" in Path("run/report.html").read_text()
    assert "chi-squared" not in said


@pytest.mark.parametrize("size", [6, 8, 12])
def test_an_untrained_retina_has_no_round_fields_on_small_patches_either(size):
    evs("train", *UNTRAINED, *sets(f"data.patch_size={size}"))
    assert summary("run")["measurements"]["retina_round"] < 0.05


@pytest.mark.parametrize("model", ["quick", "pca", "winner-take-all", "ica"])
def test_white_noise_teaches_no_oriented_or_centre_surround_fields(model, rng):
    np.save("noise.npy", rng.normal(0.5, 0.2, (8000, 12, 12)))
    evs("train", model, *sets("analysis.curvature_units=0"), "--epochs", 5, "--data", "noise.npy")
    found = shares(summary("run")["measurements"])
    assert max(share for name, share in found.items() if not name.endswith("_round")) < 0.05


def test_shuffled_fields_have_no_kind(default_run, rng):
    for layer in ("retina", "v1"):
        fields = np.load(default_run / f"fields/{layer}.npy").reshape(-1, 256)
        units, _ = analysed(rng.permuted(fields, axis=1))
        assert np.mean([unit["kind"] in ("on", "off", "oriented") for unit in units]) < 0.05


def test_untrained_pooling_is_not_called_learned():
    evs("train", "energy-model", *sets("units=6"), *BRIEF_ANALYSIS, "--out", "simple")
    said = evs("train", "complex-cells", *sets("source=simple", "units=16"), *UNTRAINED).stderr
    assert "tuned no better than with shuffled weights" in said


def spots(rng, surround, stretch=1):
    """Fifty, whose surround has that share of the centre's volume."""
    y, x = np.mgrid[:16, :16][:, None] - rng.uniform(4, 11, (2, 50, 1, 1))
    squared = (x * x / stretch + y * y * stretch) / rng.uniform(1, 1.6, (50, 1, 1)) ** 2
    return rng.choice([-1, 1], (50, 1, 1)) * (
        np.exp(-squared / 2) - surround / 4 * np.exp(-squared / 8)
    )


@pytest.mark.parametrize(
    ("noise", "offset", "stretch"), [(0, 0, 1), (0.05, 0, 1), (0.01, -0.1, 1), (0, 0, 1.4)]
)
def test_a_plain_blob_is_round_and_not_centre_surround(rng, noise, offset, stretch):
    blobs = spots(rng, 0, stretch)
    units, said = analysed(blobs + offset * np.sign(blobs) + noise * rng.normal(size=blobs.shape))
    assert "100% round" in said
    assert " 0% centre-surround" in said
    assert np.median([float(unit["surround"]) for unit in units]) < 0.02


@pytest.mark.parametrize("volume", [0.6, 1])
def test_a_surround_is_measured(rng, volume):
    fields = spots(rng, volume)
    units, said = analysed(fields + 0.005 * rng.normal(size=fields.shape))
    assert "100% centre-surround" in said
    upright = fields * np.sign(fields.max((1, 2)) + fields.min((1, 2)))[:, None, None]
    expected = -upright.clip(None, 0).sum((1, 2)) / upright.clip(0).sum((1, 2))
    assert np.median(abs([float(unit["surround"]) for unit in units] - expected)) < 0.03


def test_the_retinas_surround_is_found_in_its_responses(default_run):
    analysed(np.load(default_run / "fields/retina.npy"))
    of_decoder = np.nanmedian(column("analysis/units.csv", "surround"))
    assert summary(default_run)["measurements"]["retina_surround"] > of_decoder + 0.1


@pytest.mark.parametrize("words", [["pca", "quick"], ["thesis", "lca"]])
def test_one_models_schedule_is_refused_for_another(words):
    refused("train", *words, cause="each model has its own schedule")


def test_pca_converges_on_few_patches(rng):
    data = rng.normal(size=(600, 40)) / np.arange(1, 41)
    np.save("x.npy", data)
    evs("train", "pca", *sets("units=10"), "--data", "x.npy")
    axes = np.linalg.eigh(np.cov(data[:540].T))[1][:, -10:]
    assert np.linalg.svd(np.load("run/fields/filters.npy") @ axes)[1].min() > 0.98


def test_ica_converges_on_few_patches(rng):
    mixing = rng.normal(size=(6, 6))
    np.save("x.npy", rng.laplace(size=(1000, 6)) @ mixing.T)
    evs("train", "ica", "--data", "x.npy")
    unmixed = abs(np.load("run/fields/filters.npy") @ mixing)
    assert (unmixed.max(1) / np.linalg.norm(unmixed, axis=1)).min() > 0.97


@pytest.mark.parametrize("model", [["sparse-coding"], ["lca", *sets("lambda=0.01")]])
def test_inference_is_stable_with_many_more_atoms_than_pixels(model):
    """The patches are given as signals, since probing a thousand such units would take minutes."""
    small = sets("data.patch_size=6", "data.patches=100", "data.validation_patches=300", "units=4")
    evs("train", *model, *small, *BRIEF_ANALYSIS, "--epochs", 1, "--out", "small")
    np.save("signals.npy", np.load("small/sample_patches.npy").reshape(300, 36))
    wide = [*model, *sets("units=1000", "steps=30", "data.axes=nc"), "--data", "signals.npy"]
    evs("train", *wide, "--epochs", 2)
    assert summary("run")["measurements"]["reconstruction"] < 0.5 * 36 * 0.1
    unstable = sets("stable_steps=false", "train.learning_rate=0")
    evs("train", *wide, *unstable, "--epochs", 2, "--out", "unstable", status=1)


def test_a_run_that_ends_no_better_than_a_constant_fails_and_keeps_its_report(images):
    silent = [
        "lca",
        *sets("data.patch_size=6", "data.patches=1000", "units=12", "steps=20"),
        *BRIEF_ANALYSIS,
        "--data",
        images,
    ]
    said = evs("sweep", *silent, *sets("grid.lambda=0.1,100"), status=1).stderr
    assert "1 of 2 runs finished, and 1 failed. 1 has a layer that is mostly dead." in said
    assert "1 has a layer that is mostly dead" in Path("sweep/report.html").read_text()
    assert (
        "no better than a constant" in evs("train", *silent, *sets("lambda=100"), status=1).stderr
    )
    assert summary("run")["status"] == "failed"
    assert "has not learned" in evs("compare", "run").stderr
    refused(
        "train", "complex-cells", *sets("source=run"), "--out", "on", cause="cannot be a source"
    )
    assert "has not learned" in Path("run/report.html").read_text()


def test_the_default_schedule_keeps_a_noisy_v1_alive():
    noisy = [
        "R_R_32_64_0.1_0.5_4.0_2.0_2.0",
        *sets("data.patch_size=8", "data.validation_patches=2048"),
        *BRIEF_ANALYSIS,
    ]
    evs("train", *noisy)
    evs(
        "train",
        *noisy,
        *sets("train.split_units=false", "train.encoder_rate=1", "train.decoder_rate=1"),
        "--out",
        "plain",
    )
    # Over four seeds, the first share is from 0.31 to 0.39 and the second from 0.55 to 0.66.
    assert summary("run")["measurements"]["v1_dead"] < 0.45
    assert summary("plain")["measurements"]["v1_dead"] > 0.5


def test_costs_and_noise_follow_the_contrast_of_the_patches(images):
    evs(
        "patches",
        *sets("data.patch_size=6", "data.patches=1000"),
        "--data",
        images,
        "--out",
        "full.npy",
    )
    np.save("dull.npy", 0.5 * np.load("full.npy"))
    frozen = [
        *sets("retina.units=7", "v1.units=10", "train.learning_rate=0"),
        *BRIEF_ANALYSIS,
        "--epochs",
        1,
    ]
    for name in ("full", "dull"):
        evs("train", *frozen, "--data", f"{name}.npy", "--out", name)
    evs("train", "thesis", *frozen, "--data", "dull.npy", "--out", "thesis")
    full, dull, thesis = (
        summary(run)["measurements"]["penalty"] for run in ("full", "dull", "thesis")
    )
    assert dull == pytest.approx(full / 4, 1e-4)
    assert dull == pytest.approx(thesis * (summary("dull")["data"]["contrast"] / 0.18) ** 2, 1e-4)
