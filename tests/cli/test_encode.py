"""`encode` with noise, on whole pictures, and on more rows than should be in memory."""

import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import (
    BRIEF_ANALYSIS,
    FEW_PATCHES,
    command,
    evs,
    refused,
    sets,
    summary,
    tensors,
    texture,
)
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image


def encode(run, source, *options):
    evs("encode", run, "--input", source, *options, "--out", "out.npy", "--force")
    return np.load("out.npy")


def classic(model, images, *settings):
    evs(
        "train",
        model,
        *FEW_PATCHES,
        *BRIEF_ANALYSIS,
        *sets("train.batch_size=20", "units=5", *settings),
        "--epochs",
        2,
        "--data",
        images,
    )
    return Path("run")


def one_patch_many_times(run):
    np.save("same.npy", np.load(run / "sample_patches.npy")[:1].repeat(20000, 0))
    return "same.npy"


def test_noise_follows_its_seed_and_never_repeats(finished):
    same = one_patch_many_times(finished)
    first, again, other = (encode(finished, same, "--noise", "--seed", s) for s in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert len(np.unique(first, axis=0)) == len(first)
    assert len(np.unique(encode(finished, same).round(5), axis=0)) == 1
    refused("encode", finished, "--input", same, "--seed", 1, "--out", "x.npy", cause="--noise")


def test_one_natural_patch_may_be_shown_many_times(default_run):
    assert encode(default_run, one_patch_many_times(default_run), "--noise").std(0).min() > 0


def test_the_retinas_noise_has_the_size_that_it_was_trained_with(tiny):
    evs("train", *tiny, *sets("input_noise=0", "retina.noise=0.7"), "--epochs", 1)
    rates = encode("run", one_patch_many_times(Path("run")), "--layer", "retina", "--noise")
    assert np.log(rates / (1 - rates)).std(0) == pytest.approx(0.7, rel=0.03)


def test_the_input_noise_follows_the_contrast_as_in_training(tiny):
    spreads = []
    for reference in (0, 0.1):
        frozen = sets(
            "train.learning_rate=0",
            "retina.noise=0",
            "input_noise=0.001",
            f"train.reference_contrast={reference}",
        )
        run = Path(f"run-{reference}")
        evs("train", *tiny, *frozen, "--epochs", 1, "--out", run)
        spreads.append(
            encode(run, one_patch_many_times(run), "--layer", "retina", "--noise").std(
                0, dtype=float
            )
        )
    # The running statistics differ a little, since they saw the noise too.
    assert spreads[1] / spreads[0] == pytest.approx(
        summary(run)["data"]["contrast"] / 0.1, rel=0.03
    )


def test_an_autoencoder_has_input_noise(images):
    run = classic("autoencoder", images, "input_noise=0.3")
    lengths = np.linalg.norm(tensors("run/model.safetensors")["encoder.weight"], axis=1)
    assert encode(run, one_patch_many_times(run), "--noise").std(0) == pytest.approx(
        0.3 * lengths, rel=0.03
    )


def test_karklin_and_simoncellis_neurons_have_output_noise(images):
    run = classic("karklin-simoncelli", images, "input_noise=1e-3", "output_noise=1.5")
    assert encode(run, one_patch_many_times(run), "--noise").std(0) == pytest.approx(1.5, rel=0.03)


@pytest.mark.parametrize("model", ["lca", "lgn-v1"])
def test_a_model_without_noise_says_so(model, images):
    run = classic(model, images)
    clean = encode(run, run / "sample_patches.npy")
    done = evs(
        "encode", run, "--input", run / "sample_patches.npy", "--noise", "--out", "noisy.npy"
    )
    assert "has no noise" in done.stderr
    assert np.array_equal(np.load("noisy.npy"), clean)


def test_a_pictures_maps_are_the_responses_to_its_prepared_patches(finished, images):
    coded = texture(0) / 255
    light = np.where(coded > 0.04045, ((coded + 0.055) / 1.055) ** 2.4, coded / 12.92)
    windows = sliding_window_view(light, (6, 6))[::2, ::2]
    np.save("patches.npy", (windows / windows.max((2, 3), keepdims=True)).reshape(-1, 6, 6))
    expected = encode(finished, "patches.npy").reshape(28, 38, 10)
    np.save("picture.npy", texture(0))
    for picture in (images / "0.png", "picture.npy"):
        np.testing.assert_allclose(encode(finished, picture, "--stride", 2), expected, atol=1e-4)
    assert encode(finished, images / "0.png", "--layer", "retina").shape == (55, 75, 7)


def test_every_training_patch_is_among_a_pictures(images):
    """The logarithm, the halving, the whitening, the window and the scale are all the run's."""
    run = classic("lca", images / "0.png", "data.window=3", "data.scale=2", "lambda=0.01")
    maps = encode(run, images / "0.png").reshape(-1, 5)
    for response in encode(run, run / "sample_patches.npy"):
        assert np.abs(maps - response).max(1).min() < 1e-5 < np.abs(response).max()


def test_a_reconstruction_is_stitched_in_the_pictures_own_light(default_run):
    y, x = np.mgrid[:70, :91]
    picture = 1000 * (1.2 + np.sign(np.sin(x / 9) * np.cos(y / 7))) * (1 + x / 30)
    np.save("picture.npy", picture)
    stitched = encode(default_run, "picture.npy", "--layer", "reconstruction", "--stride", 4)
    assert stitched.shape == picture.shape
    assert np.polyfit(picture.ravel(), stitched.ravel(), 1)[0] == pytest.approx(1, abs=0.3)
    assert np.corrcoef(picture.ravel(), stitched.ravel())[0, 1] > 0.9


def test_black_and_transparent_parts_of_a_picture(finished):
    pixels = np.stack([texture(0), np.full((60, 80), 255, np.uint8)], -1)
    pixels[:20, :20, 0] = 0
    pixels[50:, 70:, 1] = 0
    Image.fromarray(pixels, "LA").save("picture.png")
    maps = encode(finished, "picture.png")
    assert np.isnan(maps[45:, 65:]).all() and np.isnan(maps).sum() == 10 * 10 * 10
    stitched = encode(finished, "picture.png", "--layer", "reconstruction")
    assert np.isnan(stitched).sum() == 100 and not stitched[:14, :14].any()


def test_what_cannot_be_encoded_as_a_picture_is_refused(finished, images, rng):
    def refuses(run, source, *options, cause):
        refused("encode", run, "--input", source, *options, "--out", "out.npy", cause=cause)

    Image.fromarray(texture(0, (4, 40))).save("thin.png")
    np.save("patches.npy", rng.random((100, 49)))
    np.save("stack.npy", [texture(0), texture(1)])
    refuses(finished, "thin.png", cause="too few for a patch of 6 x 6")
    refuses(finished, "patches.npy", cause="add --picture")
    refuses(finished, "stack.npy", "--picture", cause="holds 2 pictures")
    refuses(finished, images / "0.png", "--layer", "reconstruction", "--stride", 7, cause="gaps")
    evs(
        "train",
        "pca",
        *BRIEF_ANALYSIS,
        "--set",
        "train.batch_size=20",
        "--epochs",
        1,
        "--data",
        "patches.npy",
    )
    refuses("run", images / "0.png", cause="ready patches")
    assert encode("run", images / "0.png", "--as-is").shape == (54, 74, 36)


def peak_megabytes(*args):
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000)"
    )
    return float(subprocess.check_output([sys.executable, "-c", measure, *command(*args)]))


@pytest.mark.parametrize("name", ["many.npy", "many.h5"])
def test_many_rows_take_no_more_memory_than_a_few(default_run, name):
    sample = np.load(default_run / "sample_patches.npy")
    many = np.tile(sample, (100, 1, 1))  # 210 MB, and as much again in responses
    if name == "many.npy":
        np.save(name, many)
    else:
        with h5py.File(name, "w") as file:
            file["patches"] = many
    few = peak_megabytes(
        "encode", default_run, "--input", default_run / "sample_patches.npy", "--out", "few.npy"
    )
    assert peak_megabytes("encode", default_run, "--input", name, "--out", "out.npy") < few + 60
    assert np.array_equal(np.load("out.npy"), np.tile(np.load("few.npy"), (100, 1)))


def test_a_late_nan_is_found_and_leaves_no_file(finished):
    many = np.tile(np.load(finished / "sample_patches.npy"), (500, 1, 1))
    many[19001, 2, 3] = np.nan
    np.save("many.npy", many)
    refused(
        "encode",
        finished,
        "--input",
        "many.npy",
        "--out",
        "out.npy",
        cause="NaN (first in row 19001)",
    )
    assert [path.name for path in Path().iterdir()] == ["many.npy"]
