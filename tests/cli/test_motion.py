import json
from pathlib import Path

import numpy as np
import pytest
from helpers import BRIEF_ANALYSIS, column, evs, refused, sets, summary, table, tensors
from PIL import Image

FEW_CLIPS = sets("data.patch_size=5", "data.patches=96", "data.validation_patches=32")
BRIEFLY = [*BRIEF_ANALYSIS, *sets("units=4", "train.batch_size=32"), "--epochs", 2]
TIME, Y, X = np.mgrid[-6:1, -5.5:6, -5.5:6]


def drifting_gabor(degrees, rate=0.25):
    across = X * np.cos(np.radians(degrees)) + Y * np.sin(np.radians(degrees))
    envelope = np.exp(-(X**2 + Y**2) / 16 - (TIME + 3) ** 2 / 5)
    return envelope * np.cos(2 * np.pi * (0.2 * across - rate * TIME))


def analysed(fields, *settings):
    np.save("f.npy", np.float32(fields))
    evs("analyze", "f.npy", *BRIEF_ANALYSIS, *sets(*settings), "--out", "found")
    return lambda name: column("found/units.csv", name)


def test_drifting_gabors_are_selective_for_their_own_directions():
    directions = [0, 60, 135, 180, 270]
    found = analysed([drifting_gabor(degrees) for degrees in directions])
    assert (found("direction_index") > 0.9).all()
    assert (found("inseparability") > 0.9).all()
    np.testing.assert_array_equal(found("preferred_direction"), directions)
    np.testing.assert_array_equal(found("preferred_rate"), 0.25)
    np.testing.assert_allclose(found("preferred_speed"), 0.25 / 0.2, rtol=0.15)

    animation = Image.open("found/figures/f-animation.gif")
    assert animation.n_frames == 7
    # Each x-t plot is turned so that its unit prefers motion to the right.
    tile = np.asarray(Image.open("found/figures/f-space-time.png"), float)[5:50:7, 2:50:4] - 127.5
    assert np.sum(tile[:-1, :-1] * tile[1:, 1:]) > 0 > np.sum(tile[:-1, 1:] * tile[1:, :-1])


def test_a_separable_field_has_no_direction_and_gives_back_its_kernel():
    kernel = np.array([0, 0, -0.1, -0.4, 0.2, 1, 0.5])
    found = analysed([kernel[:, None, None] * drifting_gabor(angle)[3] for angle in (0, 40)])
    assert (found("direction_index") < 0.01).all()
    assert (found("inseparability") < 0.01).all()
    np.testing.assert_allclose([found("peak_lag"), found("rebound")], [[1, 1], [0.4, 0.4]], 1e-4)
    np.testing.assert_allclose(
        np.load("found/probes/f-temporal.npy"), [range(-6, 1), kernel, kernel], atol=1e-5
    )


def test_three_frames_are_told_from_three_colours_by_a_setting():
    found = analysed([drifting_gabor(0)[2:5]], "data.frames=3")
    assert found("direction_index") > 0.5
    assert "colour_kind" not in table("found/units.csv")[0]


def test_noise_is_not_both_oriented_and_selective(rng):
    analysed(rng.normal(size=(20, 5, 12, 12)))
    found = json.loads(Path("found/analysis.json").read_text())["measurements"]
    assert found["f_direction_selective_oriented"] == 0


def cut_from_a_bowl(*settings):
    """The mean of a window on x² + y² says where the window is."""
    y, x = np.mgrid[:90, :90]
    np.save("bowl.npy", np.float32(1 + x**2 + y**2))
    plain = sets("data.frames=4", "data.axes=hw", "data.motion=drift", *settings)
    evs("patches", "--data", "bowl.npy", *FEW_CLIPS, *plain, "--out", "clips.npy")
    return np.load("clips.npy").astype(float)


def test_a_clip_drifts_steadily_between_pixels():
    clips = cut_from_a_bowl("data.normalization=none", "data.drift=0.7")
    places = (clips[..., 1:] - clips[..., :-1]).mean(axis=(2, 3)) / 2
    steps = np.diff(places, axis=1)
    assert np.ptp(steps, axis=1).max() < 0.01
    assert 0.55 < steps.std() < 0.85


