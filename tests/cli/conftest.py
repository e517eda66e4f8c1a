import numpy as np
import pytest
from helpers import TINY, evs, texture
from PIL import Image


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests that share the long run go to one worker, so that it is trained once."""
    for item in items:
        if "default_run" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("default_run"))


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    for i in range(3):
        Image.fromarray(texture(i)).save(folder / f"{i}.png")
    return folder


@pytest.fixture(scope="session")
def tiny(images):
    """The arguments of a run that takes a fraction of a second."""
    return [*TINY, "--data", images]


@pytest.fixture(scope="session")
def finished(tmp_path_factory, tiny):
    """A run that tests may read, and must copy to change."""
    folder = tmp_path_factory.mktemp("finished") / "run"
    evs("train", *tiny, "--epochs", 5, "--out", folder)
    return folder


@pytest.fixture(scope="session")
def default_run(tmp_path_factory):
    """The default model on the built-in images, for long enough that its fields take shape."""
    folder = tmp_path_factory.mktemp("default") / "run"
    evs("train", "--epochs", 20, "--set", "data.validation_patches=4096", "--out", folder)
    return folder


@pytest.fixture
def rng():
    return np.random.default_rng(0)
