"""Subspace ICA and topographic ICA."""

from pathlib import Path

import numpy as np
import pytest
from helpers import (
    BRIEF_ANALYSIS,
    column,
    evs,
    refused,
    sets,
    summary,
    table,
    tensors,
)

FEW = [
    *BRIEF_ANALYSIS,
    *sets("data.patches=400", "data.validation_patches=100", "train.batch_size=100"),
]


def weights_within_groups(run, mixing, groups):
    """For each learned group, the share of its weight that lies on its own planted group."""
    w = tensors(f"{run}/model.safetensors")
    power = (w["rotation"] @ w["whitening"] @ mixing) ** 2
    between = w["pooling"] @ power @ groups.T
    return between.max(1) / between.sum(1), between.argmax(1)


@pytest.mark.parametrize("seed", [0, 1])
def test_planted_subspaces_are_recovered_and_an_untrained_model_finds_none(seed):
    rng = np.random.default_rng(seed)
    groups = np.eye(6).repeat(4, 1)
    sources = rng.standard_normal((20_000, 24)) * (rng.exponential(size=(20_000, 6)) @ groups)
    mixing = rng.standard_normal((24, 24))
    np.save("signals.npy", sources @ mixing.T)
    learn = [
        "train",
        "subspace-ica",
        "--data",
        "signals.npy",
        *sets("data.axes=nc", f"seed={seed}"),
    ]
    evs(*learn)
    shares, planted = weights_within_groups("run", mixing, groups)
    assert shares.min() > 0.98
    assert sorted(planted) == list(range(6))
    rotation = tensors("run/model.safetensors")["rotation"]
    assert rotation @ rotation.T == pytest.approx(np.eye(24), abs=1e-4)
    evs(*learn, *sets("train.learning_rate=0"), "--epochs", 1, "--out", "untrained")
    assert weights_within_groups("untrained", mixing, groups)[0].max() < 0.5


def test_groups_become_invariant_and_selective_cells():
    size = sets("data.patch_size=10", "components=64", "data.patches=30000")
    evs("train", "subspace-ica", *size, *BRIEF_ANALYSIS, "--epochs", 40)
    found = summary("run")["measurements"]
    assert found["complex_f1_f0_below_1"] >= 0.8
    assert found["simple_f1_f0_below_1"] < 0.1
    assert found["complex_circular_variance"] < found["complex_shuffled_circular_variance"] - 0.1


def test_neighbours_on_the_map_prefer_like_orientations():
    def agreement(run):
        rows = table(f"{run}/units.csv")[:81]
        angles = np.radians([float(row["preferred_orientation"]) for row in rows]).reshape(9, 9)
        return np.mean([np.cos(2 * (angles - np.roll(angles, 1, axis))) for axis in (0, 1)])

    size = [*sets("data.patch_size=10", "components=85", "data.patches=30000"), *BRIEF_ANALYSIS]
    evs("train", "topographic-ica", *size, "--epochs", 40)
    evs(
        "train",
        "topographic-ica",
        *size,
        *sets("train.learning_rate=0"),
        "--epochs",
        1,
        "--out",
        "untrained",
    )
    assert agreement("run") > 0.4
    assert abs(agreement("untrained")) < 0.25
    pooling = tensors("run/model.safetensors")["pooling"]
    assert list(np.flatnonzero(pooling[0])) == [0, 1, 8, 9, 10, 17, 72, 73, 80]
    assert "orientation map" in Path("run/figures/simple-map.svg").read_text()


@pytest.mark.parametrize(("layer", "inputs"), [("", 10), ("retina", 7), ("retina.drive", 7)])
def test_it_learns_from_a_layer_of_a_run(finished, images, layer, inputs):
    source = sets(f"source={finished}", f"source_layer={layer}", "subspace_size=2")
    evs("train", "subspace-ica", *source, *FEW, "--data", images, "--epochs", 2)
    w = tensors("run/model.safetensors")
    assert w["whitening"].shape == (inputs // 2 * 2, inputs)
    assert np.load("run/fields/complex.npy").shape == (inputs // 2, 6, 6)
    if "." in layer:
        return
    patches = ["--input", "run/sample_patches.npy"]
    evs("encode", finished, *patches, "--layer", layer or "v1", "--out", "source.npy")
    evs("encode", "run", *patches, "--out", "complex.npy")
    simple = (np.load("source.npy") - w["mean"]) @ (w["rotation"] @ w["whitening"]).T
    assert np.load("complex.npy") == pytest.approx(np.sqrt(simple**2 @ w["pooling"].T), abs=2e-3)


def test_a_sweep_needs_no_source(images):
    grid = sets("grid.subspace_size=2,4", "data.patch_size=5")
    evs("sweep", "subspace-ica", *FEW, *grid, "--data", images, "--epochs", 1)
    assert list(column("sweep/results.csv", "complex_subunits")) == [2, 4]


def test_impossible_groups_and_layers_are_refused(finished):
    refused("train", "subspace-ica", *sets("components=3"), cause="needs at least 4 components")
    refused("train", "topographic-ica", *sets("data.patch_size=3"), cause="needs at least 16")
    refused("train", "subspace-ica", *sets("source_layer=v1"), cause="there is no source")
    wrong = sets(f"source={finished}", "source_layer=reconstruction")
    refused("train", "subspace-ica", *wrong, cause="one of retina, retina.drive, v1, v1.drive")


def test_weights_that_learned_from_pixels_cannot_start_a_run_on_a_source(finished, images):
    evs("train", "subspace-ica", *FEW, *sets("data.patch_size=6"), "--data", images, "--epochs", 1)
    refused(
        "train", *sets("init=run", f"source={finished}"), "--out", "next", cause="without a source"
    )
