"""Training in FP16, by the fused kernels."""

import json
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    BRIEF_ANALYSIS,
    BUILD,
    FEW_PATCHES,
    column,
    evs,
    needs_emulator,
    refused,
    results,
    sets,
    start,
    summary,
    table,
    wait_until,
)

pytestmark = needs_emulator
FP16 = ["--device", "emulated:0", *sets("train.precision=fp16")]


def twenty_steps(batch):
    sizes = sets(f"train.batch_size={batch}", f"data.patches={20 * batch}")
    sizes += sets("train.schedule=constant")  # the default's higher rate amplifies any rounding
    return [*sizes, *sets("data.validation_patches=300"), *BRIEF_ANALYSIS, "--epochs", 1]


def assert_like_fp32(run, reference):
    assert summary(run)["precision"] == "fp16"
    got, expected = (table(Path(folder, "metrics.csv"))[0] for folder in (run, reference))
    assert 0 < abs(float(got["loss"]) / float(expected["loss"]) - 1) < 2e-3
    for name in ("reconstruction", "retina_cost", "v1_cost", "penalty"):
        assert float(got[name]) == pytest.approx(float(expected[name]), rel=2e-3)
    # It follows the last step, by when the two runs have drifted apart.
    assert float(got["validation_loss"]) == pytest.approx(float(expected["validation_loss"]), 2e-2)


@pytest.mark.parametrize(
    ("patch", "retina", "v1", "batch"), [(16, 100, 256, 256), (11, 7, 37, 82), (8, 37, 100, 300)]
)
def test_twenty_steps_give_the_loss_of_fp32_on_the_cpu(patch, retina, v1, batch):
    shape = sets(f"data.patch_size={patch}", f"retina.units={retina}", f"v1.units={v1}")
    evs("train", *twenty_steps(batch), *shape, "--out", "cpu")
    evs("train", *twenty_steps(batch), *shape, *FP16)
    assert_like_fp32("run", "cpu")


def test_each_member_of_a_mixed_cohort_learns_what_it_would_alone(tiny, images):
    grid = sets("grid.retina.activation=sigmoid,leaky_relu", "grid.loss.over_pixels=sum,mean")
    grid += sets("grid.v1.metabolic_weight=2,1000", "loss.over_units=sum")
    evs("sweep", *tiny, *twenty_steps(82), *grid, *FP16, "--cohort", 8, "--streams", 1)
    members = sorted(Path("sweep/runs").iterdir())
    assert len(members) == 8
    for member in members:
        again = ["train", member / "config.json", "--data", images]
        evs(*again, *sets("train.precision=fp32"), "--out", member.name)
        assert_like_fp32(member, member.name)
    evs(*again, *FP16, *sets("train.dependent_launch=true"))
    assert results("run")["model.safetensors"] == results(members[-1])["model.safetensors"]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_a_stopped_run_resumes_to_the_same_bytes(tiny, stop):
    arguments = ["train", *tiny, *FP16, "--epochs", 150]
    evs(*arguments, "--out", "whole")
    process = start(*arguments, "--checkpoint-seconds", 0.01)
    wait_until(Path("run/checkpoint.safetensors").exists)
    process.send_signal(stop)
    process.communicate()
    assert summary("run")["status"] == "unfinished"
    assert "resumed after epoch" in evs("train", "--resume", "--device", "emulated:0").stderr
    assert results("run") == results("whole")


def test_overflow_fails_the_run_and_tf32_then_goes_on(tiny, rng):
    np.save("large.npy", 1e5 * rng.random((200, 6, 6), "f"))
    large = [*tiny[:-1], "large.npy", *sets("data.check_scale=false"), "--epochs", 2]
    message = evs("train", *large, *FP16, status=1).stderr
    assert "finite in epoch 1" in message
    assert "FP16 overflows" in message
    evs("train", "--resume", "--device", "emulated", *sets("train.precision=tf32"))
    assert np.isfinite(column("run/metrics.csv", "loss")).all()
    assert summary("run")["precisions"] == ["tf32"]


