"""Runs the program under compute-sanitizer and Nsight Compute."""

import csv
import re
import shutil

from . import output, runs
from .context import Context, NotRun, require_success
from .correctness import require_cases_ran

# Only these excuse a tool. Any other trouble counts as ours, so that no fault can hide here.
CANNOT_WORK = re.compile(
    r"^(?:=========|==ERROR==) .*(?:"
    r"Device not supported|Failed to initialize (?:the profiler|.*debugger interface)"
    r"|ERR_NVGPUCTRPERM|Profiling is not supported|driver resource was unavailable"
    r"|driver is not compatible|failed to connect to the CUDA driver"
    r"|Unable to find injection library).*",
    re.MULTILINE | re.IGNORECASE,
)
FOUND_A_FAULT = re.compile(r"= (?:Error: |Warning: )?(?:Invalid |Race reported|Barrier error)")

PROFILED_MODELS = 36
METRICS = {
    "time": "gpu__time_duration.sum",
    "read": "dram__bytes_read.sum",
    "written": "dram__bytes_write.sum",
    "l2": "lts__t_bytes.sum",
    "issue": "smsp__issue_active.avg.pct_of_peak_sustained_active",
}


def find_tool(c: Context, name: str) -> str:
    c.need_gpu()
    path = shutil.which(name) or shutil.which(name, path="/usr/local/cuda/bin")
    if not path:
        raise NotRun(f"there is no {name}")
    return path


def run_under_tool(c: Context, *command: object) -> str:
    outcome = c.attempt(*command, long=True)
    refusal = CANNOT_WORK.search(outcome.output)
    # A tool that refuses the device also breaks the program's own calls.
    if refusal and not FOUND_A_FAULT.search(outcome.output):
        raise NotRun(f"the tool does not work on this host: {refusal[0]}")
    require_success(outcome)
    return outcome.output


def sanitize(tool: str, c: Context, *only: str) -> None:
    command = [find_tool(c, "compute-sanitizer"), "--tool", tool, "--error-exitcode", "1"]
    command += ["--target-processes", "all", "--launch-timeout", "0"]
    command += ["--kernel-name", "kns=_ZN3evs"]  # ours, not cuBLAS's
    command += ["--report-api-errors", "no"]  # we check our calls, and libraries probe with theirs
    said = run_under_tool(c, *command, c.program, "selftest", "--device", c.device, *only)
    c.require(not FOUND_A_FAULT.search(said), f"{tool} found no fault")
    require_cases_ran(c, said)


def sanitize_fused(tool: str, c: Context) -> None:
    c.need_precision("fp16")
    sanitize(tool, c, "--only", "fp16_")


def capture(c: Context, name: str, steps: int, *options: str) -> None:
    """Profiles one cohort's steps into a report of that name."""
    ncu = find_tool(c, "ncu")
    c.need_precision("fp16")
    bench = [c.program, "bench", "--device", c.device, *runs.in_precision("fp16")]
    bench += ["--models", str(PROFILED_MODELS), "--cohort", str(PROFILED_MODELS)]
    bench += ["--steps", str(steps)]
    c.run(*bench)  # alone first, or a host where ncu cannot work would excuse a crash
    command = [ncu, "--nvtx", "--nvtx-include", "step/", "--target-processes", "all"]
    command += ["--clock-control", "none"]  # by default it would lock the card's clocks
    run_under_tool(c, *command, *options, "--force-overwrite", "--export", name, *bench)
    c.require((c.work / name).exists(), "kernels were profiled")


def parse_kernels(text: str) -> list[tuple[str, dict[str, float]]]:
    """Reads ncu's raw page, whose first two rows hold the names and the units."""
    rows = list(csv.DictReader(line for line in text.splitlines() if line.startswith('"')))[1:]
    return [
        (row["Kernel Name"], {k: float(row[m].replace(",", "")) for k, m in METRICS.items()})
        for row in rows
    ]


def show_step(c: Context, kernels: list[tuple[str, dict[str, float]]]) -> None:
    c.finding("      us  DRAM MB    L2 MB  issue  kernel")
    for name, k in kernels:
        moved = f"{(k['read'] + k['written']) / 1e6:8.1f} {k['l2'] / 1e6:8.1f}"
        c.finding(f"{k['time'] / 1e3:8.1f} {moved} {k['issue']:5.0f}%  {name[:60]}")
    dram = sum(k["read"] + k["written"] for _, k in kernels) / PROFILED_MODELS / 1e6
    l2 = sum(k["l2"] for _, k in kernels) / PROFILED_MODELS / 1e6
    c.finding(f"Each of {PROFILED_MODELS} models moves {dram:.1f} MB in DRAM, {l2:.1f} MB in L2.")


def profile(c: Context) -> None:
    """The bytes depend on what earlier kernels left in L2. So nothing is flushed, the whole program
    is replayed for each pass, and the step that counts is the second."""
    options = ["--metrics", ",".join(METRICS.values())]
    options += ["--cache-control", "none", "--replay-mode", "application"]
    capture(c, "bytes.ncu-rep", 2, *options)
    page = ["--csv", "--page", "raw", "--print-units", "base"]
    kernels = parse_kernels(c.run(find_tool(c, "ncu"), "--import", "bytes.ncu-rep", *page).output)
    step = kernels[len(kernels) // 2 :]
    c.require(any("update" in name for name, _ in step), "the step has the fused kernels")
    show_step(c, step)
    c.record([{"kernel": name, **values} for name, values in step])


def profile_details(c: Context) -> None:
    capture(c, output.PROFILE, 1, "--set", "full")
    c.keep(c.work / output.PROFILE, output.PROFILE)
