import copy
import json
import os
import pickle
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import contents, needs_emulator, results, summary, texture
from helpers import evs as command
from small import BRIEF, OWN, as_arguments, settings_for, train

import evs_cuda as evs


def same_weights(a, b):
    return all(np.array_equal(a.weights[name], tensor) for name, tensor in b.weights.items())


def test_every_model_is_tried_here():
    models = {
        evs.settings(p).value["model"]
        for p in evs.presets().index
        if "sweep" not in p and p != "table-5-2"
    }
    assert models == {evs.settings(preset).value["model"] for preset in OWN}


@pytest.mark.parametrize("preset", OWN)
def test_python_and_the_command_give_the_same_bytes(preset, images):
    settings = settings_for(preset)
    command("train", preset, *as_arguments(settings), "--data", images, "--out", "command")
    in_memory = train(preset, images, settings)
    assert os.listdir() == ["command"]
    pickle.loads(pickle.dumps(in_memory)).save("saved")
    train(preset, images, settings, out="direct")
    evs.load("command").save("copied")

    def own(folder):
        return {
            name: data for name, data in results(folder).items() if not name.startswith("source/")
        }

    for folder in ("saved", "direct", "copied"):
        assert own(folder) == own("command"), folder
        assert summary(folder) | {"timings": 0} == summary("command") | {"timings": 0}
    stored = evs.load("command")
    pd.testing.assert_frame_equal(in_memory.units, stored.units)
    pd.testing.assert_frame_equal(in_memory.metrics, pd.read_csv("command/metrics.csv"))
    assert in_memory.settings == json.loads(Path("command/config.json").read_text())
    np.testing.assert_equal(in_memory.measurements, stored.measurements)
    np.testing.assert_equal(in_memory.fields, stored.fields)
    np.testing.assert_equal(evs.load("saved").encode(stored.sample), stored.encode(stored.sample))


def test_a_run_in_memory_needs_no_writable_disk(images):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        run = train("complex-cells", images, settings_for("complex-cells"))
        grid = evs.sweep("pca", images, settings_for("pca", seed=[0, 1]), quiet=True)
        table = evs.compare(run, *grid.runs.values(), settings=BRIEF, quiet=True).table
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(table["run"]) == ["complex-cells", "complex-cells", "pca_1", "pca_2"]


PICTURES = np.stack([texture(i) for i in range(3)])
ARRAYS = {
    "a stack of bytes": PICTURES,
    "colour": np.stack([PICTURES, PICTURES // 2, PICTURES], -1),
    "doubles": PICTURES / 300,
    "a view": np.asfortranarray(PICTURES / 300)[::-1, ::-1],
    "big-endian": (PICTURES / 300).astype(">f4"),
    "ready patches": (PICTURES / 300).reshape(-1, 6, 6).astype(np.float32),
    "flat patches": (PICTURES / 300).reshape(-1, 36).astype(np.float16),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_an_array_is_read_as_its_file_is(name):
    np.save("data.npy", ARRAYS[name])
    before = ARRAYS[name].copy()
    runs = [
        train("lca", data, settings_for("lca", data__scale=2))
        for data in (ARRAYS[name], "data.npy")
    ]
    assert same_weights(*runs)
    assert np.array_equal(ARRAYS[name], before)


def test_a_list_holds_pictures_of_any_sizes_or_the_rows_of_one_array(images):
    settings = settings_for("quick")
    from_files = evs.patches("quick", images, settings, quiet=True)
    assert from_files.shape == (200, 6, 6)
    for data in (list(PICTURES), sorted(images.iterdir()), images.glob("0.png")):
        made = evs.patches("quick", data, settings, quiet=True)
        assert np.array_equal(made, from_files) == isinstance(data, list)
    assert (
        len(evs.patches("quick", [texture(0), texture(1, (40, 50))], settings, quiet=True)) == 200
    )
    assert np.array_equal(evs.patches("quick", list(from_files), quiet=True), from_files[:180])
    command("patches", *as_arguments(settings), "--data", images, "--out", "patches.npy")
    assert np.array_equal(np.load("patches.npy"), from_files)


def resident_megabytes(kind):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(kind)) / 1000


@pytest.mark.parametrize(("dtype", "copied"), [(np.float32, False), (np.float64, True)])
def test_float32_patches_are_not_copied(dtype, copied, rng):
    patches = rng.random((300_000, 16, 16), dtype)
    patches.flags.writeable = False
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident_megabytes("VmRSS")
    train("pca", patches, {"units": 4, "train.epochs": 1} | BRIEF)
    assert (resident_megabytes("VmHWM") - before > 150) == copied  # a copy takes 307 MB


def test_settings_may_be_nested_dotted_or_a_runs_own(images, tiny):
    nested = settings_for("quick") | {
        "retina": {"units": np.int64(7)},
        "input_noise": np.float32(0.1),
    }
    assert same_weights(train(None, images, nested), tiny)
    assert same_weights(train(data=images, settings=tiny.settings), tiny)
    assert same_weights(train(tiny.settings, images), tiny)
    assert tiny.settings["train.epochs"] == tiny.settings["train"]["epochs"] == 2
    assert train(data=images, settings={**tiny.settings, "v1.units": 3}).fields["v1"].shape == (
        3,
        6,
        6,
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"config": "lac"}, 'nearest preset is "lca"'),
        ({"settings": {"v1.unit": 3}}, 'did you mean "v1.units"'),
        ({"settings": {"v1.units": "3"}}, "must be a whole number"),
        ({"settings": {"v1.units": None}}, "v1.units needs one number"),
        ({"settings": {"input_noise": float("nan")}}, "input_noise must be"),
        ({"settings": {"seed": [0, 1]}}, "grid of 2 runs"),
        ({"settings": ["seed=1"]}, "must be a dict"),
        ({"data": "missing"}, "cannot read missing"),
        ({"data": []}, "data is empty"),
        ({"data": np.zeros((0, 6, 6))}, "is empty"),
        ({"data": np.full((400, 6, 6), np.nan, np.float32)}, "holds NaN"),
        ({"data": np.ones((400, 6, 6), complex)}, "real numbers"),
        ({"data": np.ma.masked_less(PICTURES, 50)}, "masked"),
        ({"device": "tpu"}, "must be auto, cpu or cuda"),
        ({"threads": 0}, "threads must be"),
        ({"resume": True}, "has a folder"),
        ({"out": ""}, "is not a path"),
    ],
)
def test_bad_input_is_a_value_error_that_names_its_cause(arguments, cause):
    with pytest.raises(evs.InputError, match=cause) as raised:
        train(**arguments)
    assert isinstance(raised.value, ValueError)
    assert os.listdir() == []


