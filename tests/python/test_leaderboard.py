import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from helpers import ROOT
from small import BRIEF, FEW

sys.path.insert(0, str(ROOT / "tools"))
from physiology import lesions  # noqa: E402


def test_the_network_that_is_lesioned_is_the_runs_own(learned):
    found = lesions.probe(learned, lesions.Lesion()).measurements
    for name, tolerance in {"v1_saturation": 0.05, "v1_masking": 0.03}.items():
        assert abs(found[name] - learned.measurements[name]) < tolerance
    patches = learned.sample.reshape(len(learned.sample), -1)
    drive = lesions.Network(learned, lesions.Lesion()).drive("retina", patches)
    np.testing.assert_allclose(
        1 / (1 + np.exp(-drive)), learned.encode(patches, "retina"), atol=1e-4
    )


def test_one_command_makes_the_tables_and_resumes(images):
    small = FEW | BRIEF | {"train.epochs": 1, "train.batch_size": 20}
    command = [sys.executable, ROOT / "tools/leaderboard", "--data", images, "--device", "cpu"]
    command += [f"--set={key}={value}" for key, value in small.items()]
    subprocess.run([*command, "--presets", "pca", "--seeds", "1"], check=True)
    said = subprocess.check_output(
        [*command, "--presets", "pca", "quick", "--seeds", "1"], text=True
    )
    assert "== pca" not in said
    rows = pd.read_csv("leaderboard/leaderboard.csv")
    assert set(rows["table"]) == {"presets", "controls", "lesions"}
    score = rows.query("model == 'random filters'")["score"].item()
    assert (
        f"| *random filters* † | filters | {score:.2f} |"
        in Path("leaderboard/leaderboard.md").read_text()
    )
