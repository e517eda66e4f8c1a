"""Signals at random moments. The widths are the default's, since a tiny model's products never
leave the thread's own stack."""

import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from helpers import BRIEF_ANALYSIS, command, evs, results, sets, start, summary, wait_until

STOPS = [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1]
WIDE = [*BRIEF_ANALYSIS, *sets("data.patches=2560", "data.validation_patches=256")]


def runs(folder):
    return {
        str(p.parent.relative_to(folder)): results(p.parent)
        for p in Path(folder).rglob("summary.json")
    }


def signal_during_training(arguments, stop, delay):
    """Returns whether the work was done all the same."""
    process = start(*arguments)
    for line in process.stderr:
        if line.startswith(("Model:", "Runs:")):
            break
    time.sleep(delay)
    process.send_signal(stop)
    message = process.communicate()[1]
    assert process.returncode == 0 or (process.returncode == 1 and "--resume" in message), message
    return process.returncode == 0


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    "work",
    [["train", "--epochs", 60], ["sweep", "--epochs", 30, *sets("grid.seed=0,1")]],
    ids=["train", "sweep"],
)
def test_twenty_signals_neither_crash_training_nor_change_it(images, work, threads):
    arguments = [*work, *WIDE, "--data", images, "--threads", threads]
    evs(*arguments, "--out", "whole")
    moments = random.Random(threads)
    for count in range(20):
        again = ["--resume"] if Path("cut").exists() else []
        if signal_during_training(
            [*arguments, *again, "--out", "cut"], STOPS[count % 4], moments.uniform(0, 0.08)
        ):
            assert runs("cut") == runs("whole")
            shutil.rmtree("cut")
    evs(*arguments, *(["--resume"] if Path("cut").exists() else []), "--out", "cut")
    assert runs("cut") == runs("whole")


@pytest.mark.parametrize("threads", [1, 2])
def test_ten_signals_end_an_analysis_and_leave_the_run_whole(images, threads):
    evs("train", *WIDE, "--data", images, "--epochs", 2, "--threads", threads)
    whole = results("run")
    moments = random.Random(threads)
    for count in range(10):
        stop = STOPS[count % 4]
        process = subprocess.Popen(
            command("analyze", "run", "--threads", threads, "--quiet"),
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        time.sleep(moments.uniform(0.05, 1.5) * summary("run")["timings"]["analysis_seconds"])
        process.send_signal(stop)
        assert process.wait() in (0, -stop)
        assert results("run") == whole
        assert summary("run")["status"] == "finished"


def test_a_run_under_nohup_outlives_its_terminal(tiny):
    process = subprocess.Popen(
        ["nohup", *command("train", *tiny, "--epochs", 1e6, "--quiet")], stdout=subprocess.DEVNULL
    )
    try:
        wait_until(Path("run/checkpoint.safetensors").exists)
        process.send_signal(signal.SIGHUP)
        done = summary("run")["epochs_done"]
        wait_until(lambda: process.poll() is not None or summary("run")["epochs_done"] > done + 50)
        assert process.poll() is None
    finally:
        process.kill()
        process.wait()
