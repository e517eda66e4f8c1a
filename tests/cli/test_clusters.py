"""What a cluster's environment does to a job."""

import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from helpers import BUILD, PROGRAM, command, evs, sets, wait_until


def cores_of(task):
    return re.search(r"Cpus_allowed:\s+(\S+)", (task / "status").read_text())[1]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two cores")
@pytest.mark.parametrize(
    "binding",
    [
        {"OMP_PROC_BIND": "true"},
        {"OMP_PLACES": "threads"},
        {"OMP_PROC_BIND": "close", "OMP_WAIT_POLICY": "passive"},
    ],
)
def test_binding_does_not_put_every_run_on_one_core(tiny, binding):
    words = command("sweep", *tiny, *sets("grid.seed=0,1"), "--epochs", 1e6, "--quiet")
    process = subprocess.Popen(words, env=os.environ | binding)
    try:
        wait_until(lambda: len(list(Path("sweep").glob("runs/*/snapshots"))) == 2)
        allowed = {cores_of(task) for task in Path(f"/proc/{process.pid}/task").iterdir()}
        assert allowed == {cores_of(Path("/proc/self"))}
    finally:
        process.kill()
        process.wait()


def test_a_task_requeues_itself_and_not_its_array(tiny):
    evs("slurm", *tiny, *sets("grid.seed=0,1"), "--epochs", 1e6, "--shards", 2, "--device", "cpu")
    Path("scontrol").write_text('#!/bin/sh\necho "$@" > asked\n')
    Path("scontrol").chmod(0o755)
    # The last task's own number is that of the array.
    task = {"SLURM_JOB_ID": "70", "SLURM_ARRAY_JOB_ID": "70", "SLURM_ARRAY_TASK_ID": "1"}
    task |= {"SLURM_CPUS_PER_TASK": "1", "PATH": f"{Path.cwd()}:{os.environ['PATH']}"}
    process = subprocess.Popen(["bash", "sweep/job.sbatch"], env=os.environ | task)
    wait_until(lambda: any(Path("sweep").glob("runs/*/snapshots")))
    process.send_signal(signal.SIGUSR1)
    process.wait()
    assert Path("asked").read_text() == "requeue 70_1\n"


@pytest.mark.parametrize("error", ["ENOSYS", "ENOLCK"])
def test_only_shards_need_a_file_system_with_locks(tiny, error):
    source = f"#include <errno.h>\nint flock(int file, int how) {{ errno = {error}; return -1; }}"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", "no_flock.so"],
        input=source,
        text=True,
        check=True,
    )
    without = os.environ | {"LD_PRELOAD": str(Path("no_flock.so").resolve())}
    grid = [*tiny, *sets("grid.seed=0,1"), "--epochs", 1]
    evs("train", *tiny, "--epochs", 1, env=without)
    evs("analyze", "run", env=without)
    evs("sweep", *grid, env=without)
    done = evs("sweep", *grid, "--shard", "0/2", "--out", "shared", status=2, env=without)
    assert "without flock" in done.stderr


def test_a_limit_on_address_space_is_seen_before_it_is_met():
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))

    done = evs("train", *sets("data.patches=3e6"), status=2, preexec_fn=limit)
    assert "has 2.0 GB" in done.stderr


def test_no_library_is_looked_for_in_the_current_folder():
    for binary in (PROGRAM, *BUILD.glob("*.so")):
        listing = subprocess.run(["readelf", "-d", binary], capture_output=True, text=True).stdout
        for path in re.findall(r"R(?:UN)?PATH.*\[(.*)\]", listing):
            assert all(entry.startswith(("/", "$ORIGIN")) for entry in path.split(":")), binary
        assert "NEEDED" in listing


@pytest.mark.parametrize(
    "words", [["presets"], ["settings"], ["--help"], ["sweep", "table-5-2", "--dry-run"]]
)
def test_output_that_cannot_be_written_is_a_failure(words):
    with open("/dev/full", "w") as full:
        done = subprocess.run([PROGRAM, *words], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert "cannot write" in done.stderr
