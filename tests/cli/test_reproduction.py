import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import BRIEF_ANALYSIS, PROGRAM, ROOT, column, gabors, sets, summary

sys.path.insert(0, str(ROOT / "tools"))
from reproduction import checks, claims, report, spectra, thesis  # noqa: E402


def seeds(**columns):
    return {"six-quick": pd.DataFrame(columns, index=[thesis.DEFAULT] * 3)}


def test_a_check_on_one_model_must_pass_on_every_run():
    def passed(*shares):
        return checks.mostly(seeds(share=shares), thesis.DEFAULT, "", "share").passed

    assert passed(0.9, 0.6, 0.51) is True
    assert passed(0.9, 0.9, 0.5) is False
    assert passed(0.9, 0.9, np.nan) is False


def test_a_trend_must_hold_at_both_steps_of_input_noise():
    def passed(*sizes):
        runs = {"retina.noise": 1, "v1.noise": 1, "input_noise": [0.1, 0.2, 0.4], "size": sizes}
        return checks.with_input_noise(
            {"sweep-input-noise": pd.DataFrame(runs)}, "", "size", 1
        ).passed

    assert passed(1, 2, 3) is True
    assert passed(1, 3, 2) is False


def test_a_verdict_says_how_much_of_it_was_run():
    def verdict(*passed):
        return checks.verdict([checks.Check("", "", value) for value in passed])

    assert verdict(True, True) == "holds"
    assert verdict(True, False) == "partly holds"
    assert verdict(False, None) == "does not hold, on 1 of 2 checks"
    assert {checks.verdict(claim) for claim in claims.judge({}).values()} == {"not run"}


def test_the_schedules_are_compared_model_by_model():
    def runs(epochs, **distances):
        kinds = {"round": 0.5, "oriented": 0.3, "dead": 0.1}
        shares = {f"{layer}_{kind}": kinds[kind] for layer in ("retina", "v1") for kind in kinds}
        return pd.DataFrame({"chi_squared": distances, "train.epochs": epochs, **shares})

    rows = report.schedules(runs(60, a=0.1, b=0.2), runs(1000, b=0.3)).splitlines()[2:]
    assert rows == [
        "| `b` | 60 | 50 / 30 / 10 | 50 / 30 / 10 | 0.200 |",
        "| `b` | 1000 | 50 / 30 / 10 | 50 / 30 / 10 | 0.300 |",
    ]


def test_the_power_spectrums_reading_differs_from_the_programs_only_by_its_exponent(finished):
    layers = [np.load(finished / f"fields/{name}.npy") for name in ("retina", "v1")]
    amplitudes = [spectra.orientedness(fields, 1) for fields in layers]
    own = column(finished / "units.csv", "orientedness")
    assert np.concatenate(amplitudes) == pytest.approx(own, rel=1e-3)
    distance = summary(finished)["measurements"]["chi_squared"]
    assert spectra.chi_squared(*amplitudes) == pytest.approx(distance)
    assert (spectra.orientedness(gabors(4), 2) > spectra.orientedness(gabors(4), 1)).all()


def test_parts_add_up_to_one_report(images):
    def reproduce(*parts):
        small = sets("data.patch_size=4", "data.patches=256", "data.validation_patches=40")
        options = [*small, *BRIEF_ANALYSIS, "--epochs", "1", "--device", "cpu"]
        command = [sys.executable, ROOT / "tools/reproduce", "--program", PROGRAM, "--data", images]
        subprocess.run([*command, "--parts", *parts, *options], check=True)
        return Path("reproduction/report.md").read_text()

    assert "| `decoder-without-noise` | not run |" in reproduce("six-quick")
    text = reproduce(
        "decoder-without-noise", "noisy-v1-thesis", "untrained", "normalization-zeroed"
    )
    assert "## The untrained network" in text
    assert "| `normalization-zeroed` | 3 | 3 | 1 |" in text
    assert "| `six-quick` | 18 | 3 | 1 |" in text
    assert "| `decoder-without-noise` | 6 | 3 | 1 |" in text
    assert "| `noisy-v1-thesis` | 6 | 3 | 1 |" in text
    distances = pd.read_csv("reproduction/tables/six-quick.csv", index_col="model").chi_squared
    assert f"| 0.342 | {checks.spread(distances[thesis.DEFAULT], '.3f')} |" in text
