"""Makes the archive of runs that test_released.py opens: make.py PROGRAM ARCHIVE.tar.xz

PROGRAM is a released build of evs_cuda. An archive is never made again, since it stands for what
users have stored. A release with a new format gets one of its own.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

SMALL = ["data.patch_size=6", "data.patches=4000", "data.validation_patches=40"]
SMALL += ["retina.units=7", "v1.units=10", "train.batch_size=32"]
BRIEF = ["analysis.curvature_units=1", "analysis.noise_stimuli=1024"]


def command(*words: str, settings: list[str]) -> list[str]:
    pairs = [word for setting in settings for word in ("--set", setting)]
    return [PROGRAM, *words, *pairs, "--threads", "1", "--quiet"]


def interrupted(words: list[str], out: str, due: str, wanted: Callable[[], bool]) -> None:
    """Stops the command once the file `due` exists, again and again until that gives `wanted`."""
    while True:
        shutil.rmtree(out, ignore_errors=True)
        process = subprocess.Popen([*words, "--out", out], stderr=subprocess.DEVNULL)
        while len(list(Path(out).glob(due))) < (2 if "runs" in due else 1):
            pass
        process.terminate()
        if process.wait() == 1 and wanted():
            return


def epochs_done(folder: str) -> list[int]:
    found = Path(folder).rglob("summary.json")
    return sorted(json.loads(path.read_text())["epochs_done"] for path in found)


def make_runs() -> None:
    rng = np.random.default_rng(0)
    Path("images").mkdir()
    for name in "ab":
        Image.fromarray(rng.integers(10, 256, (40, 60), np.uint8)).save(f"images/{name}.png")
    data = ["--data", "images", "--epochs", "10"]
    train = command("train", "quick", *data, settings=SMALL + BRIEF)
    subprocess.run([*train, "--out", "finished"], check=True)
    interrupted(train, "stopped", "snapshots/v1-4.npy", lambda: epochs_done("stopped")[0] < 9)
    sweep = command("sweep", "quick", *data, settings=[*SMALL, *BRIEF, "grid.seed=1,0,2"])
    interrupted(sweep, "sweep", "runs/*/snapshots/v1-4.npy", lambda: epochs_done("sweep")[0] < 9)

    np.save("patches.npy", 4 * rng.normal(size=(300, 6, 6)).cumsum(1).astype(np.float32))
    ready = ["units=5", "train.batch_size=30", "train.schedule=constant", "data.scale=0.05"]
    lca = ["train", "lca", "--data", "patches.npy", "--epochs", "2", "--out", "ready"]
    subprocess.run(command(*lca, settings=ready + BRIEF), check=True)
    for run, layer in (("finished", "v1"), ("ready", "code")):
        words = ["--input", f"{run}/sample_patches.npy", "--layer", layer, "--out", f"{run}.npy"]
        subprocess.run(command("encode", run, *words, settings=[]), check=True)


if __name__ == "__main__":
    PROGRAM, ARCHIVE = (str(Path(word).resolve()) for word in sys.argv[1:])
    with tempfile.TemporaryDirectory(prefix="released-") as folder:
        os.chdir(folder)
        make_runs()
        with tarfile.open(ARCHIVE, "w:xz") as archive:
            for name in sorted(os.listdir()):
                archive.add(name)
