"""What only a process of its own can show: signals, imports and the way out."""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import summary

import evs_cuda as evs

START = """
import hashlib, sys
import evs_cuda as evs
SHORT = {"data.patches": 2560, "data.validation_patches": 256, "analysis.noise_stimuli": 1024}
def train(epochs, **options):
    return evs.train(settings=SHORT | {"train.epochs": epochs}, device="cpu", quiet=True, **options)
def digest():
    run = train(2)
    return hashlib.sha256(run.fields["v1"].tobytes() + run.encode(run.sample).tobytes()).hexdigest()
"""


def python(script):
    environment = os.environ | {"PYTHONPATH": str(Path(evs.__file__).parents[1])}
    return subprocess.Popen(
        [sys.executable, "-uc", START + script], stdout=subprocess.PIPE, text=True, env=environment
    )


def output_of(script):
    process = python(script)
    output = process.communicate(timeout=300)[0]
    assert process.returncode == 0
    return output.split()


def interrupt(process, delay):
    assert process.stdout.readline() == "ready\n"
    time.sleep(delay)
    process.send_signal(signal.SIGINT)


def test_fifty_ctrl_cs_leave_the_interpreter_sound():
    process = python("""
before = digest()
for _ in range(50):
    try:
        train(100000, callback=lambda e: e["epoch"] == 1 and print("ready"))
    except KeyboardInterrupt:
        print("interrupted")
print(digest() == before)
""")
    delays = random.Random(0)
    for _ in range(50):
        interrupt(process, delays.uniform(0, 0.1))
        assert process.stdout.readline() == "interrupted\n"
    assert process.communicate(timeout=60)[0] == "True\n"
    assert process.returncode == 0


@pytest.mark.parametrize(
    "work",
    [
        'evs.sweep(settings=SHORT | {"train.epochs": 100000, "seed": [0, 1, 2]}, quiet=True)',
        'evs.analyze(run, settings={"analysis.noise_stimuli": 1e8})',
        'evs.probe(lambda x: x[:, 0], settings={"analysis.noise_stimuli": 1e8})',
        "run.encode(run.sample.repeat(100, 0))",
    ],
)
def test_ctrl_c_ends_other_long_work(work):
    process = python(f"""
slow = {{"train.epochs": 1, "data.patches": 100, "steps": 1000, "units": 20}}
run = evs.train("lca", settings=SHORT | slow | {{"analysis.curvature_units": 0}}, quiet=True)
try:
    print("ready")
    while True:
        {work}
except KeyboardInterrupt:
    print("interrupted")
""")
    interrupt(process, 0.5)
    assert process.communicate(timeout=60)[0] == "interrupted\n"


def test_ctrl_c_keeps_a_checkpoint_if_there_is_a_folder():
    process = python(
        'train(100000, out="run", callback=lambda e: e["epoch"] == 3 and print("ready"))'
    )
    interrupt(process, 0)
    assert process.wait(60) == -signal.SIGINT
    assert summary("run")["epochs_done"] >= 3


def test_the_extras_are_imported_only_when_they_are_used():
    assert (
        output_of('digest(); print(*{"torch", "sklearn", "matplotlib"} & sys.modules.keys())') == []
    )


def test_importing_pytorch_before_or_after_changes_nothing():
    pytest.importorskip("torch")
    work = "import torch as t; t.set_num_threads(1); x = t.ones(300, 300); "
    work += "print((x @ x).sum().item());"
    alone = output_of("print(digest())")
    assert output_of(f"print(digest()); {work} print(digest())") == [*alone, "27000000.0", *alone]
    environment = os.environ | {"PYTHONPATH": str(Path(evs.__file__).parents[1])}
    script = f"{work}\n{START}\nprint(digest(), t.get_num_threads())"
    first = subprocess.check_output([sys.executable, "-c", script], text=True, env=environment)
    assert first.split() == ["27000000.0", *alone, "1"]


def test_the_interpreter_can_end_while_a_daemon_thread_trains():
    script = """
import threading
begun = threading.Event()
threading.Thread(target=lambda: train(100000, callback=lambda _: begun.set()), daemon=True).start()
print(begun.wait())
"""
    assert output_of(script) == ["True"]
