import json
import re
import shlex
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
    assert run("built/in_folders") == "35 filters of 36 pixels\n"

    # With a limit of 0 on the size of files, any write to one ends the program.
    before = set(Path().rglob("*"))
    lines = run("bash", "-c", "ulimit -f 0 && exec built/in_memory").splitlines()
    assert set(Path().rglob("*")) == before
    losses = [float(line.split()[-1]) for line in lines[:-1]]
    # With one atom for each bar, two coefficients of √8 at a threshold of 0.3 cost about 1.7.
    assert len(losses) == 20 and losses[-1] < 1.75 < losses[0]
    assert lines[-1].startswith("4000 codes of 24 units")
    assert float(lines[-1].split()[-1]) > 0.8


def test_the_core_goes_whole_into_a_shared_library_with_no_codecs_output_or_handlers():
    whole = ["-Wl,--whole-archive", BUILD / "libevs_core.a", "-Wl,--no-whole-archive"]
    needs = ["-lfmt", "-ldnnl", "-lgomp", "-lxxhash"]
    run("c++", "-shared", "-Wl,--no-undefined", *whole, *needs, "-o", "core.so")
    output = (
        r"\b(f?open(64)?|f?puts|f?printf|fwrite|write|signal|sigaction|exec\w+)@|cout|cerr|ofstream"
    )
    assert not re.findall(output, run("nm", "--undefined-only", "core.so"))
    assert re.findall(output, run("nm", "--undefined-only", BUILD / "evs_cuda"))


def test_a_layer_cannot_include_one_above_it():
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    words = shlex.split(next(e["command"] for e in entries if "evs_data.dir" in e["command"]))

    def compiles(header):
        Path("probe.cpp").write_text(f'#include "{header}"\n')
        command = [*words[: words.index("-o")], "-E", "probe.cpp"]
        return subprocess.run(command, capture_output=True).returncode == 0

    assert compiles("host/engine/arena.h")
    assert not compiles("host/models/model_type.h")
    assert not compiles("host/io/files.h")
    assert not compiles("tests/simt/simt.h")


def test_the_manuals_numpy_lines_open_a_run(default_run):
    Path("run").symlink_to(default_run)
    code = re.findall(r"```python\n(.*?)```", (ROOT / "docs/files.md").read_text(), re.DOTALL)[0]
    assert run(sys.executable, "-c", code).startswith("(256, 16, 16)")
