import numpy as np
import pytest
from helpers import texture
from PIL import Image
from small import settings_for

import evs_cuda as evs


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.fixture(scope="session")
def images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    for i in range(3):
        Image.fromarray(texture(i)).save(folder / f"{i}.png")
    return folder


@pytest.fixture(scope="session")
def tiny(images):
    return evs.train("quick", images, settings_for("quick"), device="cpu", quiet=True)


@pytest.fixture(scope="session")
def learned():
    """The default model on the built-in images, for long enough that its fields take shape."""
    settings = {"train.epochs": 12, "data.validation_patches": 4096}
    return evs.train(settings=settings, device="cpu", quiet=True)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
