"""`ica` separates signals of any kind, as they come."""

import numpy as np
import pytest
from helpers import BRIEF_ANALYSIS, evs, needs_emulator, refused, results, sets, summary
from inputs import scenes
from scipy.io import savemat

COUNT = 20_000
TIME = np.arange(COUNT)


def mixed(sources):
    width = sources.shape[1]
    return sources @ np.random.default_rng(width).normal(size=(width, width))


def worst_match(sources, data):
    """The correlation of the source that the run's filters recover least well."""
    filters = np.load("run/fields/filters.npy")
    found = data @ filters.reshape(len(filters), -1).T
    return abs(np.corrcoef(sources.T, found.T)[: len(filters), len(filters) :]).max(1).min()


def unmix(data, *settings):
    np.save("x.npy", data.astype(np.float32))
    return evs("train", "ica", "--data", "x.npy", *sets(*settings)).stderr


def tone_and_noises(rng):
    return np.c_[np.sin(0.31 * TIME), rng.uniform(-1, 1, COUNT), rng.laplace(size=COUNT)]


@pytest.mark.parametrize("gradient", ["natural", "ordinary"])
def test_sub_gaussian_sources_are_separated(rng, gradient):
    sources = tone_and_noises(rng)
    unmix(mixed(sources), f"gradient={gradient}")
    assert worst_match(sources, mixed(sources)) > 0.995


def test_plain_infomax_leaves_them_mixed(rng):
    sources = tone_and_noises(rng)
    unmix(mixed(sources), "extended=no")
    assert worst_match(sources, mixed(sources)) < 0.8


def test_the_loss_is_the_likelihood_of_both_densities(rng):
    sources = np.c_[rng.normal(rng.choice([-1, 1], COUNT)), rng.logistic(size=COUNT)]
    unmix(mixed(sources))
    flat, peaked = sources.T
    surprise = flat**2 / 2 - np.log(np.cosh(flat)) + 0.5 + np.log(2 * np.pi) / 2
    surprise += 2 * np.logaddexp(0, peaked) - peaked
    white = 2 / np.sqrt(np.linalg.eigvalsh(np.cov(sources.T)))
    expected = surprise.mean() + np.log(white).sum()
    assert summary("run")["measurements"]["loss"] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("size", [1e3, 1e6])
@pytest.mark.parametrize("channels", [2, slice(None)])
def test_one_huge_sample_does_no_harm(rng, size, channels):
    sources = np.c_[rng.laplace(size=(COUNT, 7)), rng.uniform(size=(COUNT, 3))]
    data = mixed(sources)
    data[5000, channels] += size * data.std()
    unmix(data)
    assert worst_match(sources, mixed(sources)) > 0.995


@pytest.mark.parametrize("width", [4, 16, 64])
def test_a_square_number_of_channels_is_no_picture(rng, width):
    sources = rng.uniform(size=(COUNT, width))
    assert f"{COUNT} samples of {width} channels" in unmix(mixed(sources))
    assert np.load("run/fields/filters.npy").shape == (width, width)
    assert worst_match(sources, mixed(sources)) > 0.99
    evs("encode", "run", "--input", "x.npy", "--layer", "code", "--out", "code.npy")
    assert np.load("code.npy").shape == (COUNT, width)


@pytest.mark.parametrize(("axes", "shape"), [("", (16, 4, 4)), ("nc", (16, 16))])
def test_flattened_patches_stay_pictures_unless_the_axes_say_otherwise(axes, shape):
    np.save("x.npy", scenes(3000, (12, 12))[:, 4:8, 4:8].reshape(-1, 16))
    evs("train", "ica", "--data", "x.npy", "--epochs", 1, *sets(f"data.axes={axes}"))
    assert np.load("run/fields/filters.npy").shape == shape


@pytest.mark.parametrize("name", ["first.npy", "first.mat", "square.npy"])
def test_channels_may_come_first(rng, name):
    sources = tone_and_noises(rng)[: 10_000 if name == "square.npy" else COUNT]
    data = mixed(sources).T
    savemat(name, {"eeg": data, "rate": 500}) if name.endswith("mat") else np.save(name, data)
    assert "samples of 3 channels (data.axes=cn)" in evs("train", "ica", "--data", name).stderr
    assert worst_match(sources, data.T) > 0.995
    evs("encode", "run", "--input", name, "--layer", "code", "--out", "code.npy")
    assert np.load("code.npy").shape == sources.shape


def test_a_square_number_of_channels_may_come_first(rng):
    sources = rng.laplace(size=(COUNT, 16))
    assert "16 channels (data.axes=cn)" in unmix(mixed(sources).T)
    assert worst_match(sources, mixed(sources)) > 0.99


def test_too_many_channels_name_the_setting_that_helps():
    np.save("x.npy", np.random.default_rng(0).integers(0, 9, (5001, 5000), np.int8))
    refused("train", "ica", "--data", "x.npy", cause="data.axes: cn for [channels, samples]")


def test_extended_infomax_resumes_exactly(rng):
    np.save("x.npy", mixed(tone_and_noises(rng)))
    words = ["train", "ica", "--data", "x.npy", *sets("train.schedule=constant")]
    evs(*words, "--epochs", 4, "--out", "whole")
    evs(*words, "--epochs", 2, "--out", "parts")
    evs(*words, "--epochs", 4, "--out", "parts", "--resume")
    assert results("parts") == results("whole")


@needs_emulator
def test_the_cuda_path_agrees(rng):
    data = mixed(tone_and_noises(rng))[:600]
    data[7] *= 1000
    np.save("x.npy", data)
    words = ["train", "ica", "--data", "x.npy", "--epochs", 3, *BRIEF_ANALYSIS]
    for device in ("cpu", "emulated"):
        evs(*words, *sets("train.batch_size=32"), "--device", device, "--out", device)
    cpu, emulated = (np.load(f"{device}/fields/filters.npy") for device in ("cpu", "emulated"))
    assert np.allclose(emulated, cpu, atol=1e-3)
