import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import column, contents, evs, gabors, refused, sets, summary, table


def test_a_stored_run_gives_the_analysis_that_it_ended_with(finished):
    evs("analyze", finished, "--out", "again")
    again = contents("again")
    record = json.loads(again.pop("analysis.json"))
    assert again.items() <= contents(finished).items()
    assert record["measurements"] == summary(finished)["measurements"]


def test_a_setting_widens_the_sample_for_curvature(default_run):
    shutil.copytree(default_run, "run")
    assert np.isfinite(column("run/units.csv", "curvature_random")).sum() <= 32
    evs("analyze", "run", *sets("analysis.curvature_units=40"))
    assert np.isfinite(column("run/units.csv", "curvature_random")).sum() > 60


def test_orientedness_and_skewness_follow_their_definitions(default_run):
    fields = np.concatenate([np.load(default_run / f"fields/{n}.npy") for n in ("retina", "v1")])
    frequencies = np.stack(np.meshgrid(*[np.fft.fftfreq(16, 1 / 16)] * 2))
    moments = np.einsum("uyx,iyx,jyx->uij", abs(np.fft.fft2(fields)), frequencies, frequencies)
    low, high = np.linalg.eigvalsh(moments).T
    assert np.allclose(column(default_run / "units.csv", "orientedness"), high / low, atol=1e-4)
    z = (fields - fields.mean((1, 2), keepdims=True)) / fields.std((1, 2), keepdims=True)
    assert np.allclose(
        column(default_run / "units.csv", "skewness"), (z**3).mean((1, 2)), atol=1e-4
    )
    assert (default_run / "report.html").stat().st_size < 10e6


def test_files_are_compared_as_layers(rng):
    np.save("gabors.npy", gabors(20).reshape(20, -1))
    np.save("noise.npy", rng.normal(size=(30, 8, 8)))
    evs("analyze", "gabors.npy", "noise.npy")
    measured = json.loads(Path("analysis/analysis.json").read_text())["measurements"]
    assert measured["gabors_oriented"] == measured["noise_other"] == 1
    assert measured["chi_squared_p"] < 0.01
    assert np.allclose(
        column("analysis/units.csv", "gabor_orientation")[1:20], np.arange(9, 180, 9), atol=0.5
    )
    assert np.load("analysis/probes/gabors-orientation.npy").shape == (21, 24)


@pytest.mark.parametrize("live", [0, 3])
def test_an_all_zero_field_is_dead_and_gives_no_nan(live):
    np.save("f.npy", np.concatenate([np.zeros((1, 12, 12)), gabors(3)[:live]]))
    assert "nan" not in evs("analyze", "f.npy").stderr
    assert [row["kind"] for row in table("analysis/units.csv")] == ["dead"] + ["oriented"] * live
    for path in (Path("analysis/units.csv"), *Path("analysis/figures").glob("*.svg")):
        assert "nan" not in path.read_text().lower().replace("dominant", "")


@pytest.mark.parametrize(
    "shape", [(5, 15), (5, 4, 6, 7, 2), (16,), (2, 5, 4, 4), (0, 4, 4), (1, 200, 200)]
)
def test_a_wrong_shape_is_refused(shape):
    np.save("f.npy", np.ones(shape))
    refused("analyze", "f.npy", cause="f.npy")


def test_names_stay_text():
    name = '=1+1,"a"<b>&\'{x}'
    np.save(f"{name}.npy", gabors(4))
    evs("analyze", f"./{name}.npy")
    assert table("analysis/units.csv")[0]["layer"] == "'" + name
    plot = ElementTree.parse("analysis/figures/orientedness.svg").getroot()
    assert name in plot.itertext()


def test_only_an_analysis_of_the_same_files_is_replaced(finished):
    for folder in "ab":
        Path(folder).mkdir()
        np.save(f"{folder}/v1.npy", gabors(3))
    evs("analyze", "a/v1.npy", "b/v1.npy")
    evs("analyze", "a/v1.npy", "b/v1.npy")
    assert {row["layer"] for row in table("analysis/units.csv")} == {"1_v1", "2_v1"}
    refused("analyze", "a/v1.npy", cause="other files")
    shutil.copytree(finished, "run")
    refused("analyze", "a/v1.npy", "--out", "run", cause="already holds")
