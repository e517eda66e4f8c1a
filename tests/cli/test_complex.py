import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    BRIEF_ANALYSIS,
    FEW_PATCHES,
    evs,
    needs_emulator,
    refused,
    results,
    sets,
    summary,
    table,
    tensors,
    texture,
)
from PIL import Image

FEW = [
    *BRIEF_ANALYSIS,
    *sets("data.patches=100", "data.validation_patches=50", "units=4", "data.frames=3"),
]


@pytest.fixture(scope="module")
def energy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("energy") / "run"
    evs("train", "energy-model", *sets("units=4"), "--out", folder)
    return folder


def test_the_energy_model_gives_the_known_answers(energy):
    rows = table(energy / "units.csv")
    assert [row["layer"] for row in rows] == ["simple"] * 16 + ["complex"] * 4
    for row in rows[:16]:
        assert float(row["f1_f0"]) == pytest.approx(np.pi / 2, abs=0.01)
    for row in rows[16:]:
        assert float(row["f1_f0"]) < 1e-3
        assert float(row["circular_variance"]) < 0.15
        assert float(row["phase_spread"]) == pytest.approx(270, abs=1)
        assert float(row["orientation_spread"]) < 1


def test_learning_gives_invariance_with_selectivity(energy):
    """The simple cells are ideal Gabors, at four orientations and four phases."""
    few = sets("data.patches=4000", "data.validation_patches=500", "units=16")
    few += sets("input_level=1")  # the default suits a hundred simple cells, and these are 16
    evs("train", "complex-cells", *sets(f"source={energy}"), *few, *BRIEF_ANALYSIS)
    measured = summary("run")["measurements"]
    assert measured["complex_f1_f0_below_1"] > 0.5
    assert (
        measured["complex_circular_variance"] < measured["complex_shuffled_circular_variance"] - 0.2
    )
    assert measured["complex_pool_overlap"] < 0.5


def test_plain_bcm_settles_without_dying(energy):
    few = sets("data.patches=4000", "data.validation_patches=500", "units=16", "rule=bcm")
    evs("train", "complex-cells", *sets(f"source={energy}"), *few, *BRIEF_ANALYSIS)
    measured = summary("run")["measurements"]
    assert measured["complex_dead"] == 0
    assert measured["mean_weight"] > 0.05


def test_a_pathway_works_after_its_source_has_gone(finished, images):
    shutil.copytree(finished, "evsnet")
    arguments = ["complex-cells", *FEW, *sets("source=evsnet"), "--data", images]
    evs("train", *arguments, "--epochs", 4, "--out", "whole")
    assert "a window drifts" in evs("train", *arguments, "--epochs", 2).stderr
    shutil.rmtree("evsnet")
    evs("train", "--resume", "--epochs", 4)
    assert results("run") == results("whole")

    patches = ["--input", finished / "sample_patches.npy"]
    evs("encode", finished, *patches, "--layer", "v1", "--out", "v1.npy")
    for layer in ("simple", "complex"):
        evs("encode", "run", *patches, "--layer", layer, "--out", f"{layer}.npy")
    assert np.array_equal(np.load("simple.npy"), np.load("v1.npy").clip(0))
    w = tensors("run/model.safetensors")
    assert 0 <= w["pooling"].min() <= w["pooling"].max() <= 1
    pooled = w["input_scale"] * np.load("simple.npy") @ w["pooling"].T
    expected = 1.2 * 4**0.5 * pooled / (0.01 + np.linalg.norm(pooled, axis=1, keepdims=True))
    assert np.allclose(np.load("complex.npy"), expected, atol=1e-4)


def test_with_no_source_the_simple_cells_are_trained_first(images):
    evs(
        "train",
        "complex-cells",
        *FEW,
        *sets("source_epochs=1", "data.patch_size=4"),
        "--epochs",
        1,
        "--data",
        images,
    )
    assert summary("run/source")["settings"]["feedback"] == "mirrored"
    assert [row["layer"] for row in table("run/units.csv")] == ["simple"] * 100 + ["complex"] * 4
    refused(
        "train", "complex-cells", *sets("source=run"), "--out", "next", cause="cannot be a source"
    )