def test_the_message_is_the_command_lines():
    with pytest.raises(evs.InputError) as raised:
        train("lca", settings={"lambda": -1})
    assert (
        command("train", "lca", "--set", "lambda=-1", status=2).stderr
        == f"evs_cuda: {raised.value}\n"
    )


def test_nothing_is_replaced(tiny, images):
    tiny = copy.deepcopy(tiny)
    tiny.save("run")
    before = contents("run")
    for replace in (lambda: tiny.save("run"), lambda: train(data=images, out="run")):
        with pytest.raises(evs.InputError, match="already holds a run"):
            replace()
    assert contents("run") == before


def test_a_run_that_diverges_or_does_not_learn_raises(images):
    with pytest.raises(evs.TrainingFailed, match="stopped being finite") as raised:
        train("pca", images, settings_for("pca", train__learning_rate=1e9))
    assert raised.value.run is None
    with pytest.raises(evs.TrainingFailed, match="has not learned") as raised:
        train("autoencoder", images, settings_for("autoencoder", train__learning_rate=100))
    assert len(raised.value.run.metrics) == 2
    with pytest.warns(UserWarning, match="has not learned"):
        train("lca", images, settings_for("lca", train__learning_rate=0))


def test_the_callback_hears_each_epoch_on_the_callers_thread(images):
    heard = []
    run = train(
        "lca",
        images,
        settings_for("lca"),
        callback=lambda e: heard.append((e, threading.get_ident())),
    )
    assert [(e["epoch"], e["epochs"], thread) for e, thread in heard] == [
        (i, 2, threading.get_ident()) for i in (1, 2)
    ]
    assert [e["loss"] for e, _ in heard] == pytest.approx(list(run.metrics["loss"]))


def test_a_callbacks_exception_stops_at_a_checkpoint_from_which_the_run_resumes():
    def stop(epoch):
        if epoch["epoch"] == 2:
            raise ZeroDivisionError

    settings = settings_for("quick", train__epochs=6)
    with pytest.raises(ZeroDivisionError):
        train(None, PICTURES, settings, out="run", callback=stop)
    assert summary("run")["epochs_done"] == 2
    with pytest.raises(evs.InputError, match="arrays in memory"):
        train(out="run", resume=True)
    assert same_weights(
        train(data=PICTURES, out="run", resume=True), train(None, PICTURES, settings)
    )


def test_two_threads_train_at_once():
    meeting = threading.Barrier(2, timeout=60)
    jobs = [("quick", settings_for("quick")), ("lca", settings_for("lca"))]
    with ThreadPoolExecutor(2) as pool:
        together = list(
            pool.map(
                lambda job: train(job[0], PICTURES, job[1], callback=lambda _: meeting.wait()), jobs
            )
        )
    for run, (preset, settings) in zip(together, jobs, strict=True):
        assert same_weights(run, train(preset, PICTURES, settings))


def test_other_python_runs_during_training():
    """The interpreter is told never to take the GIL from a thread, so training must give it up."""
    begun, seen = threading.Event(), []
    other = threading.Thread(target=lambda: begun.wait() and seen.append("ran"))
    other.start()
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        begun.set()
        train(None, PICTURES, settings_for("quick", train__epochs=200))
        assert seen == ["ran"]
    finally:
        sys.setswitchinterval(usual)


