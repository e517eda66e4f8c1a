import numpy as np
import pytest
from helpers import (
    BRIEF_ANALYSIS,
    FEW_PATCHES,
    TINY,
    column,
    evs,
    gabors,
    refused,
    sets,
    summary,
    table,
    texture,
)
from PIL import Image

CONES_FROM_RGB = np.array(
    [[0.2729, 0.6642, 0.0629], [0.1002, 0.7876, 0.1122], [0.0178, 0.1096, 0.8726]]
)
PLANTED = np.array(
    [
        [0.6, 0.35, 0.05],
        [-0.3, -0.3, -0.4],
        [0.55, -0.45, 0],
        [-0.4, 0.5, 0.1],
        [-0.2, -0.25, 0.55],
        [0.3, 0.2, -0.5],
    ]
)
KINDS = ["achromatic"] * 2 + ["red-green"] * 2 + ["blue-yellow"] * 2
SPOT = np.exp(-np.sum((np.mgrid[:12, :12] - 5.5) ** 2, axis=0) / 6)
SMALL = [*FEW_PATCHES, *BRIEF_ANALYSIS, "--epochs", 2, *sets("train.batch_size=32")]
RAW = sets("data.white_balance=false", "data.colour_whitening=0", "data.normalization=none")


def analysed(fields, *settings):
    np.save("f.npy", fields.astype(np.float32))
    evs("analyze", "f.npy", *BRIEF_ANALYSIS, *sets(*settings), "--out", "found")
    return table("found/units.csv")


def cone_weights():
    return np.transpose([column("found/units.csv", f"cone_{cone}") for cone in "lms"])


def save_colours(path="colours.png"):
    pixels = np.dstack([texture(seed) for seed in range(3)])
    Image.fromarray(pixels).save(path)
    return pixels


def test_planted_cone_weights_and_kinds_are_recovered_through_noise(rng):
    fields = PLANTED[:, :, None, None] * SPOT
    units = analysed(fields + 0.005 * rng.normal(size=fields.shape), "data.colour=cones")
    np.testing.assert_allclose(cone_weights(), PLANTED, atol=0.02)
    assert [unit["colour_kind"] for unit in units] == KINDS
    assert [unit["double_opponent"] for unit in units] == ["0"] * 6
    assert [unit["kind"] for unit in units[:2]] == ["on", "off"]


def test_filters_on_rgb_have_the_cone_weights_that_give_their_responses():
    analysed((PLANTED @ CONES_FROM_RGB)[:, :, None, None] * SPOT)
    np.testing.assert_allclose(cone_weights(), PLANTED, atol=1e-3)


def test_a_convolution_is_fitted_by_its_pattern_even_where_its_colours_cancel():
    colours = np.array([[1, 1, 1], [1, -1, 0], [-1, -1, 2]])
    units = analysed(colours[:, :, None, None] * gabors(3)[:, None])
    assert [unit["colour_kind"] for unit in units] == KINDS[::2]
    assert [unit["double_opponent"] for unit in units] == ["0", "1", "1"]
    np.testing.assert_allclose(column("found/units.csv", "gabor_explained"), 1, atol=1e-3)
    assert Image.open("found/figures/f.png").mode == "RGB"


def test_noise_has_no_colour_kind(rng):
    assert {unit["colour_kind"] for unit in analysed(rng.normal(size=(20, 3, 12, 12)))} == {""}


@pytest.mark.parametrize(("colour", "matrix"), [("rgb", np.eye(3)), ("cones", CONES_FROM_RGB)])
def test_patches_hold_the_pictures_light(colour, matrix):
    pixels = np.dstack([texture(seed, (8, 10)) for seed in range(3)])
    Image.fromarray(pixels).save("small.png")
    settings = sets(f"data.colour={colour}", "data.transfer=linear")
    evs("patches", "--data", "small.png", *FEW_PATCHES, *RAW, *settings, "--out", "p.npy")
    light = np.einsum("ij,yxj->iyx", matrix, pixels / 255)
    windows = np.lib.stride_tricks.sliding_window_view(light, (3, 6, 6)).reshape(-1, 3, 6, 6)
    for patch in np.load("p.npy"):
        assert np.abs(windows - patch).max(axis=(1, 2, 3)).min() < 1e-5


