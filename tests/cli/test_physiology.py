"""The battery, receptive fields and information of whole runs, and what sweeps say of them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    BRIEF_ANALYSIS,
    column,
    evs,
    gabors,
    needs_emulator,
    refused,
    sets,
    start,
    summary,
    table,
    tensors,
    wait_until,
)


def measurements(folder):
    return json.loads(Path(folder, "analysis.json").read_text())["measurements"]


def test_noise_softens_the_contrast_response(default_run):
    evs("analyze", default_run, *BRIEF_ANALYSIS, *sets("analysis.noise_draws=0"), "--out", "off")
    averaged, off = summary(default_run)["measurements"], measurements("off")
    assert off["v1_contrast_exponent"] > averaged["v1_contrast_exponent"] + 0.5
    assert off["v1_saturation"] < averaged["v1_saturation"] < 2
    assert off["v1_f1_f0"] == averaged["v1_f1_f0"]  # which is always taken without noise


def test_firing_rates_are_the_mean_of_noisy_rectified_responses(finished):
    evs("analyze", finished, *sets("analysis.noise_draws=4096"), "--out", "many")
    rows = [row for row in table("many/units.csv") if row["layer"] == "v1"]
    unit = max(range(len(rows)), key=lambda i: float(rows[i]["response_deviation"]))
    angle, frequency = np.radians(float(rows[unit]["raw_orientation"])), rows[unit]["raw_frequency"]
    y, x = np.mgrid[:6, :6] - 2.5
    turns = float(frequency) * (x * np.cos(angle) + y * np.sin(angle))
    full = 1 + np.cos(2 * np.pi * (turns + np.arange(8)[:, None, None] / 8))
    stimuli = np.load(finished / "sample_patches.npy").mean() * np.tile(full, (4000, 1, 1))
    np.save("stimuli.npy", stimuli.astype("f"))
    evs("encode", finished, "--input", "stimuli.npy", "--as-is", "--noise", "--out", "rates.npy")
    expected = np.load("rates.npy")[:, unit].clip(0).mean()
    assert np.load("many/probes/v1-contrast.npy")[1 + unit, -1] == pytest.approx(expected, rel=0.04)


@needs_emulator
def test_the_battery_runs_on_a_gpu_as_on_the_cpu(finished):
    evs("analyze", finished, "--device", "emulated", "--out", "gpu")
    for name in ("v1-raw-orientation", "retina-contrast"):
        got, expected = (np.load(Path(f, "probes", name + ".npy")) for f in ("gpu", finished))
        assert np.isfinite(expected[1:]).any()
        np.testing.assert_allclose(got, expected, rtol=1e-3)


def test_one_word_has_one_meaning(default_run):
    found = summary(default_run)["measurements"]
    assert found["retina_gabor_like"] <= found["retina_oriented"] < found["retina_well_fitted"]
    assert found["retina_on_off_ratio"] == found["retina_on_count"] / found["retina_off_count"]
    plot = (default_run / "figures/retina-coverage-on.svg").read_text()
    assert f">{found['retina_on_count']:.0f} ON units" in plot


def test_receptive_fields_are_in_the_images_own_pixels(images):
    """A whitened model's unit, convolved with the whitening, is what it sees of the image."""
    size = sets("data.patches=2000", "data.validation_patches=500", "data.halvings=0", "units=4")
    whitened = sets("data.filter=whiten", "data.normalization=none", "analysis.noise_stimuli=65536")
    evs("train", "pca", *size, *whitened, "--data", images, "--epochs", 1)
    cycles = np.hypot(*np.meshgrid(np.fft.fftfreq(64), np.fft.fftfreq(64)))
    gain = cycles * np.exp(-((cycles / 0.4) ** 4))
    filters = tensors("run/model.safetensors")["weight"].reshape(-1, 12, 12)
    expected = np.fft.ifft2(np.fft.fft2(filters, (64, 64)) * gain).real[:, :12, :12]
    for got, through, plain in zip(
        np.load("run/probes/code-receptive.npy"), expected, filters, strict=True
    ):
        matches = [np.corrcoef(got.ravel(), one.ravel())[0, 1] for one in (through, plain)]
        assert matches[0] > max(0.99, matches[1])