def test_progress_is_shown_unless_quiet(images, capsys, monkeypatch):
    train("pca", images, settings_for("pca"))
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    train("pca", images, settings_for("pca"), quiet=False)
    shown = capsys.readouterr().err
    assert f"\r[{'#' * 24}] epoch 2/2  loss" in shown
    assert "Learned from 3 images" in shown


def test_a_sweep_is_the_commands_with_or_without_a_folder(images):
    settings = settings_for("lca")
    grid = ["--set", "grid.lambda=0.1,0.3", "--set", "grid.seed=0,1"]
    command("sweep", "lca", *as_arguments(settings), *grid, "--data", images, "--out", "command")
    settings |= {"lambda": np.array([0.1, 0.3]), "grid": {"seed": range(2)}}
    heard = []
    for out in (None, "sweep"):
        sweep = evs.sweep("lca", images, settings, out, "cpu", callback=heard.append, quiet=True)
        assert sorted(os.listdir()) == ["command", *([out] if out else [])]
        expected = pd.read_csv("command/results.csv")
        pd.testing.assert_frame_equal(sweep.results.dropna(axis=1), expected.dropna(axis=1))
        assert list(sweep.groups["seeds"]) == [2, 2]
        assert list(sweep.runs) == list(expected["name"])
        assert all(
            same_weights(run, evs.load(f"command/runs/{name}")) for name, run in sweep.runs.items()
        )
    assert sorted((e["run"], e["epoch"]) for e in heard) == sorted(
        (n, e) for n in sweep.runs for e in (1, 1, 2, 2)
    )
    assert len(sweep.plot("loss", "lambda").collections[0].get_offsets()) == 4
    assert "lambda" in sweep._repr_html_()


def test_a_sweeps_failed_run_is_a_warning_and_a_row(images):
    with pytest.warns(UserWarning, match="1 of 2 runs did not finish"):
        sweep = evs.sweep(
            "pca", images, settings_for("pca", train__learning_rate=[1, 1e9]), quiet=True
        )
    assert list(sweep.results["status"]) == ["finished", "failed"]
    assert len(sweep.runs) == 1


@pytest.mark.parametrize("preset", ["quick", "complex-cells"])
def test_init_takes_a_run_in_memory_as_it_takes_its_folder(preset, images):
    first = train(preset, images, settings_for(preset))
    from_memory = train(data=list(PICTURES[:2]), settings={"init": first})
    assert from_memory.summary["init"]["run"].startswith("in-memory-")
    first.save("first")
    for init in (first, Path("first")):
        later = train(data=list(PICTURES[:2]), settings={"init": init})
        assert same_weights(later, from_memory)
        assert later.summary["init"]["run"] == os.path.abspath("first")
    shutil.rmtree("first")
    assert same_weights(train(data=list(PICTURES[:2]), settings={"init": first}), from_memory)
    assert from_memory.patches(images, 5).shape == (5, 6, 6)


def test_init_goes_on_with_the_same_array_in_the_same_way(learned):
    patches = learned.sample[:, :8, :8]
    first = train(
        "lca", patches, {"units": 9, "train.epochs": 1, "data.whiten_patches": "no"} | BRIEF
    )
    later = train({"init": first}, patches)
    assert later.summary["data"]["hash"] == first.summary["data"]["hash"]
    with pytest.raises(evs.InputError, match="give the data to go on with"):
        train(settings={"init": first})


def test_a_sweep_resumes_without_the_run_in_memory_that_it_started_from(tiny, capsys):
    def stop(_epoch):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evs.sweep(settings={"init": tiny, "seed": range(3)}, out="sweep", threads=1, callback=stop)
    assert "call it again with resume=True" in capsys.readouterr().err
    sweep = pickle.loads(pickle.dumps(evs.sweep(out="sweep", resume=True, quiet=True)))
    assert same_weights(
        list(sweep.runs.values())[2], train(settings={"init": tiny, "seed": 2}, threads=1)
    )


def test_complex_cells_take_a_source_in_memory(images):
    simple = train("lca", images, settings_for("lca"))
    settings = {"units": 3, "train.epochs": 1, "data.patches": 100, "data.frames": 3} | BRIEF
    run = train("complex-cells", images, settings | {"source": simple})
    assert np.array_equal(run.fields["simple"][:9], simple.fields["code"])


@needs_emulator
def test_the_cuda_path_trains_as_the_cpu_does(images, tiny):
    run = train("quick", images, settings_for("quick", train__precision="fp32"), device="emulated")
    assert run.summary["device"].startswith("emulated")
    assert list(run.metrics["loss"]) == pytest.approx(list(tiny.metrics["loss"]), rel=0.01)


@needs_emulator
@pytest.mark.parametrize("preset", ["quick", "karklin-simoncelli"])
def test_the_cuda_path_draws_the_same_noise(preset, images):
    patches = train(preset, images, settings_for(preset), out="run").sample.repeat(10, 0)
    for options in ({"noise": True, "seed": 3}, {}):
        for inputs in (patches, patches[:1]):
            both = [
                evs.load("run", device=d).encode(inputs, **options) for d in ("cpu", "emulated")
            ]
            np.testing.assert_allclose(*both, atol=1e-3)