def test_overflow_in_validation_alone_is_not_hidden(tiny, rng):
    patches = rng.random((200, 6, 6), "f")
    patches[-1] *= 1e6  # the last tenth is held out
    np.save("large.npy", patches)
    large = [*tiny[:-1], "large.npy", *sets("data.check_scale=false"), "--epochs", 2]
    assert "the validation loss stopped" in evs("train", *large, *FP16, status=1).stderr


@pytest.mark.parametrize("threshold", ["soft", "non_negative", "hard"])
def test_lca_learns_in_fp16_what_it_does_on_the_cpu(images, threshold):
    sizes = sets("data.patch_size=6", "units=40", "steps=30", "data.patches=500")
    sizes += sets("data.validation_patches=100", "data.halvings=0", f"threshold={threshold}")
    arguments = ["train", "lca", "--data", images, *sizes, *BRIEF_ANALYSIS, "--epochs", 2]
    evs(*arguments, "--out", "cpu")
    evs(*arguments, *FP16)
    assert summary("run")["precision"] == "fp16"
    for metric in ("loss", "active", "validation_loss"):
        got, expected = (column(f"{run}/metrics.csv", metric)[-1] for run in ("run", "cpu"))
        assert got == pytest.approx(expected, rel=2e-2 if threshold == "hard" else 2e-3)
    assert results("run")["model.safetensors"] != results("cpu")["model.safetensors"]


def test_a_layer_that_is_too_wide_goes_through_cublas(tiny):
    done = evs("train", *tiny, *FP16, *sets("v1.units=257"), "--epochs", 1)
    assert "at most 256 units in a layer" in done.stderr
    assert summary("run")["precision"] == "tf32"


@pytest.mark.parametrize(
    ("options", "variant"),
    [
        ([], ""),
        (["--rows", 32, "--update-tile", "64x64"], "32 rows a block, updates of 64x64"),
        (["--streaming", *sets("train.dependent_launch=true")], "streaming, dependent launch"),
        (["--half-moments", "--only", "update"], "16-bit moments, update alone"),
    ],
)
def test_the_benchmark_times_each_variant(options, variant):
    small = [*FEW_PATCHES, *sets("retina.units=4", "v1.units=8"), "--models", 2, "--batch", 50]
    assert variant in evs("bench", *small, *FP16, *options, "--out", "bench.json").stdout
    (timing,) = json.loads(Path("bench.json").read_text())["timings"]
    assert timing["step_seconds"] > 0
    assert timing["step_bytes"] > 0
    kernels = set() if "--only" in options else {"forward", "decode", "backward", "update"}
    assert set(timing["shares"]) == kernels
    if options:
        refused("bench", *small, *options, cause="need --set train.precision=fp16")


def test_the_benchmark_times_the_hardware_alone(monkeypatch):
    monkeypatch.setenv("EVS_EMULATED_GPUS", "90:64")
    lines = evs("bench", "--rates", "--device", "emulated").stdout
    for what in ("copying 4 MiB", "copying 8 MiB", "reading 1 MiB", "with dependent launch"):
        assert what in lines


@pytest.mark.skipif(
    not (shutil.which("cuobjdump") and shutil.which("nvdisasm")),
    reason="reading machine code needs the toolkit's cuobjdump and nvdisasm",
)
def test_the_compiled_kernels_use_tensor_cores_and_no_local_memory():
    command = ["cuobjdump", "--dump-sass", "-arch", "sm_90", BUILD / "libevs_cuda_gpu.so"]
    functions = subprocess.check_output(command, text=True).split("Function : ")[1:]
    for kernel, special in {
        "forward": "ACQBULK",  # the wait for the previous kernel
        "decode": "MOVM",
        "backward": "MOVM",
        "update": "LDGSTS",  # an asynchronous copy
        "validate": "LDSM",
    }.items():
        instances = [f for f in functions if re.match(rf"_ZN3evs\w*fused\w*\d{kernel}[IE]", f)]
        assert instances
        for code in instances:
            assert all(word in code for word in ("HMMA.16816.F32", "LDSM", special))
            assert not re.search(r"\b(LDL|STL)\b", code)