def test_images_that_came_whitened_are_their_own_pixels(rng):
    np.save("white.npy", rng.laplace(size=(4, 96, 96)))
    size = sets("data.patches=2000", "data.validation_patches=500", "data.halvings=0", "units=4")
    for name in ("whiten", "standardize", "divisive"):
        chosen = sets(f"data.filter={name}", "data.normalization=none")
        evs("train", "pca", *size, *chosen, "--data", "white.npy", "--epochs", 1, "--out", name)
    evs("analyze", "divisive")
    first, *others = (np.load(path) for path in Path().glob("*/probes/code-receptive.npy"))
    assert len(others) >= 2
    assert all(np.array_equal(first, other) for other in others)


def test_a_headline_names_a_change_beside_another_of_like_size(tiny):
    grid = sets("grid.v1.noise=0.5,8", "grid.retina.metabolic_weight=2,20")
    done = evs("sweep", *tiny, *grid, "--epochs", 1, "--plot", "v1_score")
    assert " went from " in Path("sweep/report.html").read_text()
    assert "No finished run has a v1_score to plot." in done.stdout + done.stderr


def test_few_filters_get_no_score_and_compare_marks_what_is_undefined():
    np.save("few.npy", gabors(6))
    np.save("many.npy", gabors(40))
    evs("compare", "few.npy", "many.npy", *BRIEF_ANALYSIS)
    few, many = table("comparison/comparison.csv")
    assert few["score"] == few["macaque_distance"] == ""
    assert 0 < float(many["score_low"]) <= float(many["score"]) <= float(many["score_high"]) < 0.7
    assert float(few["saturation"]) == pytest.approx(2, abs=1e-3)
    assert Path("comparison/figures/score.svg").read_text().count("not defined") == 1
    first, second = (Path(f"comparison/figures/shapes-{i}.svg").read_text() for i in (1, 2))
    ticks = [
        [line for line in svg.splitlines() if "text-anchor" in line] for svg in (first, second)
    ]
    assert ticks[0] == ticks[1]


@pytest.fixture
def gaussian(rng):
    """The arguments of a small EVSNet on Gaussian patches, for which both figures are bounds."""
    mixing = rng.standard_normal((16, 16)) * np.geomspace(0.1, 0.01, 16)[:, None]
    np.save("gaussian.npy", (0.5 + rng.standard_normal((45_000, 16)) @ mixing).reshape(-1, 4, 4))
    small = sets("retina.units=8", "v1.units=12", "train.reference_contrast=0")
    return [*small, *BRIEF_ANALYSIS, "--data", "gaussian.npy"]


def test_the_decoder_stays_below_the_bound_which_falls_with_noise(gaussian):
    evs("train", *gaussian, "--epochs", 8)
    found = summary("run")["measurements"]
    covariance = np.cov(np.load("gaussian.npy").reshape(-1, 16).T)
    pixels = np.linalg.slogdet(np.eye(16) + covariance / 0.1**2)[1] / (2 * np.log(2))
    assert found["input_information_upper"] == pytest.approx(pixels, abs=0.1)
    assert 0.1 < found["v1_information_decoded"] < found["retina_information_decoded"] + 0.05
    assert found["retina_information_decoded"] < found["retina_information_upper"] < pixels
    assert found["v1_information_upper"] <= found["retina_information_upper"]

    frozen = sets("init=run", "train.learning_rate=0", "grid.retina.noise=4,8,16")
    evs("sweep", *frozen, "--epochs", 1)
    assert (np.diff(column("sweep/results.csv", "retina_information_upper")) < 0).all()


