"""The classic models, on data whose right answer is known."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import scipy.io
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

SMALL = {
    "pca": ["units=5"],
    "autoencoder": ["units=5", "activation=sigmoid", "input_noise=0.1"],
    "winner-take-all": ["units=5"],
    "foldiak": ["units=5", "steps=8"],
    "sparse-coding": ["units=9", "steps=5"],
    "lca": ["units=9", "steps=5"],
    "ica": ["gradient=ordinary"],
    "karklin-simoncelli": ["units=5", "sharpen_from=1"],
    "lgn-v1": ["units=5", "steps=4", "noise_passes=1"],
    "lgn-v1-2021": ["units=5", "steps=4"],
    "subspace-ica": ["components=8"],
    "topographic-ica": ["components=16"],
    "energy-model": ["units=2"],
    "temporal-prediction": ["units=5", "data.frames=2", "data.colour=rgb", "data.patch_size=5"],
}


def small(model, images):
    shared = sets("train.batch_size=32", "train.schedule=constant", "analysis.curvature_units=0")
    return [model, *FEW_PATCHES, *BRIEF_ANALYSIS, *shared, *sets(*SMALL[model]), "--data", images]


def train(model, data, *settings):
    np.save("data.npy", data)
    shutil.rmtree("run", ignore_errors=True)
    evs("train", model, "--data", "data.npy", *BRIEF_ANALYSIS, *sets(*settings))
    return np.load("run/fields/filters.npy")


def encode(layer="code"):
    evs("encode", "run", "--input", "data.npy", "--layer", layer, "--out", "code.npy", "--force")
    return np.load("code.npy")


def unit_rows(matrix):
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


@pytest.mark.parametrize("model", SMALL)
def test_a_model_resumes_exactly(model, images):
    evs("train", *small(model, images), "--epochs", 3, "--out", "whole")
    evs("train", *small(model, images), "--epochs", 1)
    evs("train", "--resume", "--epochs", 3)
    assert results("run") == results("whole")


@needs_emulator
@pytest.mark.parametrize("model", SMALL)
def test_the_cuda_code_learns_what_the_cpu_does(model, images):
    for device in ("cpu", "emulated"):
        evs("train", *small(model, images), "--epochs", 2, "--device", device, "--out", device)
    expected = tensors("cpu/model.safetensors")
    for name, tensor in tensors("emulated/model.safetensors").items():
        assert np.allclose(tensor, expected[name], atol=1e-4 * abs(tensor).max() + 1e-6), name
    assert np.allclose(
        *(column(f"{d}/metrics.csv", "loss") for d in ("cpu", "emulated")), rtol=1e-4
    )


@needs_emulator
@pytest.mark.parametrize("model", [m for m in SMALL if m != "energy-model"])
def test_a_cohort_on_the_gpu_learns_what_each_run_does_on_the_cpu(model, images):
    grid = sets(
        "train.schedule=linear_decay", "grid.seed=0,1", "grid.train.learning_rate=0.01,0.03"
    )
    if model == "lca":  # otherwise the device decides it, and so the runs' names
        grid += sets("train.precision=fp32")
    for device in ("cpu", "emulated:0"):
        words = [*small(model, images), *grid, "--epochs", 4, "--cohort", 4, "--device", device]
        done = evs("sweep", *words, "--out", device)
    assert "1 cohorts of up to 4" in done.stderr
    runs = list(Path("cpu/runs").iterdir())
    assert len(runs) == 4
    for run in runs:
        got = tensors(Path("emulated:0/runs", run.name, "model.safetensors"))
        for name, tensor in tensors(run / "model.safetensors").items():
            assert np.allclose(got[name], tensor, atol=1e-4 * abs(tensor).max() + 1e-6), name


@pytest.mark.parametrize("model", [m for m in SMALL if m != "energy-model"])
def test_constant_data_is_refused(model):
    np.save("flat.npy", np.full((800, 40), 0.5))
    refused("train", model, "--data", "flat.npy", cause="constant")


@pytest.fixture
def correlated(rng):
    axes = np.linalg.qr(rng.normal(size=(10, 10)))[0]
    return (rng.normal(size=(20_000, 10)) * 0.75 ** np.arange(10)) @ axes + 0.3


@pytest.mark.parametrize("rule", ["sanger", "oja"])
def test_hebbian_learning_finds_the_leading_subspace(correlated, rule):
    filters = train("pca", 1000 * correlated, "units=4", f"rule={rule}", "train.epochs=20")
    overlaps = filters @ np.linalg.eigh(np.cov(correlated.T))[1][:, :-5:-1]
    assert np.allclose(np.linalg.svd(overlaps)[1], 1, atol=0.01)
    assert rule == "oja" or np.allclose(abs(overlaps), np.eye(4), atol=0.05)


def test_a_linear_autoencoder_reaches_the_error_of_pca(correlated):
    train("autoencoder", correlated, "units=4")
    best = np.linalg.eigvalsh(np.cov(correlated.T))[:6].sum()
    assert np.square(encode("reconstruction") - correlated).sum(1).mean() == pytest.approx(
        best, 0.02
    )


@pytest.mark.parametrize("activation", ["sigmoid", "relu"])
def test_a_nonlinear_autoencoder_comes_near_it(correlated, activation):
    train(
        "autoencoder", correlated, "units=8", f"activation={activation}", "train.learning_rate=0.01"
    )
    best_with_half = np.linalg.eigvalsh(np.cov(correlated.T))[:6].sum()
    assert summary("run")["measurements"]["reconstruction"] < 1.05 * best_with_half
    assert encode().min() >= 0


def test_competition_finds_the_centres_of_clusters(rng):
    centres = 3 * rng.normal(size=(6, 5)) + 100
    data = centres[rng.integers(6, size=6000)] + 0.3 * rng.normal(size=(6000, 5))
    filters = train("winner-take-all", data, "units=6")
    assert np.linalg.norm(filters[:, None] - centres, axis=2).min(0).max() < 0.05
    assert (encode().sum(1) == 1).all()


def test_foldiaks_network_finds_all_the_bars():
    evs(
        "sweep",
        "foldiak",
        *BRIEF_ANALYSIS,
        *sets(f"grid.seed={list(range(10))}", "analysis.curvature_units=0"),
    )
    rows = np.eye(8)[:, :, None].repeat(8, 2)
    bars = unit_rows(np.concatenate([rows, rows.transpose(0, 2, 1)]).reshape(16, 64))
    learned = [
        unit_rows(np.load(p).reshape(16, 64))
        for p in Path("sweep").glob("runs/*/fields/filters.npy")
    ]
    assert sum(((filters @ bars.T).max(0) > 0.8).all() for filters in learned) >= 8


@pytest.fixture
def planted(rng):
    atoms = unit_rows(rng.normal(size=(24, 20)))
    return atoms, (rng.normal(size=(10_000, 24)) * (rng.random((10_000, 24)) < 0.1)) @ atoms


@pytest.mark.parametrize("model", [["sparse-coding"], ["lca"], ["lca", "threshold=hard"]])
def test_a_planted_dictionary_is_recovered(planted, model):
    atoms, data = planted
    filters = train(model[0], data, "units=24", "train.epochs=20", *model[1:])
    assert abs(filters @ atoms.T).max(0).min() > 0.97


@pytest.mark.parametrize("threshold", ["soft", "non_negative"])
def test_lca_meets_the_lassos_conditions(planted, threshold):
    data = planted[1][:1000]
    atoms = train("lca", data, "units=30", "steps=2000", "train.epochs=2", f"threshold={threshold}")
    code = encode()
    pull = (data - code @ atoms) @ atoms.T
    assert 0.02 < (code != 0).mean() < 0.5
    assert np.allclose(pull[code != 0], 0.3 * np.sign(code[code != 0]), atol=2e-3)
    assert (abs(pull) if threshold == "soft" else pull).max() < 0.3 + 2e-3
    assert threshold == "soft" or code.min() == 0


@pytest.mark.parametrize("gradient", ["natural", "ordinary"])
def test_ica_unmixes_known_sources_even_from_singular_data(rng, gradient):
    mixing = rng.normal(size=(7, 5)) * 10.0 ** np.arange(-3, 4)[:, None]
    filters = train("ica", rng.laplace(size=(20_000, 5)) @ mixing.T, f"gradient={gradient}")
    assert summary("run")["measurements"]["rank"] == 5
    p = abs(filters @ mixing)
    amari = sum((p.sum(axis) / p.max(axis) - 1).sum() for axis in (0, 1)) / (2 * 5 * 4)
    assert amari < 0.05
    assert np.allclose(filters @ np.load("run/fields/basis.npy").T, np.eye(5), atol=1e-3)


def test_one_infomax_neuron_flattens_its_output(rng):
    train("ica", rng.logistic(40, 7, size=(20_000, 1)))
    shares = np.histogram(encode("output"), 10, (0, 1))[0] / 20_000
    assert np.allclose(shares, 0.1, atol=0.01)


def test_karklin_simoncelli_reports_and_climbs_its_objective(correlated):
    def information(w):
        drive = (correlated[:2000] - w["mean"]) @ w["weight"].T + w["bias"]
        rate = np.logaddexp(0, 2.5 * drive).mean(0) / 2.5
        gw = (1 / (1 + np.exp(-2.5 * drive)) / rate)[:, :, None] * w["weight"]
        signal, noise = (
            np.linalg.slogdet(gw @ (c + 1e-4 * np.eye(10)) @ gw.transpose(0, 2, 1) + np.eye(3))[1]
            for c in (w["covariance"], 0)
        )
        return (signal - noise).mean() / (2 * np.log(2))

    noises = ["input_noise=0.01", "output_noise=1"]
    train("karklin-simoncelli", correlated, "units=3", *noises, "sharpening=0", "train.epochs=30")
    w, measured = tensors("run/model.safetensors"), summary("run")["measurements"]
    assert measured["information"] == pytest.approx(information(w), 0.03)
    assert encode().mean(0) == pytest.approx([1] * 3, abs=0.05)
    for seed in range(5):
        nudged = unit_rows(w["weight"] + 0.1 * np.random.default_rng(seed).normal(size=(3, 10)))
        assert information(w | {"weight": nudged}) < information(w)


def test_a_comparison_shows_that_lca_curves_and_a_linear_code_does_not():
    shared = sets("data.patch_size=6", "data.patches=5000", "data.validation_patches=2000")
    evs("train", "lca", *shared, *sets("units=72", "threshold=non_negative"), "--out", "lca")
    evs("train", "pca", *shared, *sets("units=8"), "--epochs", 30, "--out", "pca")
    evs("compare", "lca", "pca")
    lca, pca = table("comparison/comparison.csv")
    assert float(lca["curvature_neighbours"]) > 0.02
    assert abs(float(pca["curvature_neighbours"])) < 1e-4
    assert lca["patch_set"] != pca["patch_set"]
    # A unit-length linear filter moves by one deviation for a change of just that length.
    patches = np.load("pca/sample_patches.npy").reshape(-1, 36)
    expected = (
        np.median(column("pca/units.csv", "response_deviation")) / patches.var(0).sum() ** 0.5
    )
    assert float(pca["smallest_change"]) == pytest.approx(expected, 0.01)


def test_a_sweep_may_mix_models(images):
    Path("grid.json").write_text(json.dumps({"runs": ["pca", "ica", "quick"]}))
    evs(
        "sweep",
        "grid.json",
        *FEW_PATCHES,
        *sets("train.batch_size=32"),
        "--epochs",
        1,
        "--data",
        images,
    )
    assert [row["model"] for row in table("sweep/results.csv")] == ["pca", "ica", "evsnet"]
    assert "0 to train" in evs("sweep", "--resume").stderr


@pytest.mark.parametrize("compressed", [False, True])
def test_a_whitened_matlab_stack_is_not_whitened_again(rng, compressed):
    stack = rng.normal(size=(20, 30, 2))
    stack = (stack - stack.mean((0, 1))) / stack.std((0, 1), ddof=1) * 0.1**0.5
    scipy.io.savemat("IMAGES.mat", {"note": "text", "IMAGES": stack}, do_compression=compressed)
    done = evs("patches", "lca", *FEW_PATCHES, "--data", "IMAGES.mat", "--out", "p.npy")
    assert "whitened already" in done.stderr
    windows = np.lib.stride_tricks.sliding_window_view(stack, (6, 6), (0, 1)).reshape(-1, 6, 6)
    assert all(abs(windows - patch).max((1, 2)).min() < 1e-5 for patch in np.load("p.npy"))
    refused("train", "--data", "IMAGES.mat", cause="negative values")


def test_whitening_has_the_published_gain():
    x = np.arange(400) + 0.5
    waves = {f: np.cos(2 * np.pi * f * x) for f in (0.05, 0.35)}
    scipy.io.savemat("waves.mat", {"image": np.tile(3 + sum(waves.values()), (60, 1))})
    plain = sets("data.logarithm=false", "data.halvings=0", "data.patch_size=20", "data.patches=2")
    evs("patches", "lca", *plain, "--data", "waves.mat", "--out", "p.npy")
    spectrum = abs(np.fft.fft(np.load("p.npy")[0, 0]))
    assert spectrum[7] / spectrum[1] == pytest.approx(7 * np.exp(0.125**4 - 0.875**4), 0.01)


def test_fewer_validation_patches_than_a_batch_are_still_used(rng):
    np.save("x.npy", rng.normal(size=(320, 5)))
    evs("train", "pca", *sets("units=2"), "--data", "x.npy", "--epochs", 3)
    evs("encode", "run", "--input", "x.npy", "--layer", "reconstruction", "--out", "y.npy")
    error = np.square(np.load("x.npy") - np.load("y.npy"))[288:].sum(1).mean()
    assert summary("run")["measurements"]["validation_loss"] == pytest.approx(error, 1e-4)


@needs_emulator
def test_complex_cells_share_a_cohort_only_if_their_copies_of_the_source_agree(images):
    evs("train", *small("lca", images), "--epochs", 1, "--out", "simple")
    own = sets("source=simple", "units=3", "data.frames=2", "train.batch_size=32", "grid.seed=0,1")
    words = ["complex-cells", *FEW_PATCHES, *BRIEF_ANALYSIS, *own, "--data", images, "--epochs", 1]
    evs("sweep", *words, "--device", "emulated:0")
    # As if a kill had come before one run's first checkpoint, and before the other began.
    begun, waiting = sorted(Path("sweep/runs").iterdir())
    shutil.rmtree(waiting)
    (begun / "checkpoint.safetensors").unlink()
    stored = json.loads((begun / "summary.json").read_text())
    stored |= {"status": "unfinished", "epochs_done": 0, "result_epochs": 0}
    (begun / "summary.json").write_text(json.dumps(stored))
    evs("train", "--resume", "--epochs", 3, "--out", "simple")
    evs("sweep", "--resume", "--device", "emulated:0", "--cohort", 2)
    sources = [np.load(run / "source/fields/filters.npy") for run in (begun, waiting)]
    assert not np.array_equal(*sources)
    for run, source in zip((begun, waiting), sources, strict=True):
        assert np.array_equal(np.load(run / "fields/simple.npy")[: len(source)], source)