def test_a_signed_code_gives_two_cells_a_unit_in_a_sweep_too(images):
    evs(
        "train",
        "lca",
        *FEW_PATCHES,
        *sets("units=9"),
        "--epochs",
        1,
        "--data",
        images,
        "--out",
        "lca",
    )
    evs(
        "sweep",
        "complex-cells",
        *FEW,
        *sets("source=lca", "grid.rule=bcm,normalized"),
        "--epochs",
        1,
        "--data",
        images,
    )
    atoms = np.load("lca/fields/filters.npy")
    for row in table("sweep/results.csv"):
        simple = np.load(Path("sweep/runs", row["name"], "fields/simple.npy"))
        assert np.array_equal(simple, np.concatenate([atoms, -atoms]))


@needs_emulator
@pytest.mark.parametrize("rule", ["bcm", "normalized"])
def test_the_cuda_code_pools_as_the_cpu_does(finished, images, rule):
    for device in ("cpu", "emulated"):
        settings = sets(f"source={finished}", f"rule={rule}")
        evs(
            "train",
            "complex-cells",
            *FEW,
            *settings,
            "--epochs",
            2,
            "--data",
            images,
            "--device",
            device,
            "--out",
            device,
        )
    assert np.allclose(
        *(tensors(f"{d}/model.safetensors")["pooling"] for d in ("cpu", "emulated")), atol=1e-4
    )


def test_lgn_v1_keeps_dales_law_and_learns_phase_reversed_feedback():
    small = sets(
        "data.patch_size=6", "units=36", "data.patches=20000", "data.validation_patches=500"
    )
    evs("train", "lgn-v1", *small, *BRIEF_ANALYSIS, "--epochs", 2)
    for name, weights in tensors("run/model.safetensors").items():
        assert (weights >= 0 if "excitatory" in name else weights <= 0).all()
    measured = summary("run")["measurements"]
    assert measured["feedback_to_on"] < -0.8 < 0.8 < measured["feedback_to_off"]


def sequences(*data, more=()):
    raw = sets(
        "data.filter=none",
        "data.halvings=0",
        "data.window=0",
        "data.transfer=linear",
    )
    done = evs(
        "patches",
        "complex-cells",
        *FEW,
        *raw,
        "--force",
        *sets("data.patch_size=4"),
        *more,
        "--data",
        *data,
        "--out",
        "p.npy",
    )
    return np.round(255 * np.load("p.npy")).reshape(100, 3, 4, 4), done.stderr


def test_frames_are_taken_in_the_order_of_their_numbers():
    movie = np.stack([texture(0) // 2 + t for t in range(12)])
    Path("frames").mkdir()
    for t, frame in enumerate(movie):
        Image.fromarray(frame).save(f"frames/frame{t + 1}.png")
    np.save("movie.npy", movie)
    from_folder, log = sequences("frames")
    assert "frames of a movie" in log
    assert (np.diff(from_folder, axis=1) == 1).all()
    assert np.array_equal(sequences("movie.npy")[0], from_folder)
    shuffled = sequences("frames", more=sets("data.shuffle_frames=true"))[0]
    assert (np.diff(shuffled, axis=1) == 1).all((2, 3)).mean() < 0.1
    assert sorted(p.tobytes() for s in shuffled for p in s) == sorted(
        p.tobytes() for s in from_folder for p in s
    )


def test_numbered_still_images_are_not_a_movie(images):
    drifting, log = sequences(images)
    assert "a window drifts" in log
    unmoved = (drifting[:, 0] == drifting[:, 1]).all((1, 2)).mean()
    assert 0.05 < unmoved < 0.3  # a step of 1 pixel's deviation rounds to none 15% of the time


def test_one_epoch_of_lgn_v1_learns_from_the_images(images):
    small = [*FEW_PATCHES, *BRIEF_ANALYSIS, *sets("units=5"), "--epochs", 1]
    for i in "01":
        evs("train", "lgn-v1", *small, "--data", images / f"{i}.png", "--out", i)
    assert np.abs(np.load("0/fields/filters.npy") - np.load("1/fields/filters.npy")).max() > 1e-3


def test_a_source_must_have_learned_from_patches_like_these(images):
    small = [*BRIEF_ANALYSIS, *sets("units=5", "train.batch_size=30"), "--epochs", 1]
    for preset in ("quick", "lca"):
        evs("patches", preset, *FEW_PATCHES, "--data", images, "--out", f"{preset}.npy")
        evs("train", "lca", *small, "--data", f"{preset}.npy", "--out", preset)
    pool = ["train", "complex-cells", *FEW, *small, "--data", images]
    evs(*pool, *sets("source=lca"), "--out", "like")
    assert "another scale" in evs(*pool, *sets("source=quick"), "--out", "unlike", status=2).stderr