def test_information_outlives_the_data_and_is_added_to_a_run_without_it(gaussian):
    evs("train", *gaussian, "--epochs", 1)
    stored = summary("run")
    bits = stored["measurements"]["v1_information_decoded"]
    shutil.copytree("run", "earlier")
    stored["measurements"] = {k: v for k, v in stored["measurements"].items() if "inform" not in k}
    Path("earlier/summary.json").write_text(json.dumps(stored))
    evs("analyze", "earlier", "--out", "added")
    assert measurements("added")["v1_information_decoded"] == pytest.approx(bits)
    Path("gaussian.npy").unlink()
    evs("analyze", "run")
    evs("analyze", "earlier")
    assert summary("run")["measurements"]["v1_information_decoded"] == bits
    assert summary("earlier")["measurements"]["v1_information_decoded"] is None


GRID = sets("grid.v1.noise=0.5,2,8", "grid.retina.activation=sigmoid,leaky_relu", "grid.seed=0,1")


def test_a_sweep_names_each_run_and_writes_a_long_table(tiny):
    said = evs("sweep", *tiny, *GRID, "--epochs", 1, "--plot", "loss", "v1_sparseness").stderr
    rows = table("sweep/results.csv")
    varying = ["seed", "retina.activation", "v1.noise"]
    assert list(rows[0])[2:5] == varying
    for row in rows:
        settings = ", ".join(f"{key}={row[key]}" for key in varying)
        assert f"{row['name']} ({settings}) ended with a loss of {float(row['loss']):.5g}" in said
    long = table("sweep/long.csv")
    assert list(long[0]) == [*varying, "name", "layer", "measurement", "value"]
    sparseness = [r for r in long if (r["layer"], r["measurement"]) == ("v1", "sparseness")]
    assert [r["value"] for r in sparseness] == [row["v1_sparseness"] for row in rows]

    figures = Path("sweep/figures")
    assert {path.stem for path in figures.glob("loss*")} == {
        "loss",
        "loss-map",
        "loss-by-retina_activation",
    }
    lines = (figures / "loss.svg").read_text()
    assert "Loss (n = 2)" in lines
    assert "V1&#39;s noise" in lines or "V1's noise" in lines
    mean = column("sweep/results.csv", "loss")[
        [row["v1.noise"] == "8" and row["retina.activation"] == "sigmoid" for row in rows]
    ].mean()
    assert f">{mean:.3g}<" in (figures / "loss-map.svg").read_text()
    evs("gather", "sweep", "--plot", "retina_on_off_ratio,penalty")
    assert (figures / "penalty.svg").exists()


def test_an_unknown_measurement_is_refused_before_any_run(tiny):
    refused("sweep", *tiny, *GRID, "--plot", "score", cause="retina_score or v1_score")
    evs("sweep", *tiny, "--epochs", 1)
    refused("gather", "sweep", "--plot", "nonsense", cause='no measurement "nonsense"')


def test_a_running_sweep_keeps_its_page_fresh(tiny):
    process = start("sweep", *tiny, *sets("grid.train.epochs=1,1000000"), "--threads", 2)
    page = Path("sweep/report.html")
    wait_until(lambda: page.exists() and "1 of 2 runs finished" in page.read_text())
    assert '"fresh":true' in page.read_text().replace(" ", "")
    process.terminate()
    process.communicate()
    assert '"fresh":false' in page.read_text().replace(" ", "")


def test_a_dry_run_shows_what_varies_and_estimates_the_time(tiny):
    def dry_run(epochs):
        return evs("sweep", *tiny, *GRID, "--epochs", epochs, "--dry-run").stdout

    assert "(seed=1, retina.activation=leaky_relu, v1.noise=8)" in dry_run(1)
    assert "Time: about 0 s of training" in dry_run(1)
    assert "Time: about 0 s" not in dry_run(1_000_000)
