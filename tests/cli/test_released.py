"""What version 0.1.0 stored must open, resume and encode. tests/released/make.py made it."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pytest
from helpers import BRIEF_PROBES, ROOT, column, evs, refused, sets, summary, table, tensors
from inputs import add_png_chunk, scenes
from PIL import Image
from scipy.io import savemat

SMALL = sets("data.patch_size=6", "data.patches=4000", "data.validation_patches=40")
SMALL += sets("retina.units=7", "v1.units=10", "train.batch_size=32")
AS_TYPED = ["quick", *SMALL, *BRIEF_PROBES, "--epochs", 10]


@pytest.fixture(autouse=True)
def unpacked(in_own_folder):
    with tarfile.open(ROOT / "tests/released/format-1.tar.xz") as archive:
        archive.extractall()


def assert_ends_as_it_did(run):
    """Other processors round otherwise. Today's default schedule is several percent away."""
    losses = column(Path(run, "metrics.csv"), "loss")
    assert np.allclose(losses, column("finished/metrics.csv", "loss"), rtol=2e-3, atol=0)


@pytest.mark.parametrize(("run", "layer"), [("finished", "v1"), ("ready", "code")])
def test_a_run_encodes_as_it_did(run, layer):
    evs("encode", run, "--input", f"{run}/sample_patches.npy", "--layer", layer, "--out", "now.npy")
    assert np.allclose(np.load("now.npy"), np.load(f"{run}.npy"), atol=1e-5, rtol=0)


def test_a_run_is_analysed_and_compared():
    before = summary("finished")["measurements"]
    evs("compare", "finished", "ready")
    evs("analyze", "finished")
    after = summary("finished")["measurements"]
    assert after["loss"] == before["loss"]
    assert after["chi_squared"] == pytest.approx(before["chi_squared"])
    assert (
        "already finished"
        in evs("train", "--resume", "--data", "images", "--out", "finished").stderr
    )


@pytest.mark.parametrize("arguments", [[], AS_TYPED])
def test_a_stopped_run_goes_on_with_the_schedule_that_it_began(arguments):
    assert summary("stopped")["status"] == "unfinished"
    evs("train", *arguments, "--resume", "--data", "images", "--out", "stopped")
    assert_ends_as_it_did("stopped")


def test_stored_work_goes_on_reading_its_files_as_it_began_to():
    exif = Image.Exif()
    exif[0x0112] = 6
    add_png_chunk("images/a.png", b"gAMA", (100_000).to_bytes(4, "big"))
    add_png_chunk("images/a.png", b"eXIf", exif.tobytes()[6:])
    Image.open("images/b.png").save("images/c.bmp")
    savemat("images/notes.mat", {"image": scenes(1)[0]})
    evs("train", "--resume", "--data", "images", "--out", "stopped")
    assert_ends_as_it_did("stopped")
    evs("sweep", "--resume", "--data", "images")


def test_a_config_repeats_its_run_where_the_same_command_now_differs():
    evs("train", "finished/config.json", "--data", "images", "--out", "again")
    assert_ends_as_it_did("again")
    evs("train", *AS_TYPED, "--data", "images", "--out", "today")
    with pytest.raises(AssertionError):
        assert_ends_as_it_did("today")


@pytest.mark.parametrize("arguments", [[], [*AS_TYPED, *sets("grid.seed=1,0,2")]])
def test_a_half_done_sweep_ends_with_its_own_runs(arguments):
    begun = {run.name for run in Path("sweep/runs").iterdir()}
    assert "2 to train, 1 over" in evs("sweep", *arguments, "--resume", "--data", "images").stderr
    first, second, third = table("sweep/results.csv")
    assert {first["name"], second["name"]} == begun
    assert {row["status"] for row in (first, second, third)} == {"finished"}
    assert_ends_as_it_did(Path("sweep/runs", second["name"]))
    # What that version called centre-surround is the share of round fields.
    assert first["retina_round"] and not first["retina_centre_surround"]
    assert third["retina_round"] and third["retina_centre_surround"]


def test_a_run_on_ready_patches_is_extended_and_drops_the_preparation_that_it_never_had():
    assert summary("ready")["settings"]["data"]["filter"] == "whiten"
    before = tensors("ready/checkpoint.safetensors")["metrics"]
    evs("train", "--resume", "--epochs", 3, "--data", "patches.npy", "--out", "ready")
    assert np.array_equal(tensors("ready/checkpoint.safetensors")["metrics"][:2, 0], before[:, 0])
    assert summary("ready")["settings"]["data"]["filter"] == "none"


def test_damage_to_weights_without_a_checksum_is_noticed():
    weights = Path("finished/model.safetensors")
    weights.write_bytes(weights.read_bytes()[:-4] + bytes([1, 2, 3, 4]))
    refused("analyze", "finished", cause="is damaged")


def test_the_first_command_resumes_a_run_though_that_version_ignored_part_of_it():
    ignored = sets("data.patches=100", "data.normalization=zero_mean")
    done = evs("train", "lca", *ignored, "--resume", "--data", "patches.npy", "--out", "ready")
    assert "already finished" in done.stderr


def test_a_sweep_whose_models_check_their_scale_differently_keeps_its_runs():
    """As `pca` beside EVSNet does, this moves a setting from the shared ones to each run."""
    grid = json.loads(Path("sweep/config.json").read_text())
    checks = grid.pop("data.check_scale")
    grid["runs"] = [run | {"data.check_scale": checks} for run in grid["runs"]]
    Path("sweep/config.json").write_text(json.dumps(grid))
    assert "2 to train, 1 over" in evs("sweep", "--resume", "--data", "images").stderr
