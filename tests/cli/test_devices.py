"""Which device and which precision a command chooses, on emulated machines of several kinds."""

import json
import shutil
import subprocess
from pathlib import Path

import helpers
import pytest
from helpers import (
    BUILD,
    TINY_AS_FIRST_RELEASED,
    evs,
    needs_emulator,
    refused,
    sets,
    summary,
    table,
)

AUTO = ["--device", "auto"]


@pytest.fixture
def machine(tmp_path_factory, monkeypatch):
    """Makes the emulator pass for the driver and the real module, with the GPUs that are given."""
    folder = tmp_path_factory.mktemp("machine")
    monkeypatch.setattr(helpers, "PROGRAM", shutil.copy(helpers.PROGRAM, folder))
    shutil.copy(BUILD / "libevs_cuda_emulated.so", folder / "libevs_cuda_gpu.so")
    subprocess.run(["cc", "-shared", "-xc", "/dev/null", "-o", folder / "libcuda.so.1"], check=True)
    return lambda gpus: monkeypatch.setenv("EVS_EMULATED_GPUS", gpus)


@needs_emulator
@pytest.mark.parametrize(
    ("gpus", "device", "precision", "note"),
    [
        ("90,90", "cuda:0", "tf32", "a GPU is present"),
        ("75", "cuda:0", "fp32", "sm_75"),
        ("70", "cpu", "fp32", "older than sm_75"),
        ("90:2048:busy,80", "cuda:1", "tf32", "cuda:0 is busy"),
        ("90:40,86", "cuda:1", "tf32", "cuda:0 has 42 MB of memory free"),
        ("90:40,90:2048:busy", "cpu", "fp32", "are needed and cuda:1 is busy"),
    ],
)
@pytest.mark.parametrize("command", ["train", "sweep"])
def test_auto_takes_a_gpu_that_can_do_the_work(
    machine, tiny, command, gpus, device, precision, note
):
    machine(gpus)
    assert note in evs(command, *tiny, "--epochs", 1, *AUTO, "--out", "out").stderr
    (run,) = [path.parent for path in Path("out").rglob("summary.json")]
    assert summary(run)["device"].startswith(device + " ")
    assert summary(run)["precision"] == precision
    assert json.loads((run / "config.json").read_text())["train"]["precision"] == precision


@needs_emulator
def test_a_gpu_that_was_asked_for_is_never_replaced(machine, tiny):
    machine("90:2048:busy,75")
    refused("train", *tiny, "--device", "cuda:0", cause="cuda:0 is busy")
    refused("train", *tiny, "--device", "cuda:1", *sets("train.precision=tf32"), cause="sm_80")


@needs_emulator
def test_an_older_gpu_runs_fp16_through_cublas(machine, tiny):
    machine("75")
    done = evs("train", *tiny, "--epochs", 1, *AUTO, *sets("train.precision=fp16"))
    assert "so training uses fp32 instead" in done.stderr
    assert "skipped that need FP16" in evs("selftest", *AUTO, "--only", "evsnet").stdout


@needs_emulator
def test_dependent_launch_is_left_out_before_sm_90(machine, tiny):
    machine("80")
    evs(
        "train",
        *tiny,
        "--epochs",
        1,
        *AUTO,
        *sets("train.precision=fp16", "train.dependent_launch=true"),
    )
    assert summary("run")["precision"] == "fp16"


@needs_emulator
@pytest.mark.parametrize(("asked", "chosen"), [("auto", "tf32"), ("fp16", "fp16")])
def test_a_run_resumed_on_a_device_that_lacks_its_precision_says_so(tiny, asked, chosen):
    evs("train", *tiny, "--epochs", 1, "--device", "emulated", *sets(f"train.precision={asked}"))
    note = f"{chosen} needs a GPU of sm_80 or later, so training uses fp32 instead"
    assert note in evs("train", "--resume", "--epochs", 2).stderr
    assert "instead" not in evs("train", "--resume", "--epochs", 3, "--device", "emulated").stderr
    assert summary("run")["precisions"] == [chosen, "fp32", chosen]
    assert summary("run")["settings"]["train"]["precision"] == chosen


@needs_emulator
def test_a_cpu_repeats_a_gpus_run_from_its_config(tiny, images):
    evs("train", *tiny, "--epochs", 1, "--device", "emulated", "--out", "gpu")
    assert "uses fp32 instead" in evs("train", "gpu/config.json", "--data", images).stderr
    assert summary("run")["precision"] == "fp32"


@needs_emulator
def test_a_sweep_keeps_what_auto_stood_for(tiny):
    shared = ["sweep", *tiny, "--epochs", 1]
    evs(*shared, *sets("grid.seed=0,1"), "--device", "emulated")
    done = evs(*shared, *sets("grid.seed=0,1,2"), "--resume")
    assert "1 to train" in done.stderr
    assert "uses fp32 instead" in done.stderr
    rows = table("sweep/results.csv")
    assert {row["train.precision"] for row in rows} == {"tf32"}
    assert [row["precision"] for row in rows] == ["tf32", "tf32", "fp32"]
    refused(*shared, "--resume", *sets("train.precision=fp16"), cause="needs a GPU")


def test_a_job_for_gpus_asks_for_tf32(tiny):
    for device, precision in {"cuda": "tf32", "cpu": "fp32"}.items():
        evs("slurm", *tiny, "--shards", 1, "--device", device, "--out", device)
        assert json.loads(Path(device, "config.json").read_text())["train.precision"] == precision


@needs_emulator
def test_a_sweep_of_the_first_release_keeps_its_names_and_its_fp32(images):
    shared = ["sweep", *TINY_AS_FIRST_RELEASED, "--data", images, "--epochs", 1]
    evs(*shared)
    assert (
        table("sweep/results.csv")[0]["name"] == "S_R_7_10_0.1_4.0_0.5_2.0_2.0-d4b61e77"
    )  # as that release named it
    for path in Path("sweep").rglob("*.json"):
        added = ("precisions", "auto_precision", "dependent_launch", "train.dependent_launch")
        older = json.loads(
            path.read_text(),
            object_hook=lambda d, added=added: {k: d[k] for k in d if k not in added},
        )
        path.write_text(json.dumps(older))
    done = evs(*shared, *sets("grid.seed=0,1"), "--resume", "--device", "emulated")
    assert "1 to train" in done.stderr
    assert [row["precision"] for row in table("sweep/results.csv")] == ["fp32", "fp32"]
