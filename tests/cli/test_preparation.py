"""A model gets the input that it needs, and every setting that is accepted has its effect."""

from pathlib import Path

import numpy as np
import pytest
from helpers import BRIEF_ANALYSIS, FEW_PATCHES, TINY, evs, refused, results, sets, summary, table
from PIL import Image

SOME = sets("data.patches=2000", "data.validation_patches=500")
SHORT = [*BRIEF_ANALYSIS, "--epochs", 1]
POOL = [
    "train",
    "complex-cells",
    *SHORT,
    *sets("data.patches=100", "data.validation_patches=50", "units=4", "data.frames=3"),
]


def scene(seed, shape=(200, 300)):
    """Light with a natural scene's spectrum."""
    frequency = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, shape), indexing="ij")) + 0.004
    noise = np.fft.fft2(np.random.default_rng(seed).normal(size=shape))
    field = np.fft.ifft2(noise / frequency**1.2).real
    return np.clip(128 + 50 * field / field.std(), 1, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Scenes, a short run of three models on them, and each model's patches of other scenes."""
    folder = tmp_path_factory.mktemp("world")
    for name, seeds in (("scenes", (0, 1)), ("others", (2, 3))):
        (folder / name).mkdir()
        for seed in seeds:
            Image.fromarray(scene(seed)).save(folder / name / f"{seed}.png")
    for model, narrow in (
        ("quick", ["retina.units=8", "v1.units=8"]),
        ("lca", ["units=8"]),
        ("pca", ["units=8"]),
    ):
        shared = [model, *SOME, *sets("data.patch_size=12")]
        evs(
            "train",
            *shared,
            *SHORT,
            *sets(*narrow),
            "--data",
            folder / "scenes",
            "--out",
            folder / model,
        )
        evs("patches", *shared, "--data", folder / "others", "--out", folder / f"{model}.npy")
    return folder


def encoding(run, patches):
    np.save("input.npy", patches)
    layer = "v1" if Path(run).name == "quick" else "code"
    return [
        "encode",
        run,
        "--input",
        "input.npy",
        "--layer",
        layer,
        "--out",
        "output.npy",
        "--force",
    ]


def responses(run, patches, *more):
    evs(*encoding(run, patches), *more)
    return np.load("output.npy")


def centred(patches):
    return patches - patches.mean((1, 2), keepdims=True)


def z_scored(patches):
    return centred(patches) / patches.std((1, 2), keepdims=True)


@pytest.mark.parametrize(
    ("model", "source", "change", "cause"),
    [
        ("quick", "quick", centred, "mean subtracted"),
        ("quick", "quick", z_scored, "mean subtracted"),
        ("quick", "quick", lambda x: x - x.mean(), "negative values"),
        ("quick", "quick", lambda x: 255 * x, "contrast of"),
        ("quick", "quick", lambda x: centred(x[:1]), "negative values"),
        ("quick", "lca", np.copy, "are whitened"),
        ("lca", "quick", np.copy, "not whitened"),
        ("lca", "pca", np.copy, "not whitened"),
        ("lca", "lca", z_scored, "contrast of"),
        ("pca", "quick", np.copy, "not had their means"),
    ],
)
def test_natural_patches_that_lack_the_preparation_are_refused(world, model, source, change, cause):
    patches = change(np.load(world / f"{source}.npy"))
    words = encoding(world / model, patches)
    refused(*words, cause=cause)
    refused(*words, cause="evs_cuda patches")
    assert len(responses(world / model, patches, "--as-is")) == len(patches)


@pytest.mark.parametrize("model", ["quick", "lca", "pca"])
def test_other_scenes_and_deliberate_stimuli_are_encoded(world, model, rng):
    y, x = np.mgrid[:12, :12] - 5.5
    angle, frequency = rng.uniform(0, np.pi, (2, 64, 1, 1))
    across = x * np.cos(angle) + y * np.sin(angle)
    gratings = np.sin(0.5 * frequency * across + angle)
    own = np.load(world / f"{model}.npy")
    for stimuli in (
        own,
        own[:1],
        gratings,
        0.5 + 0.1 * gratings,
        np.round(127 + 127 * gratings),
        gratings + gratings[::-1],
        gratings * (np.hypot(x, y) < 4),
        gratings * np.exp(-(x * x + y * y) / 10),
        abs(across) < 1.5,
        np.sign(gratings),
        rng.normal(size=(64, 12, 12)),
        np.eye(144),
        np.zeros((2, 12, 12)),
    ):
        assert np.isfinite(responses(world / model, stimuli)).all()


def test_encode_scales_its_input_as_training_did(rng):
    data = rng.normal(size=(1000, 4, 4))
    np.save("x.npy", data)
    evs("train", "pca", *sets("units=3", "data.scale=0.25"), *SHORT, "--data", "x.npy")
    filters = np.load("run/fields/filters.npy").reshape(3, 16)
    expected = 0.25 * (data - data[:900].mean(0)).reshape(-1, 16) @ filters.T
    assert np.allclose(responses("run", data), expected, atol=1e-5)
    assert np.allclose(
        responses("run", np.load("run/sample_patches.npy")), expected[900:], atol=1e-5
    )


def test_ready_patches_record_no_preparation_that_they_never_had(world):
    evs("train", "lca", *SHORT, *sets("units=8"), "--data", world / "lca.npy")
    recorded = summary("run")["settings"]["data"]
    steps = ("logarithm", "halvings", "filter", "normalization", "whiten_patches")
    assert [recorded[step] for step in steps] == [False, 0, "none", "none", "no"]
    assert np.array_equal(np.load("run/sample_patches.npy"), np.load(world / "lca.npy")[1800:])


def test_a_model_that_needs_whitened_patches_whitens_those_that_are_not(world):
    def neighbours(run):
        patches = centred(np.load(f"{run}/sample_patches.npy"))
        return (patches[:, 2:] * patches[:, :-2]).mean() / patches.var()

    raw = ["train", "lca", *SHORT, *sets("units=8"), "--data", world / "quick.npy"]
    assert "each patch was whitened" in evs(*raw).stderr
    evs(*raw, *sets("data.whiten_patches=no"), "--out", "kept")
    assert neighbours("run") < 0.1 < 0.3 < neighbours("kept")
    assert np.load("run/sample_patches.npy").var() == pytest.approx(0.1, 0.1)
    seen = responses("run", np.load("run/sample_patches.npy"))
    assert np.allclose(responses("run", np.load(world / "quick.npy")[1800:]), seen, atol=1e-5)
    evs("train", "run/config.json", "--data", world / "quick.npy", "--out", "again")
    assert results("again") == results("run")


def test_counts_that_are_given_take_part_of_a_file(world):
    evs("train", "pca", *SHORT, *sets("data.patches=300"), "--data", world / "pca.npy")
    assert summary("run")["settings"]["data"]["patches"] == 300
    evs("train", "run/config.json", "--data", world / "pca.npy", "--out", "again")
    assert results("again") == results("run")
    more = [*SHORT, *sets("data.patches=3000"), "--data", world / "pca.npy", "--out", "more"]
    assert "holds only 2000" in evs("train", "pca", *more).stderr


@pytest.mark.parametrize(
    ("model", "ready", "setting"),
    [
        ("pca", False, "data.channels=9"),
        ("pca", False, "data.source=patches"),
        ("pca", False, "data.built_in=bars"),
        ("pca", False, "data.npy=frames"),
        ("pca", False, "data.drift=2"),
        ("pca", False, "data.min_contrast=0.2"),
        ("lca", False, "data.whiten_patches=yes"),
        ("quick", False, "data.variance=2"),
        ("quick", False, "retina.slope=0.1"),
        ("thesis", False, "train.split_units=true"),
        ("lgn-v1-2021", False, "input_noise=1"),
        ("quick", True, "data.normalization=max"),
        ("quick", True, "data.patch_size=8"),
        ("pca", True, "data.logarithm=true"),
        ("pca", True, "data.filter=divisive"),
        ("pca", True, "data.seed=1"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(world, model, ready, setting):
    data = world / ("quick.npy" if ready else "scenes")
    cause = setting.split("=")[0] + " would have no effect"
    refused("train", model, *SHORT, *sets(setting), "--data", data, cause=cause)


def test_a_grid_may_have_a_setting_that_only_some_runs_use(tiny):
    grid = sets("grid.retina.activation=sigmoid,leaky_relu", "retina.slope=0.1")
    evs("sweep", *tiny, *grid, "--epochs", 1)
    assert len(table("sweep/results.csv")) == 2


def test_complex_cells_see_patches_like_their_sources(images):
    evs(
        "train",
        *TINY,
        *sets("data.transfer=linear"),
        "--epochs",
        1,
        "--data",
        images,
        "--out",
        "simple",
    )
    pool = [*POOL, *sets("source=simple"), "--data", images]
    for setting in ("data.window=2", "data.patch_size=8"):
        refused(*pool, *sets(setting), cause="the source's cells need patches like their own")
    evs(*pool)
    assert summary("run")["settings"]["data"]["transfer"] == "linear"


def test_a_file_of_patches_is_no_movie(finished, world):
    refused(*POOL, *sets(f"source={finished}"), "--data", world / "quick.npy", cause="is no movie")


@pytest.mark.parametrize("moving", [False, True])
@pytest.mark.parametrize("bars", [0, 40, 110])
def test_black_bars_do_not_decide_what_is_a_movie(moving, bars):
    Path("frames").mkdir()
    for i in range(9):
        picture = np.roll(scene(0), 2 * i, 1) if moving else scene(i)
        picture[:, :bars] = picture[:, 300 - bars :] = 0
        Image.fromarray(picture).save(f"frames/{i}.jpg")
    said = evs(
        "patches",
        "complex-cells",
        *FEW_PATCHES,
        *sets("data.frames=3"),
        "--data",
        "frames",
        "--out",
        "p.npy",
    ).stderr
    assert ("frames of a movie" if moving else "a window drifts") in said


@pytest.mark.parametrize(
    "axis", ["data.seed=0,1", "data.patch_size=12,8", "data.filter=none,divisive"]
)
def test_a_grid_over_what_a_file_decides_is_refused(world, axis):
    refused(
        "sweep",
        "pca",
        *sets(f"grid.{axis}"),
        "--data",
        world / "pca.npy",
        cause="would have no effect",
    )


def test_patches_with_the_scale_twice_or_never_are_refused(world):
    half = ["train", "pca", *SHORT, *sets("units=3", "data.scale=0.5", "data.patch_size=12")]
    evs(*half, "--data", world / "pca.npy", "--out", "ready")
    evs(*half, *SOME, "--data", world / "others", "--out", "cut")
    patches = np.load(world / "pca.npy")
    refused(*encoding("ready", 0.5 * patches[:1000]), cause="data.scale already")
    refused(*encoding("cut", patches), cause="have not been multiplied")


def test_the_config_of_a_run_on_ready_patches_prepares_images(world):
    evs("train", "lca", *SHORT, *sets("units=8"), "--data", world / "lca.npy")
    evs("train", "run/config.json", "--data", world / "scenes", "--out", "images")
    assert summary("images")["settings"]["data"]["filter"] == "whiten"
    refused("train", "--resume", *sets("data.filter=divisive"), cause="its data.filter is none")
