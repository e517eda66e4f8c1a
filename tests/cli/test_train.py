import json
import resource
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    TINY,
    column,
    contents,
    evs,
    needs_emulator,
    refused,
    results,
    sets,
    start,
    summary,
    table,
    tensors,
    texture,
    wait_until,
)
from PIL import Image

LONG = ["--epochs", 150, *sets("data.patches=4000", "train.checkpoint_every=3")]


def test_the_default_model_learns_a_retina_and_a_v1(default_run):
    measured = summary(default_run)["measurements"]
    assert measured["retina_round"] > 0.7
    assert measured["retina_centre_surround"] > 0.5
    assert measured["v1_robust_orientedness"] > 2 * measured["retina_robust_orientedness"]
    assert measured["validation_reconstruction"] == pytest.approx(measured["reconstruction"], 0.15)


def test_every_output_of_a_synthetic_run_says_so(default_run):
    assert summary(default_run)["data"]["synthetic"]
    for name in ("metrics.csv", "units.csv"):
        assert {row["data"] for row in table(default_run / name)} == {"synthetic"}
    for name in ("config.json", "model.safetensors", "SYNTHETIC.txt", "figures/loss.svg"):
        assert b"synthetic" in (default_run / name).read_bytes()
    sheet = Image.open(default_run / "figures/v1.png")
    assert sheet.height > sheet.width  # by the line that says it


def test_the_folder_has_the_documented_files(finished):
    assert list(table(finished / "metrics.csv")[0])[:3] == ["epoch", "loss", "reconstruction"]
    units = table(finished / "units.csv")
    assert list(units[0])[:5] == ["layer", "unit", "orientedness", "skewness", "kind"]
    assert [row["layer"] for row in units] == ["retina"] * 7 + ["v1"] * 10
    decoder = tensors(finished / "model.safetensors")["decoder.weight"]
    assert np.array_equal(np.load(finished / "fields/v1.npy"), decoder.T.reshape(10, 6, 6))
    assert np.load(finished / "fields/retina.npy").shape == (7, 6, 6)


def test_encode_computes_the_documented_network(finished):
    w = tensors(finished / "model.safetensors")
    patches = finished / "sample_patches.npy"

    def drive(s, x):
        hidden = np.maximum(x @ w[f"{s}.hidden.weight"].T + w[f"{s}.hidden.bias"], 0)
        total = hidden @ w[f"{s}.residual.weight"].T + x @ w[f"{s}.skip.weight"].T
        scale = w[f"{s}.norm.weight"] / np.sqrt(w[f"{s}.norm.running_var"] + 1e-5)
        return (total - w[f"{s}.norm.running_mean"]) * scale + w[f"{s}.norm.bias"]

    retina = 1 / (1 + np.exp(-drive("retina", np.load(patches).reshape(-1, 36))))
    v1 = np.maximum(drive("v1", retina), 0.01 * drive("v1", retina))
    decoded = v1 @ w["decoder.weight"].T + w["decoder.bias"]
    for layer, expected in {"retina": retina, "v1": v1, "reconstruction": decoded}.items():
        evs("encode", finished, "--input", patches, "--layer", layer, "--out", "out.npy", "--force")
        assert np.allclose(np.load("out.npy"), expected, atol=1e-4, rtol=0)


def test_its_config_repeats_a_run_and_another_seed_does_not(finished, images):
    evs("train", finished / "config.json", "--data", images, "--out", "same")
    assert results("same") == results(finished)
    evs("train", finished / "config.json", "--data", images, "--seed", 1, "--out", "other")
    assert results("other")["fields/v1.npy"] != results(finished)["fields/v1.npy"]


@needs_emulator
@pytest.mark.parametrize("product", ["fused", "cublas"])
def test_the_cuda_code_trains_as_the_cpu_does(finished, tiny, product):
    evs(
        "train",
        *tiny,
        "--epochs",
        5,
        "--device",
        "emulated",
        *sets(f"train.stage_product={product}", "train.precision=fp32"),
    )
    expected = column(finished / "metrics.csv", "loss")
    assert np.allclose(column("run/metrics.csv", "loss"), expected, atol=0, rtol=1e-4)


@needs_emulator
def test_tf32_rounds_the_products_and_is_recorded(finished, tiny):
    evs("train", *tiny, "--epochs", 5, "--device", "emulated", *sets("train.precision=tf32"))
    error = column("run/metrics.csv", "loss") / column(finished / "metrics.csv", "loss") - 1
    assert 1e-6 < abs(error).max() < 1e-2
    assert summary("run")["settings"]["train"]["precision"] == "tf32"


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_stopped_run_resumes_to_the_same_bytes(tiny, stop):
    evs("train", *tiny, *LONG, "--out", "whole")
    process = start("train", *tiny, *LONG)
    wait_until(Path("run/checkpoint.safetensors").exists)
    process.send_signal(stop)
    message = process.communicate()[1]
    assert summary("run")["status"] == "unfinished"
    assert stop == signal.SIGKILL or (process.returncode == 1 and "--resume" in message)
    assert "resumed after epoch" in evs("train", "--resume").stderr
    assert results("run") == results("whole")


def test_more_epochs_extend_a_constant_rate_run(finished, tiny):
    evs("train", *tiny, "--epochs", 2)
    evs("train", "--resume", "--epochs", 5)
    assert results("run") == results(finished)