def test_a_clip_is_normalised_as_a_whole():
    peaks = cut_from_a_bowl("data.min_contrast=0").max(axis=(2, 3))
    np.testing.assert_allclose(peaks.max(axis=1), 1, 1e-6)
    assert np.median(peaks.min(axis=1)) < 0.99


def test_a_movies_frames_keep_their_order_unless_they_are_shuffled(rng):
    scene = rng.random((40, 50)).repeat(2, 0).repeat(2, 1)
    np.save("movie.npy", np.float32([scene + frame for frame in range(8)]))
    args = ["patches", "--data", "movie.npy", *FEW_CLIPS]
    args += sets("data.frames=4", "data.normalization=none", "data.axes=nhw")
    assert "frames of a movie" in evs(*args, "--out", "plain.npy").stderr
    evs(*args, *sets("data.shuffle_frames=true"), "--out", "shuffled.npy")
    plain, shuffled = np.load("plain.npy"), np.load("shuffled.npy")
    np.testing.assert_allclose(np.diff(plain, axis=1), 1, 1e-5)
    np.testing.assert_array_equal(np.sort(shuffled, axis=1), plain)
    assert (shuffled == plain).all(axis=(1, 2, 3)).mean() < 0.15


def test_the_errors_and_the_prediction_are_those_of_the_stored_weights(images):
    """On 5 x 5 pixels, no frame but the first starts on a multiple of four columns."""
    own = sets("data.frames=3", "data.halvings=0")
    evs("patches", "temporal-prediction", "--data", images, *FEW_CLIPS, *own, "--out", "clips.npy")
    clips = np.load("clips.npy")
    assert clips.shape == (96, 4, 5, 5)
    counts = sets("data.patches=64", "data.validation_patches=32", "input_noise=0")
    evs("train", "temporal-prediction", "--data", "clips.npy", *BRIEFLY, *counts, "--out", "run")
    assert np.load("run/fields/filters.npy").shape == (4, 3, 5, 5)

    w = tensors("run/model.safetensors")
    past, following = clips[:, :3].reshape(96, -1), clips[:, 3].reshape(96, -1)
    code = 1 / (1 + np.exp(-past @ w["encoder.weight"].T - w["encoder.bias"]))
    predicted = code @ w["decoder.weight"].T + w["decoder.bias"]
    evs("encode", "run", "--input", "clips.npy", "--layer", "prediction", "--out", "next.npy")
    np.testing.assert_allclose(np.load("next.npy"), predicted, atol=1e-5)
    found = summary("run")["measurements"]
    error = np.mean((predicted - following)[64:] ** 2)
    assert found["validation_prediction_error"] == pytest.approx(error, 1e-4)
    change = np.mean((clips[:64, 3] - clips[:64, 2]) ** 2)
    assert found["copying_error"] == pytest.approx(change, 1e-4)
    picture = ["--input", images / "0.png", "--out", "x.npy"]
    refused("encode", "run", *picture, cause="learned from clips")


def test_prediction_beats_copying_with_selective_units_that_weigh_recent_frames():
    small = sets("data.patch_size=6", "data.frames=4", "data.patches=30000", "units=48", "l1=5e-5")
    small += sets("train.learning_rate=0.006")
    evs("train", "temporal-prediction", *small, *BRIEF_ANALYSIS, "--epochs", 25, "--out", "run")
    found = summary("run")["measurements"]
    assert found["validation_prediction_error"] < 0.7 * found["copying_error"]
    assert found["code_direction_selective"] > 0.25
    power = (np.load("run/fields/filters.npy") ** 2).sum(axis=(0, 2, 3))
    assert power[2:].sum() > 2 * power[:2].sum()
    assert "drifts steadily over still images" in Path("run/report.html").read_text()


def test_what_cannot_be_a_clip_is_refused(images, rng):
    np.save("rows.npy", rng.random((200, 7)))
    refused("train", "temporal-prediction", "--data", "rows.npy", cause="[count, frames, n, n]")
    refused("train", "foldiak", *sets("data.frames=3"), cause="bars do not move")
    refused("train", "ica", *sets("data.frames=999"), cause="the limit is 16384")
    fast = sets("data.drift=100")
    refused("train", "temporal-prediction", "--data", images, *fast, cause="too little room")
