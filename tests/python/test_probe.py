import os
import pickle
import re
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import evs as command
from helpers import gabors, results
from small import BRIEF, drive, gabor, probe, settings_for, train

import evs_cuda as evs

EVEN, ODD = gabor(0), gabor(np.pi / 2)


def simple_cell(stimuli):
    return np.maximum(drive(stimuli, ODD), 0)


def energy_cell(stimuli):
    return drive(stimuli, EVEN) ** 2 + drive(stimuli, ODD) ** 2


def test_a_rectified_gabor_is_a_simple_cell_whose_field_is_found():
    found = probe(simple_cell)
    (unit,) = found.units.itertuples()
    assert unit.f1_f0 == pytest.approx(np.pi / 2, abs=0.01)
    assert unit.kind == "oriented"
    assert (unit.gabor_frequency, unit.preferred_frequency) == pytest.approx((0.2, 0.2), abs=0.01)
    assert unit.gabor_orientation == pytest.approx(np.degrees(0.5), abs=2)
    assert np.corrcoef(found.fields["model"][0].ravel(), ODD.ravel())[0, 1] > 0.97


def test_an_energy_cell_is_complex_and_alive_with_an_empty_field():
    found = probe(energy_cell, size=16, background=0.5)
    assert found.units["f1_f0"][0] < 0.1
    assert found.measurements["model_f1_f0_below_1"] == 1
    assert found.units["kind"][0] == "other"
    assert not found.fields["model"].any()
    assert "empty spike-triggered average" in repr(found)


def test_silent_and_random_units_have_no_structure(rng):
    weights = rng.standard_normal((16, 16))

    def cells(x):
        return np.stack(
            [
                simple_cell(x),
                energy_cell(x),
                0 * x[:, 0, 0],
                np.maximum(drive(x - 0.5, weights), 0) / 4,
            ],
            1,
        )

    assert list(probe(cells).units["kind"]) == ["oriented", "other", "dead", "other"]
    assert probe(lambda x: np.ones((len(x), 2))).measurements["model_dead"] == 1


@pytest.mark.parametrize("layer", ["retina", "v1"])
def test_a_runs_own_encoder_gets_the_runs_own_measurements(learned, layer):
    found = probe(
        lambda x: learned.encode(x, layer),
        patches=learned.sample,
        fields=learned.fields[layer],
        name=layer,
        batch=4096,
    )
    quiet = evs.analyze(learned, settings={"analysis.noise_draws": 0}, quiet=True)
    expected = quiet.units.query("layer == @layer").reset_index(drop=True)
    pd.testing.assert_frame_equal(
        found.units.drop(columns="data"),
        expected.drop(columns="data"),
        check_dtype=False,
        rtol=1e-4,
        atol=1e-5,
    )
    shared = [name for name in found.measurements if "information" not in name]
    figures = ([m.measurements[name] for name in shared] for m in (found, quiet))
    np.testing.assert_allclose(*figures, rtol=1e-4, atol=1e-5)


def test_so_does_that_of_a_model_with_a_window(images):
    run = train("lca", images, settings_for("lca", data__window=3, data__filter="standardize"))
    found = probe(
        run.encode,
        patches=run.sample,
        fields=run.fields["code"],
        name="code",
        window=3,
        settings=BRIEF,
    )
    pd.testing.assert_frame_equal(found.units.drop(columns="data"), run.units.drop(columns="data"))


def test_so_does_that_of_a_model_that_whitens_its_patches(learned):
    settings = {"units": 9, "train.epochs": 1, "data.whiten_patches": "yes"} | BRIEF
    run = train("lca", learned.sample[:, :8, :8], settings)
    found = probe(
        lambda x: run.encode(x, prepared=True),
        patches=run.sample,
        fields=run.fields["code"],
        name="code",
        settings=BRIEF,
    )
    # The receptive fields and the battery, which follow, go through the run's own whitening.
    shared = run.units.columns[: run.units.columns.get_loc("rf_kind")].drop("data", errors="ignore")
    pd.testing.assert_frame_equal(found.units[shared], run.units[shared])


def test_it_is_called_in_bounded_batches_on_the_callers_thread():
    calls = []

    def cell(x):
        calls.append((threading.get_ident(), len(x), x.shape[1:], x.dtype.name))
        responses = x[:, 2:4, 2:5].copy()
        x[:] = np.nan  # the stimuli are the function's own to spoil
        return responses

    assert len(probe(cell, size=7, batch=100).units) == 6
    assert {(thread, shape, dtype) for thread, _, shape, dtype in calls} == {
        (threading.get_ident(), (7, 7), "float32")
    }
    assert max(count for _, count, *_ in calls) == 100


