import re
import shutil
import subprocess
import sys
from pathlib import Path

from helpers import BUILD, ROOT


def run(*command):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_an_installed_copy_can_be_moved_run_and_built_against(tiny):
    run("cmake", "--install", BUILD, "--prefix", "first")
    prefix = Path("first").rename("moved").resolve()
    assert not list(prefix.rglob("*emulated*"))
    run(prefix / "bin/evs_cuda", "train", *tiny, "--out", "installed")
    assert Path("installed/report.html").exists()

    shutil.copytree(ROOT / "docs/example", "example")
    run("cmake", "-S", "example", "-B", "built", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "built")
    assert run("built/example") == "35 filters of 36 pixels\n"


def test_the_manuals_numpy_lines_open_a_run(default_run):
    Path("run").symlink_to(default_run)
    code = re.findall(r"```python\n(.*?)```", (ROOT / "docs/files.md").read_text(), re.DOTALL)[0]
    assert run(sys.executable, "-c", code).startswith("(256, 16, 16)")
