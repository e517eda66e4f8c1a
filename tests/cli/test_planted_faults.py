"""The emulator and the case table catch faults that are planted in the CUDA sources."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import BUILD, PROGRAM, ROOT, needs_emulator, sets, table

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

BARRIER = "__syncthreads();  // "
WAIT = "if (op.first) wait_for_previous_kernel();"
FETCH = "Product<kTiles> product(op.stage.hidden_weights);"
FUSED_FAULTS = {
    "swapped corners": (
        "tile.cuh",
        "backward.cu",
        "return swap_corners(transpose_",
        "return (transpose_",
    ),
    "no transpose": ("tile.cuh", "update.cu", "(tile), true", "(tile), false"),
    "misaligned row": ("tile.cuh", "update.cu", "(&tile) + lane", "(&tile.words[0][2]) + lane"),
    "no wait for a copy": ("update.cu", "update.cu", "wait_for_copies();", ""),
    "no barrier after a copy": ("update.cu", "update.cu", BARRIER + "every", "//"),
    "no barrier after a layer": ("decode.cu", "decode.cu", BARRIER + "the error", "//"),
    "one panel in place of two": ("forward.cu", "forward.cu", "number(1)", "number(0)"),
    "rows past the batch": ("batch_norm.cuh", "forward.cu", "rows.trimmed(t, squares)", "squares"),
    "other noise": ("decode.cu", "decode.cu", "training_noise", "validation_noise"),
    "stale FP16 weights": ("adam_state.cuh", "update.cu", "  write(block.copy", "  //"),
    "weights read before the wait": (
        "forward.cu",
        "forward.cu",
        f"{WAIT}\n  {FETCH}",
        f"{FETCH}\n  {WAIT}",
    ),
}
FP16 = sets("train.precision=fp16", "train.dependent_launch=true", "retina.units=20")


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
            objects.insert(0, "faulty.o")  # first, so that its inline functions are kept
        else:
            objects.append(BUILD / words[output])
    link = ["-shared", *objects, "-lboost_context", "-o", "libevs_cuda_emulated.so"]
    subprocess.run([commands[0][0], *link], check=True)
    shutil.copy(PROGRAM, ".")


def emulate(command, *args):
    words = ["./evs_cuda", command, "--device", "emulated:0", "--quiet", *map(str, args)]
    return subprocess.run(words, capture_output=True, text=True)


def own_cases(file):
    """The cases of that file's operations. With no fault planted, all of them run."""
    return [] if file == "next_step.cu" else ["--only", Path(file).stem]


@needs_emulator
@pytest.mark.parametrize("fault", FAULTS)
def test_the_selftest_fails_exactly_when_there_is_a_fault(fault):
    build_module(*FAULTS[fault])
    done = emulate("selftest", *own_cases(FAULTS[fault][1]))
    assert (done.returncode, "FAILED" in done.stdout) == (
        (0, False) if fault == "none" else (1, True)
    )


@needs_emulator
@pytest.mark.parametrize("fault", FUSED_FAULTS)
def test_a_fault_in_a_fused_kernel_fails_the_selftest_and_stops_training(fault, tiny):
    changed, user, right, wrong = FUSED_FAULTS[fault]
    build_module(f"fused/{changed}", f"fused/{user}", right, wrong)
    # These two faults show only from one step to the next.
    between_steps = fault in ("stale FP16 weights", "weights read before the wait")
    done = emulate("selftest", "--only", "fp16_replay" if between_steps else "fp16_kernels_2x82")
    assert (done.returncode, "FAILED  fp16_" in done.stdout) == (1, True)
    done = emulate("train", *tiny, *FP16, *sets("train.batch_size=30"))
    assert done.returncode == 1
    assert "failed their check" in done.stderr or "emulator: " in done.stderr
    assert not Path("run/metrics.csv").exists()


@needs_emulator
def test_a_fault_that_the_first_check_misses_is_found_at_a_checkpoint(tiny):
    """That check has two models, and this fault is in a cohort's third."""
    right = "x[h][i] + bias[i] - target"
    build_module("fused/layers.cuh", "fused/decode.cu", right, "(model_index() == 2) + " + right)
    done = emulate("sweep", *tiny, *FP16, *sets("grid.seed=0,1,2"), "--epochs", 1, "--cohort", 3)
    assert done.returncode == 1
    rows = table("sweep/results.csv")
    assert [row["status"] for row in rows] == ["finished", "finished", "failed"]
    assert "in FP16 but" in rows[2]["failure"]
    assert not Path("sweep/runs", rows[2]["name"], "checkpoint.safetensors").exists()


@needs_emulator
def test_a_sweep_reports_the_orientedness_that_the_gpu_found(tiny):
    build_module("spectra.cu", "spectra.cu", "moments.elongation()", "42")
    done = emulate("sweep", *tiny, *sets("grid.seed=0,1"), "--epochs", 1)
    assert done.returncode == 0
    assert [row["v1_orientedness"] for row in table("sweep/results.csv")] == ["42", "42"]