@needs_emulator
def test_a_run_resumes_on_another_device(finished, tiny):
    evs("train", *tiny, "--epochs", 2)
    evs("train", "--resume", "--epochs", 5, "--device", "emulated:1")
    expected = column(finished / "metrics.csv", "loss")
    assert np.allclose(column("run/metrics.csv", "loss"), expected, atol=0, rtol=1e-4)
    assert len(summary("run")["devices"]) == 2


def test_divergence_names_the_epoch_and_keeps_the_last_good_checkpoint(tiny):
    steep = sets("data.patches=32", "train.learning_rate=1e30", "train.checkpoint_every=1")
    steep += sets("train.snapshots=false")
    assert "finite in epoch 2" in evs("train", *tiny, *steep, status=1).stderr
    assert summary("run")["status"] == "failed"
    kept = tensors("run/checkpoint.safetensors")
    assert np.isfinite(kept["decoder.weight"]).all()
    assert len(kept["metrics"]) == 1


def test_a_stored_run_is_protected(finished, tiny):
    shutil.copytree(finished, "run")
    Image.fromarray(texture(9)).save("other.png")
    refused("train", *tiny, cause="already holds a run")
    refused("sweep", *tiny, "--out", "run", cause="already holds")
    refused("train", "--resume", "--seed", 3, cause="its seed is 0")
    refused("train", "--resume", "--epochs", 2, cause="cannot shorten")
    refused("train", "--resume", "--epochs", 9, "--data", "other.png", cause="other data")
    checkpoint = Path("run/checkpoint.safetensors")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-4] + b"\1\2\3\4")
    refused("train", "--resume", "--epochs", 9, cause="is damaged")
    Path("run/summary.json").write_text(json.dumps(summary("run") | {"format_version": 99}))
    refused("train", "--resume", cause="format version 99")


def test_a_decaying_run_cannot_be_extended(tiny):
    evs("train", *tiny, "--epochs", 2, *sets("train.schedule=linear_decay"))
    refused("train", "--resume", "--epochs", 4, cause="cannot be extended")


def test_two_processes_cannot_share_a_run(tiny):
    process = start("train", *tiny, "--epochs", 1e6)
    try:
        wait_until(Path("run/config.json").exists)
        assert "in use" in evs("train", "--resume", status=2).stderr
    finally:
        process.kill()
        process.communicate()


def test_a_full_disk_loses_nothing(finished, tiny):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    evs("train", *tiny, "--epochs", 2)
    before = contents("run")["checkpoint.safetensors"]
    failed = evs("train", "--resume", "--epochs", 5, status=1, preexec_fn=limit_files)
    assert "cannot write" in failed.stderr
    assert contents("run")["checkpoint.safetensors"] == before
    evs("train", "--resume")
    assert results("run") == results(finished)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--data", "empty"], "holds no images"),
        (["--data", "missing"], "No such file"),
        (["--data", "cut.iml"], "cut.iml"),
        (["--data", "black.png"], "too little contrast"),
        (["--data", "nan.npy"], "NaN"),
        (["--data", "bytes.npy"], "data.scale"),
        (sets("retina.nosie=1"), 'did you mean "retina.noise"'),
        (sets("v1.noise=-1"), "v1.noise must be a number from 0"),
        (sets("v1.units=1e9"), "v1.units must be"),
        (sets("data.patches=1e8", "data.patch_size=64"), "of memory"),
        (sets("train.batch_size=101"), "do not fill one batch"),
        (sets("train.precision=tf32"), "needs a GPU"),
        (sets("train.precision=fp16"), "needs a GPU"),
        (["--out", "cut.iml/run"], "cannot write"),
        (["--device", "cuda:99"], "cuda"),
        (["quik"], 'nearest preset is "quick"'),
        (["--frobnicate"], "--frobnicate"),
    ],
)
def test_bad_input_is_refused_in_one_line(arguments, cause, rng):
    Path("empty").mkdir()
    Path("cut.iml").write_bytes(bytes(1000))
    Image.new("L", (64, 64)).save("black.png")
    np.save("nan.npy", np.where(rng.random((99, 6, 6)) < 0.01, np.nan, 0.5))
    np.save("bytes.npy", rng.integers(0, 256, (99, 6, 6)))
    refused("train", *TINY, *arguments, cause=cause)
    assert not Path("run").exists()


def test_a_finished_run_with_no_checkpoint_is_not_trained_anew(finished):
    shutil.copytree(finished, "run")
    Path("run/checkpoint.safetensors").unlink()
    refused("train", "--resume", "--epochs", 6, cause="no checkpoint")


def test_encode_notes_input_on_another_scale(finished):
    def notes(factor):
        np.save("x.npy", factor * np.load(finished / "sample_patches.npy"))
        return evs(
            "encode", finished, "--input", "x.npy", "--layer", "v1", "--out", f"{factor}.npy"
        ).stderr

    assert "scale" in notes(255)
    assert "scale" not in notes(1)


@pytest.mark.parametrize(
    "clock",
    [["--checkpoint-seconds", 1000], pytest.param(["--device", "emulated"], marks=needs_emulator)],
)
def test_checkpoints_by_time_ignore_the_count_of_epochs(tiny, clock):
    steep = sets("data.patches=32", "train.learning_rate=1e30", "train.checkpoint_every=1")
    done = evs("train", *tiny, *steep, *sets("train.snapshots=false"), *clock, status=1)
    assert "finite in epoch 2; there was no checkpoint yet" in done.stderr
