import csv
import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("EVS_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "evs_cuda"

needs_emulator = pytest.mark.skipif(
    not (BUILD / "libevs_cuda_emulated.so").exists(), reason="the emulator needs the CUDA toolkit"
)


def sets(*settings):
    return [word for setting in settings for word in ("--set", setting)]


FEW_PATCHES = sets("data.patch_size=6", "data.patches=100", "data.validation_patches=40")
BRIEF_PROBES = sets("analysis.curvature_units=1", "analysis.noise_stimuli=1024")
BRIEF_BATTERY = sets("analysis.noise_draws=2", "analysis.size_units=2")  # version 0.1.0 had none
BRIEF_ANALYSIS = [*BRIEF_PROBES, *BRIEF_BATTERY]
TINY_AS_FIRST_RELEASED = [
    *FEW_PATCHES,
    *BRIEF_PROBES,
    *sets("retina.units=7", "v1.units=10", "train.batch_size=32", "train.schedule=constant"),
]
TINY = [*TINY_AS_FIRST_RELEASED, *BRIEF_BATTERY]


def command(*args):
    """On the CPU unless the test names a device, so that a machine's GPU changes nothing."""
    words = [str(arg) for arg in args]
    computes = words[0] in ("train", "sweep", "encode", "analyze", "bench", "selftest")
    return [str(PROGRAM), words[0], *(["--device", "cpu"] if computes else []), *words[1:]]


def evs(*args, status=0, **options):
    done = subprocess.run(
        command(*args), capture_output=True, text=True, errors="replace", timeout=600, **options
    )
    assert done.returncode == status, done.stderr
    return done


def start(*args):
    return subprocess.Popen(command(*args), stderr=subprocess.PIPE, text=True)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def contents(folder):
    files = (p for p in Path(folder).rglob("*") if p.is_file() and not p.name.startswith("."))
    return {str(p.relative_to(folder)): p.read_bytes() for p in files}


def results(folder):
    """All of a run's files but the one that holds its timings."""
    return {name: data for name, data in contents(folder).items() if name != "summary.json"}


def refused(*args, cause):
    """Bad input gives one line with the cause and status 2, and leaves every file as it was."""
    before = contents(".")
    lines = evs(*args, status=2).stderr.splitlines()
    assert len(lines) == 1
    assert cause in lines[0]
    assert contents(".") == before


def table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def column(path, name):
    return np.array([float(row[name] or "nan") for row in table(path)])


def summary(run):
    return json.loads((Path(run) / "summary.json").read_text())


def tensors(path):
    data = Path(path).read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    del header["__metadata__"]
    return {
        name: np.frombuffer(data[start:][slice(*t["data_offsets"])], "<f4").reshape(t["shape"])
        for name, t in header.items()
    }


def texture(seed, shape=(60, 80)):
    blocks = np.random.default_rng(seed).integers(10, 256, (shape[0] // 2, shape[1] // 2))
    return blocks.repeat(2, 0).repeat(2, 1).astype(np.uint8)


def gabors(count, size=12):
    y, x = np.mgrid[:size, :size] - size / 2
    angles = np.linspace(0, np.pi, count, endpoint=False)[:, None, None]
    return np.exp(-(x**2 + y**2) / 10) * np.sin(1.4 * (x * np.cos(angles) + y * np.sin(angles)))