def test_colour_whitening_amplifies_each_axis_and_leaves_brightness_alone():
    save_colours()
    axes = {}
    for strength in (0, 1):
        settings = sets("data.colour=rgb", f"data.colour_whitening={strength}")
        out = f"{strength}.npy"
        evs("patches", "--data", "colours.png", *FEW_PATCHES, *RAW, *settings, "--out", out)
        red, green, blue = np.load(out).swapaxes(0, 1)
        axes[strength] = np.array([red + green + blue, red - green, 2 * blue - red - green])
    gains = np.array([1, 5.5, 3.5])[:, None, None, None]
    np.testing.assert_allclose(axes[1], gains * axes[0], atol=1e-5)


def test_ica_finds_all_three_kinds_and_the_achromatic_most_often():
    settings = sets("data.colour=cones", "data.patch_size=6", "data.patches=20000")
    evs("train", "ica", *settings, *BRIEF_ANALYSIS, "--epochs", 10, "--out", "run")
    found = summary("run")["measurements"]
    assert found["code_achromatic"] > max(found["code_red_green"], found["code_blue_yellow"])
    assert min(found["code_red_green"], found["code_blue_yellow"]) > 0.05
    assert np.load("run/fields/filters.npy").shape == (41, 3, 6, 6)


@pytest.mark.parametrize(("model", "colour"), [("ica", "rgb"), ("ica", "cones"), ("lca", "cones")])
def test_grey_pictures_stored_as_rgb_give_no_opponent_unit(model, colour):
    Image.fromarray(texture(0)).convert("RGB").save("grey.png")
    args = [*SMALL, *sets(f"data.colour={colour}"), "--data", "grey.png"]
    said = evs("train", model, *args, "--out", "run").stderr
    assert "1 of 1 images are grey" in said
    units = table("run/units.csv")
    assert {unit["colour_kind"] for unit in units if unit["kind"] != "dead"} == {"achromatic"}
    assert model != "ica" or len(units) == 35


def test_ready_patches_and_encoding_take_the_colours_first_or_last():
    save_colours()
    rgb = sets("data.colour=rgb")
    evs("patches", "pca", "--data", "colours.png", *FEW_PATCHES, *rgb, "--out", "first.npy")
    np.save("last.npy", np.load("first.npy").transpose(0, 2, 3, 1))
    for name in ("first", "last"):
        args = [*BRIEF_ANALYSIS, *rgb, *sets("units=4", "train.batch_size=30"), "--epochs", 2]
        evs("train", "pca", "--data", f"{name}.npy", *args, "--out", name)
        evs("encode", "first", "--input", f"{name}.npy", "--out", f"{name}-code.npy")
    fields = np.load("first/fields/filters.npy")
    assert fields.shape == (4, 3, 6, 6)
    np.testing.assert_array_equal(fields, np.load("last/fields/filters.npy"))
    np.testing.assert_array_equal(np.load("first-code.npy"), np.load("last-code.npy"))


def test_a_dictionarys_rate_is_shared_among_the_colours(rng):
    """At the whole rate, sparse coding diverges on photographs."""
    patches = rng.normal(size=(120, 3, 4, 4))
    np.save("colour.npy", patches)
    np.save("flat.npy", patches.reshape(120, -1))
    args = ["train", "sparse-coding", *BRIEF_ANALYSIS, *sets("units=4"), "--epochs", 2]
    evs(*args, "--data", "colour.npy", *sets("data.colour=rgb", "train.learning_rate=3"))
    evs(*args, "--data", "flat.npy", *sets("train.learning_rate=1"), "--out", "flat")
    fields = np.load("run/fields/filters.npy").reshape(4, -1)
    np.testing.assert_allclose(fields, np.load("flat/fields/filters.npy"), atol=1e-5)


def test_a_stack_of_small_photographs_is_cut_and_not_taken_as_ready():
    np.save("stack.npy", [np.dstack([texture(i, (32, 32))] * 3) for i in range(12)])
    args = ["--data", "stack.npy", *FEW_PATCHES, *sets("data.colour=cones")]
    assert "Took 12 as sRGB" in evs("patches", *args, "--out", "p.npy").stderr


def test_settings_that_do_not_fit_the_colours_are_refused(finished, images, rng):
    np.save("grey.npy", rng.random((200, 6, 6)))
    rgb = sets("data.colour=rgb")
    refused("train", "pca", "--data", "grey.npy", *rgb, cause="must be [count, 3, n, n]")
    refused("train", *TINY, *sets("data.colour_whitening=0.5"), cause="data.colour is grey")
    refused("train", "foldiak", *rgb, cause="bars are grey")
    refused("train", "--data", images, *rgb, *sets(f"init={finished}"), cause="data.colour = grey")
