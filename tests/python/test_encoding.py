import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import evs as command
from helpers import texture
from numpy.lib.stride_tricks import sliding_window_view
from small import BRIEF, settings_for, train

import evs_cuda as evs


def test_encode_gives_the_commands_bytes(images):
    run = train(None, images, settings_for("quick"), out="run")
    patches = run.patches(images, 4000)
    np.save("patches.npy", patches)
    for source, options, words in [
        ("patches.npy", {}, []),
        (
            "patches.npy",
            {"layer": "retina", "noise": True, "seed": 7},
            ["--layer", "retina", "--noise", "--seed", 7],
        ),
        (images / "0.png", {"stride": 3}, ["--stride", 3]),
        (images / "0.png", {"layer": "reconstruction"}, ["--layer", "reconstruction"]),
    ]:
        command("encode", "run", "--input", source, *words, "--out", "out.npy", "--force")
        array = patches if source == "patches.npy" else texture(0)
        for given in (source, array):
            assert np.array_equal(run.encode(given, **options), np.load("out.npy"))


@pytest.mark.parametrize("preset", ["quick", "lca", "lgn-v1", "complex-cells"])
def test_a_patch_has_one_response_in_any_form_and_company(preset, images):
    run = train(preset, images, settings_for(preset))
    all_at_once = run.encode(run.sample)
    assert np.abs(all_at_once).max() > 0
    patch = run.sample[5]
    for one in (
        patch,
        patch.ravel(),
        patch[None],
        patch[None, None],
        patch.tolist(),
        patch.astype(float),
    ):
        np.testing.assert_allclose(run.encode(one), all_at_once[5:6], atol=1e-5)


def test_noise_is_new_unless_it_is_seeded(tiny):
    draws = [tiny.encode(tiny.sample, noise=True, seed=seed) for seed in (None, None, 1, 1)]
    assert not np.array_equal(draws[0], draws[1])
    assert np.array_equal(draws[2], draws[3])


def test_bad_inputs_are_refused(tiny, learned, rng):
    for arguments, cause in [
        ({"patches": rng.random((5, 7, 7))}, "inputs of 36 values each, but these have 49"),
        ({"patches": np.full((5, 6, 6), np.inf)}, "an infinite value"),
        ({"patches": tiny.sample, "layer": "v2"}, "one of retina, v1, reconstruction"),
        ({"patches": tiny.sample, "seed": 1}, "needs noise=True"),
        ({"patches": tiny.sample, "stride": 2}, "no effect"),
        ({"patches": texture(0), "stride": 0}, "1 or more"),
        ({"patches": texture(0), "stride": None}, "stride must be a whole number"),
    ]:
        with pytest.raises(evs.InputError, match=cause):
            tiny.encode(**arguments)
    with pytest.raises(evs.InputError, match="not prepared as the run's own were.*as_is=True"):
        learned.encode(255 * learned.sample)
    assert learned.encode(255 * learned.sample, as_is=True).shape == (2048, 256)


def test_a_picture_with_a_side_as_long_as_a_flat_patch_is_still_a_picture(learned, rng):
    scene = rng.standard_normal((300, 300)).cumsum(0).cumsum(1)
    scene = np.interp(scene + rng.normal(0, 10, scene.shape), (scene.min(), scene.max()), (9, 255))
    for height, width in [(256, 256), (256, 288), (96, 256)]:
        maps = learned.encode(scene[:height, :width].astype(np.uint8), stride=16)
        assert maps.shape == (height // 16, width // 16, 256)
    sliding = sliding_window_view(scene[150:166] / 255, (16, 16))[0].reshape(-1, 256)
    assert learned.encode(sliding, as_is=True).shape == (285, 256)
    phases = np.arange(100)[:, None] / 20
    assert learned.encode(0.5 + 0.2 * np.sin(np.arange(256) // 16 + phases)).shape == (100, 256)
    with pytest.warns(UserWarning, match="pass picture=True"):
        assert learned.encode(0.5 + 0.2 * np.sin(np.arange(256) / 20 + phases)).shape == (100, 256)


def test_fractions_for_a_run_on_srgb_pictures_give_a_warning(tiny):
    with pytest.warns(UserWarning, match="taken as linear in light"):
        tiny.encode(texture(0) / 255)


def test_a_full_code_gives_the_prepared_picture_back(images):
    settings = settings_for(
        "pca",
        units=36,
        train__epochs=300,
        data__filter="whiten",
        data__window=4,
        data__scale=2,
        rule="oja",
    )
    run = train("pca", images, settings | BRIEF)
    prepared = run.prepare(images / "1.png")
    assert prepared.shape == (30, 40)
    error = run.encode(images / "1.png", "reconstruction", stride=4) - prepared
    assert error.std() < 0.15 * prepared.std()


def test_threads_and_forked_children_share_a_run(learned):
    expected = learned.encode(learned.sample)
    with ThreadPoolExecutor(4) as pool:
        assert all(
            np.array_equal(r, expected) for r in pool.map(learned.encode, [learned.sample] * 16)
        )
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_array_equal(learned.encode(learned.sample), expected),
        daemon=True,
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0
