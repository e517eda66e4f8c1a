"""The emulator and the case table catch faults that are planted in the CUDA sources."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import BUILD, PROGRAM, ROOT, needs_emulator

# The file to change, a file that uses it, the right text and the wrong one.
FAULTS = {
    "none": ("next_step.cu", "next_step.cu", "", ""),
    "no barrier before reading": ("strip.cuh", "relu.cu", "__syncthreads();  // the partial", "//"),
    "no barrier before reuse": ("strip.cuh", "stage_backward.cu", "__syncthreads();  // and", "//"),
    "divergent barrier": (
        "relu.cu",
        "relu.cu",
        "d_bias = strip",
        "if (strip.lane > 0) d_bias = strip",
    ),
    "transposed product": ("matmul.cpp", "matmul.cpp", "op.transpose_b ? C", "!op.transpose_b ? C"),
    "frozen step": ("squared_error.cu", "squared_error.cu", "++*op.step;", "*op.step += 0;"),
    "last row unwritten": (
        "relu.cu",
        "relu.cu",
        "row >= op.values.rows",
        "row + 1 >= op.values.rows",
    ),
}


def build_module(changed, user, right, wrong):
    """Builds the emulated module here, with one file compiled from a changed copy."""
    shutil.copytree(ROOT / "kernels/cuda", "kernels/cuda")
    source = Path("kernels/cuda", changed)
    assert right in source.read_text()
    source.write_text(source.read_text().replace(right, wrong, 1))
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    commands = [
        shlex.split(e["command"]) for e in entries if "evs_cuda_emulated.dir" in e["command"]
    ]
    objects = []
    for words in commands:
        output = words.index("-o") + 1
        if words[-1].endswith(f"kernels/cuda/{user}"):
            words[output], words[-1] = "faulty.o", f"kernels/cuda/{user}"
            subprocess.run([words[0], "-I.", *words[1:], "-O1", "-w"], check=True)
            objects.append("faulty.o")
        else:
            objects.append(BUILD / words[output])
    link = ["-shared", *objects, "-lboost_context", "-o", "libevs_cuda_emulated.so"]
    subprocess.run([commands[0][0], *link], check=True)


@needs_emulator
@pytest.mark.parametrize("fault", FAULTS)
def test_the_selftest_fails_exactly_when_there_is_a_fault(fault):
    build_module(*FAULTS[fault])
    shutil.copy(PROGRAM, ".")
    command = ["./evs_cuda", "selftest", "--device", "emulated", "--quiet"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "FAILED" in done.stdout) == (
        (0, False) if fault == "none" else (1, True)
    )
