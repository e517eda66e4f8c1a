"""tools/install-check runs these on an installed package, in an environment without PyTorch."""

import importlib.metadata
import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pytest
from matplotlib.image import imread

import evs_cuda as evs

PACKAGE = Path(evs.__file__).parent
TUTORIAL = Path(__file__).resolve().parents[2] / "docs/tutorial.md"
CELLS = re.findall(r"```python\n(.*?)```", TUTORIAL.read_text(), re.DOTALL)
BRIEF_TRAINING = """
import evs_cuda as evs
def briefly(config=None, data=None, settings={}, train=evs.train):
    return train(config, data, settings | {"train.epochs": 2})
evs.train = briefly
"""
FROM_WHEEL = "manylinux" in importlib.metadata.distribution("evs_cuda").read_text("WHEEL")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_figure_was_drawn():
    assert imread("figure.png")[..., :3].std() > 0.1
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")


def test_it_is_the_installed_copy_typed_and_without_pytorch():
    assert PACKAGE.is_relative_to(sys.prefix)
    assert (PACKAGE / "py.typed").exists() and (PACKAGE / "_native.pyi").exists()
    assert importlib.util.find_spec("torch") is None
    assert importlib.metadata.version("evs_cuda") == evs.__version__


def test_the_tutorial_runs_as_a_script():
    """With two epochs for each model, since the notebook trains them at full length."""
    script = "\n".join([BRIEF_TRAINING, *CELLS])
    subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", script], check=True)
    assert_figure_was_drawn()


def test_the_tutorial_runs_in_a_jupyter_kernel_and_shows_progress_and_fields():
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    nbclient.NotebookClient(notebook, timeout=900, kernel_name="python3").execute()
    assert_figure_was_drawn()
    measured = evs.load("evsnet").measurements
    assert measured["retina_round"] > 0.4 and measured["v1_oriented"] > 0.4
    outputs = [output for cell in notebook.cells for output in cell.outputs]
    pages = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert '<progress value="1.0">' in pages and '<img src="data:image/png' in pages
    assert not [output for output in outputs if output.get("name") == "stderr"]


def test_the_command_comes_with_it_and_gives_the_same_weights():
    subprocess.run([Path(sys.prefix, "bin/evs_cuda"), "train", "foldiak", "--quiet"], check=True)
    np.testing.assert_equal(evs.load("run").weights, evs.train("foldiak", quiet=True).weights)


@pytest.mark.skipif(not FROM_WHEEL, reason="only the wheel brings its own libraries")
@pytest.mark.parametrize("name", ["evs_cuda", "_native*.so"])
def test_the_wheel_needs_only_what_every_linux_has(name):
    listing = subprocess.check_output(["ldd", *PACKAGE.glob(name)], text=True)
    outside = {
        needed.split(".so")[0]
        for needed, path in re.findall(r"(\S+) => (\S+)", listing)
        if not path.startswith(sys.prefix)
    }
    of_glibc = {"libc", "libdl", "libm", "libpthread", "libresolv"}
    assert outside <= of_glibc | {"libgcc_s", "libstdc++", "libz"}


@pytest.mark.skipif(not (PACKAGE / "libevs_cuda_gpu.so").exists(), reason="built without CUDA")
@pytest.mark.parametrize("name", ["evs_cuda", "_native*.so"])
def test_the_cuda_module_can_be_found_and_looks_in_nvidias_wheels_first(name):
    def search_path(file):
        listing = subprocess.check_output(["readelf", "--dynamic", file], text=True)
        return re.search(r"R(?:UN)?PATH.*\[(.*)\]", listing)[1].split(":")

    assert "$ORIGIN" in search_path(next(PACKAGE.glob(name)))
    assert search_path(PACKAGE / "libevs_cuda_gpu.so")[0] == "$ORIGIN/../nvidia/cu13/lib"
