"""Cone compression."""

import numpy as np
import pytest
from helpers import evs, refused, sets

LIGHT = ["--data", "light.npy", *sets("data.axes=hw")]
FEW = sets("data.patches=500", "data.validation_patches=10")


@pytest.fixture(autouse=True)
def light(rng):
    values = rng.lognormal(sigma=0.7, size=(80, 90)).astype(np.float32)
    np.save("light.npy", values)
    return values


def patches(*settings):
    evs("patches", *LIGHT, *FEW, *sets(*settings), "--out", "patches.npy", "--force")
    return np.load("patches.npy").reshape(500, -1).astype(float)


def standardized(x):
    return (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)


@pytest.mark.parametrize("strength", [1, 10])
def test_it_lowers_the_skewness_and_keeps_the_mean_and_the_contrast(strength):
    plain, compressed = patches(), patches(f"data.cone_compression={strength}")
    cones = plain / (1 + strength * plain / plain.mean(1, keepdims=True))
    assert standardized(compressed) == pytest.approx(standardized(cones), abs=1e-4)
    assert compressed.mean(1) == pytest.approx(plain.mean(1), abs=1e-5)
    assert compressed.std(1) == pytest.approx(plain.std(1), abs=1e-5)
    assert (standardized(compressed) ** 3).mean() < (standardized(plain) ** 3).mean() - 0.3


def test_a_stitched_picture_is_in_light_again(light):
    """PCA with every component reconstructs its patches exactly."""
    whole = sets("data.patch_size=3", "units=9", "data.logarithm=false", "data.halvings=0")
    whole += sets("data.filter=none", "data.normalization=max", "data.cone_compression=2")
    evs("train", "pca", *whole, *sets("data.patches=5000", "rule=oja"), *LIGHT)
    evs(
        "encode",
        "run",
        "--input",
        "light.npy",
        "--picture",
        "--layer",
        "reconstruction",
        "--out",
        "back.npy",
    )
    assert np.load("back.npy") == pytest.approx(light, rel=0.05)


def test_it_is_refused_where_patches_are_not_light():
    refused("train", "ica", *sets("data.cone_compression=1"), cause="would have no effect")