@pytest.mark.parametrize("error", [ZeroDivisionError("own"), KeyboardInterrupt(), StopIteration()])
def test_its_exceptions_pass_through(error):
    calls = []

    def cell(x):
        calls.append(x)
        if len(calls) == 9:
            raise error
        return simple_cell(x)

    with pytest.raises(type(error)) as raised:
        probe(cell, out="probed")
    assert raised.value is error
    assert len(calls) == 9
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("cell", "options", "cause"),
    [
        (
            lambda x: x.sum(0)[:3],
            {},
            '"mine" returned the shape [3, 16], but it must return [1, ...]',
        ),
        (lambda x: x.sum(), {}, '"mine" returned the shape []'),
        (lambda x: x[:, :0], {}, '"mine" returned the shape [1, 0, 16]'),
        (lambda x: x[:, 0, : len(x)], {}, "but it had 1 units before"),
        (
            lambda x: np.where(x[:, 0, :2] > [9, 0.7], np.nan, 1),
            {},
            '"mine" returned NaN for unit 1',
        ),
        (lambda x: np.full(len(x), 1e300), {}, "an infinite value"),
        (lambda x: None, {}, 'what "mine" returned must hold real numbers, but is NoneType'),
        (lambda x: np.zeros((len(x), 70000)), {}, "the limit is 65536"),
        (simple_cell, {"size": 500}, "size must be from 2 to 128"),
        (simple_cell, {"contrast": 0}, "contrast above 0"),
        (simple_cell, {"size": (16, 16)}, "size must be a whole number"),
        (simple_cell, {"batch": 0}, "1 or more"),
        (simple_cell, {"fields": np.stack([EVEN, ODD])}, "has 1 units, but there are 2 fields"),
        (simple_cell, {"size": 16, "patches": np.ones((9, 8, 8))}, "[count, 16, 16]"),
        (EVEN, {}, "needs a function"),
    ],
)
def test_a_wrong_response_is_refused_by_name(cell, options, cause):
    with pytest.raises(evs.InputError, match=re.escape(cause)):
        probe(cell, name="mine", **options)


def test_a_normalised_energy_cell_saturates_and_is_masked():
    def energy(x, angle):
        even, odd = gabor(0, angle), gabor(np.pi / 2, angle)
        return (drive(x, even) ** 2 + drive(x, odd) ** 2) / (0.5 * (odd**2).sum()) ** 2

    def cell(x):
        return energy(x, 0.5) / (0.2**2 + energy(x, 0.5) + energy(x, 0.5 + np.pi / 2))

    (unit,) = probe(cell).units.itertuples()
    assert unit.contrast_exponent == pytest.approx(2, abs=0.1)
    assert unit.masking == pytest.approx(0.46, abs=0.03)
    assert unit.saturation < 1.2 < probe(simple_cell).units["saturation"][0]


def test_a_noisy_model_needs_repeats(rng):
    def cell(x):
        return simple_cell(x) + rng.normal(0, 0.3, len(x))

    with pytest.warns(UserWarning, match="two different responses"):
        once = probe(cell).units["circular_variance"][0]
    with pytest.warns(UserWarning, match="over 2 repeats, the model's noise is still"):
        probe(lambda x: cell(x / 100), repeats=2)
    clean = probe(simple_cell).units["circular_variance"][0]
    assert abs(probe(cell, repeats=64).units["circular_variance"][0] - clean) < abs(once - clean)


def test_noise_is_noticed_even_if_a_blank_screen_gives_none(rng):
    with pytest.warns(UserWarning, match="two different responses"):
        probe(lambda x: rng.poisson(20 * simple_cell(x - 0.5)))


def test_a_pickled_result_can_be_read_plotted_and_compared():
    found = probe(simple_cell)
    copy = pickle.loads(pickle.dumps(found))
    pd.testing.assert_frame_equal(copy.units, found.units)
    assert copy._repr_html_() == found._repr_html_()
    pd.testing.assert_frame_equal(*(evs.compare(x, quiet=True).table for x in (copy, found)))
    with pytest.raises(evs.InputError, match="before you pickle"):
        copy.save("probed")


def test_analyze_takes_arrays_as_the_command_takes_files():
    np.save("filters.npy", gabors(8))
    command("analyze", "filters.npy", "--out", "command")
    evs.analyze("filters.npy", out="python", quiet=True)
    assert results("python") == results("command")
    found = evs.analyze(gabors(8).reshape(8, -1), quiet=True)
    pd.testing.assert_frame_equal(found.units, pd.read_csv("command/units.csv"))
    assert found.measurements["filters_oriented"] == 1
    named = evs.analyze({"a": gabors(8), "NA": gabors(4)}, quiet=True)
    assert named.units["layer"].value_counts().to_dict() == {"a": 8, "NA": 4}


def test_compare_takes_runs_probes_and_filters_from_memory_and_from_folders(images):
    run = train("lca", images, settings_for("lca"), out="run")
    name = "=<b>cell</b>"
    probed = probe(
        simple_cell, name=name, patches=np.random.default_rng(0).random((50, 16, 16)), out="probed"
    )
    assert "<b>cell" not in Path("probed/report.html").read_text() + probed._repr_html_()
    assert probed.units["layer"][0] == name
    np.save("filters.npy", gabors(8))
    command("compare", "run", "probed", "filters.npy", "--device", "cpu", "--out", "command")
    evs.compare("run", "probed", "filters.npy", out="python", quiet=True)
    assert results("python") == results("command")

    found = evs.compare({"a": run, "b": probed, "c": gabors(8)}, quiet=True)
    expected = pd.read_csv("command/comparison.csv")
    assert list(found.table["model"]) == ["lca", "probed", "filters"]
    pd.testing.assert_frame_equal(
        found.table.select_dtypes("number"), expected.select_dtypes("number")
    )
    assert found.table["f1_f0"][1] == pytest.approx(np.pi / 2, abs=0.01)
    named = evs.compare({"a": "run", "b": "probed", "c": "filters.npy"}, quiet=True)
    assert list(named.table["run"]) == list(found.table["run"]) == ["a", "b", "c"]
    assert found._repr_html_().count("<img") == 3
    assert [text.get_text() for text in found.plot("relative_error").texts] == [" not defined"] * 2


def test_a_probes_folder_is_replaced_only_by_the_same_model():
    for _ in range(2):
        probe(simple_cell, out="probed")
    with pytest.raises(evs.InputError, match="analysis of other"):
        probe(energy_cell, out="probed")
