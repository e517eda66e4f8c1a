"""Other programs' filters are measured as they were meant, whatever their file and layout."""

import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import BRIEF_ANALYSIS, column, evs, gabors, refused, sets, table
from inputs import save_safetensors, scattered_gabors
from scipy.io import savemat

FIELDS = scattered_gabors(100)
MATLAB = FIELDS.T.reshape(144, 100)
CONVOLUTION = np.stack([FIELDS[:8]] * 3, 1)


def analyze(name, *settings):
    shutil.rmtree("analysis", ignore_errors=True)
    return evs("analyze", name, *BRIEF_ANALYSIS, *sets(*settings)).stderr


def measured():
    names = ("gabor_orientation", "gabor_x", "gabor_y", "gabor_frequency")
    return np.array([column("analysis/units.csv", name) for name in names])


def clean(fields):
    np.save("clean.npy", fields)
    analyze("clean.npy")
    return measured()


def npy(array):
    return lambda path: np.save(path, array)


def mat(**variables):
    return lambda path: savemat(path, variables)


def state_dict(path):
    bfloat16 = (CONVOLUTION.astype("f4").view("u4") >> 16).astype("u2")
    others = {"conv2": np.ones((8, 8, 3, 3), "f4"), "fc": np.ones((10, 64), "f4")}
    others = {name: ("F32", value) for name, value in others.items()}
    save_safetensors(path, conv1=("BF16", bfloat16), steps=("I64", np.array(3)), **others)


def keras_weights(path):
    with h5py.File(path, "w") as file:
        file["conv/kernel"], file["conv/bias"] = CONVOLUTION.transpose(2, 3, 1, 0), np.ones(8)


CELLS = np.empty(8, object)
CELLS[:] = list(FIELDS[:8])
FINE = scattered_gabors(64, 16, 16, frequency=0.35)
FORMS = {
    "rows.npy": (npy(FIELDS.reshape(100, 144)), FIELDS),
    "columns.npy": (npy(MATLAB), FIELDS),
    "columns.mat": (mat(A=MATLAB, sigma=0.3), FIELDS),
    "unmixing.mat": (mat(W=MATLAB.T), FIELDS),
    "few_columns.mat": (mat(A=MATLAB[:, :10]), FIELDS[:10]),
    "fine_columns.npy": (npy(FINE.T.reshape(256, 64)), FINE),
    "ordered_rows.npy": (npy(gabors(144).reshape(144, 144)), gabors(144)),
    "ordered_columns.mat": (mat(A=gabors(64).T.reshape(144, 64)), gabors(64)),
    "stack.mat": (mat(rf=np.moveaxis(FIELDS[:12], 0, -1)), FIELDS[:12]),
    "count_last.npy": (npy(np.moveaxis(FIELDS[:30], 0, -1)), FIELDS[:30]),
    "cells.mat": (mat(rf=CELLS), FIELDS[:8]),
    "a.npz": (lambda path: np.savez(path, fields=FIELDS[:8], loss=np.ones(9)), FIELDS[:8]),
    "one.npy": (npy(FINE[0]), FINE[:1]),
    "grey.npy": (npy(FIELDS[:8, None]), FIELDS[:8]),
    "pytorch.npy": (npy(CONVOLUTION), FIELDS[:8]),
    "keras.npy": (npy(CONVOLUTION.transpose(2, 3, 1, 0)), FIELDS[:8]),
    "network.safetensors": (state_dict, FIELDS[:8]),
    "keras.h5": (keras_weights, FIELDS[:8]),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_layout_gives_the_same_measurements(name):
    write, fields = FORMS[name]
    write(name)
    said = analyze(name)
    assert f"in {name} as {len(fields)} filter" in said
    assert "could as well be" not in said
    assert np.allclose(measured(), clean(fields), atol=0.1 if "safe" in name else 1e-3)


def test_fields_that_are_not_square_keep_their_place():
    np.save("a.npy", scattered_gabors(8, 12, 17))
    assert "17 x 12 pixels" in analyze("a.npy")
    padded = np.pad(scattered_gabors(8, 12, 17), ((0, 0), (0, 5), (0, 0)))
    assert np.allclose(measured(), clean(padded), atol=0.1)


def test_columns_from_python_are_flagged_and_can_be_put_right():
    np.save("a.npy", FIELDS.reshape(100, 144).T)
    assert "analysis.pixel_order=rows" in analyze("a.npy").split("Warning:")[1]
    assert "order was assumed" in Path("analysis/report.html").read_text()
    assert "Warning" not in analyze("a.npy", "analysis.pixel_order=rows")
    assert np.allclose(measured(), clean(FIELDS), atol=1e-3)


def test_a_possible_misreading_is_announced(rng):
    np.save("noise.npy", rng.normal(size=(36, 64)))
    assert "could as well be 64 of 6 x 6 pixels (analysis.layout=columns)" in analyze("noise.npy")
    assert "could as well be" in Path("analysis/report.html").read_text()
    np.save("a.npy", MATLAB)
    assert "look like noise" in analyze("a.npy", "analysis.layout=rows")
    assert len(table("analysis/units.csv")) == 144


def test_flattened_colour_filters_are_not_read_the_other_way_round():
    np.save("a.npy", np.stack([FIELDS] * 3, 1).reshape(100, 432))
    refused("analyze", "a.npy", cause="Reshape it to [units, height, width] or [units, 3,")


def test_several_dictionaries_must_be_chosen_among():
    savemat("a.mat", {"A": MATLAB[:, :9], "W": MATLAB[:, :9].T})
    refused("analyze", "a.mat", cause="A [144, 9], W [9, 144]. Choose with --set analysis.variable")
    assert "passed over 1 of its 2 arrays" in analyze("a.mat", "analysis.variable=W")
    analyze("a.mat", "analysis.variable=A,W")
    assert {row["layer"] for row in table("analysis/units.csv")} == {"a_A", "a_W"}


@pytest.mark.parametrize("content", [FIELDS[:4], {"D": FIELDS[:4]}])
def test_a_pickle_gets_a_line_that_converts_it(content):
    Path("it's.pkl").write_bytes(pickle.dumps(content))
    line = evs("analyze", "it's.pkl", status=2).stderr.split("convert it: python")[1]
    subprocess.run(sys.executable + line, shell=True, check=True)
    assert "as 4 filters" in analyze("converted.npz")


def test_a_pytorch_checkpoint_is_known_for_one():
    Path("model.bin").write_bytes(b"PK\3\4" + bytes(26) + b"archive/data.pkl")
    refused("analyze", "model.bin", cause="torch.load")


def test_vertical_stripes_have_the_orientation_0():
    y, x = np.mgrid[:12, :12]
    x0, phase = np.linspace(4, 7, 40)[:, None, None], np.linspace(0, 9, 40)[:, None, None]
    fields = np.exp(-((x - x0) ** 2 + (y - 5.3) ** 2) / 9) * np.cos(1.4 * (x - x0) + phase)
    assert np.allclose(clean(fields)[0], 0, atol=0.01)


def test_compare_takes_files_beside_runs(finished):
    savemat("a.mat", {"A": MATLAB[:, :9]})
    assert "as 9 filters" in evs("compare", finished, "a.mat", *BRIEF_ANALYSIS).stderr
    row = table("comparison/comparison.csv")[-1]
    assert (row["model"], row["units"], row["oriented"]) == ("filters", "9", "1")
    refused("analyze", finished, *sets("analysis.layout=rows"), cause="files of filters")
