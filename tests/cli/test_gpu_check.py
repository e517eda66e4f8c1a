"""tools/gpu-check's verdicts and files, with stand-ins for the program and for NVIDIA's tools."""

import json
import math
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, wait_until

sys.path.insert(0, str(ROOT / "tools"))
from gpu_check import arrays, nvidia, output  # noqa: E402

PASSES = "echo 'selftest: 3 passed, 0 failed'"
RUNS_THE_PROGRAM = 'while [ "${1##*/}" != evs_cuda ]; do shift; done; UNDER_TOOL=1 "$@"'
NO_SANITIZER = "echo '========= Error: Device not supported. Please refer to the manual'"
NO_PROFILER = "echo '==ERROR== Failed to initialize the profiler: LibraryNotLoaded.'"


def script(path, body):
    path = Path(path)
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def program(sm=90, **commands):
    commands = {"devices": f"echo 'cuda:0    A GPU, sm_{sm}, 80 GB'", "selftest": PASSES} | commands
    cases = "".join(f"{name}) {body};;\n" for name, body in commands.items())
    script(
        "build/evs_cuda",
        f'for out; do [ "$last" = --out ] && break; last=$out; done\ncase $1 in\n{cases}esac',
    )


def trains(device="cuda:0", precision="${p#*=}", reconstruction="2.3", weights="same"):
    """A stand-in for `train` that by default gives what the checks want."""
    summary = (
        f'{{"device": "{device}", "precision": "{precision}", "measurements": {{"reconstruction": '
        f'{reconstruction}, "retina_round": 0.9, "v1_oriented": 0.6}}}}'
    )
    return f"""for word; do case $word in train.precision=*) p=$word; esac; done
mkdir -p $out; echo page >$out/report.html; echo {weights} >$out/model.safetensors
cat >$out/summary.json <<END\n{summary}\nEND\n"""


@pytest.fixture(autouse=True)
def stand_ins(in_own_folder, monkeypatch):
    Path("images").mkdir()
    program()
    for tool in ("compute-sanitizer", "ncu"):
        script(f"bin/{tool}", RUNS_THE_PROGRAM)
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}:{os.environ['PATH']}")
    monkeypatch.setenv("EVS_BUILD", "build")


def command(*args):
    # -S leaves out site-packages, as on a host that has only Python.
    return [sys.executable, "-S", ROOT / "tools/gpu-check", "--data", "images", *map(str, args)]


def gpu_check(*args, status):
    done = subprocess.run(command(*args), capture_output=True, text=True, timeout=60)
    assert done.returncode == status, done.stdout + done.stderr
    return verdicts() if status != 2 else done.stderr


def read(name):
    path = Path("gpu-report", name)
    return path.read_text() if path.exists() else ""


def verdicts():
    return dict(re.findall(r"^\| [a-z]+ \| (\S+) \| (.*) \| \d+ \|$", read("report.md"), re.M))


def test_the_first_fault_is_kept_among_many():
    lines = "seq -f 'ok %g' 100; echo 'FAILED first'; seq -f 'FAILED later %g' 100"
    program(selftest=f"{lines}; exit 1")
    assert "FAILED first" in gpu_check("--only", "selftest", status=1)["selftest"]
    shown = read("report.md").splitlines()
    assert {"ok 1", "FAILED first", "FAILED later 100"} <= set(shown)
    assert "FAILED later 50" not in shown
    assert "FAILED later 50" in read("full.log")


def test_a_hang_fails_and_later_checks_run():
    program(selftest="echo 'ok last_case'; sleep 50", train=trains())
    found = gpu_check("--only", "selftest", "quick-fp16", "--hang-seconds", 0.7, status=1)
    assert re.match("FAILED: it hung.*last_case", found["selftest"])
    assert found["quick-fp16"] == "passed"


def test_cases_may_go_on_for_long_but_training_may_not():
    talk = "for i in $(seq 12); do echo $i; sleep 0.1; done"
    program(selftest=f"{talk}; {PASSES}", train=f"{talk}; {trains()}")
    found = gpu_check("--only", "selftest", "quick-fp32", "--hang-seconds", 0.7, status=1)
    assert found["selftest"] == "passed"
    assert found["quick-fp32"].startswith("FAILED: it hung")


def test_an_exception_fails_only_its_check():
    found = gpu_check("--only", "auto", "memcheck", status=1)  # this `train` writes nothing
    assert found["auto"].startswith("FAILED: FileNotFoundError")
    assert found["memcheck"] == "passed"
    assert "Traceback" in read("full.log")


def test_no_cases_is_a_failure():
    program(selftest="echo 'selftest: 0 passed, 0 failed'")
    found = gpu_check("--only", "selftest", "memcheck-fused", status=1)
    assert [verdict[:6] for verdict in found.values()] == ["FAILED"] * 2


@pytest.mark.parametrize("check", ["memcheck", "profile"])
@pytest.mark.parametrize(("trouble", "said"), [("kill -SEGV $$", "139"), ("sleep 50", "it hung")])
def test_our_trouble_under_a_tool_fails(check, trouble, said):
    body = f'[ -z "$UNDER_TOOL" ] || {trouble}'
    program(selftest=body, bench=body)
    verdict = gpu_check("--only", check, "--hang-seconds", 0.5, status=1)[check]
    assert verdict.startswith("FAILED")
    assert said in verdict


def test_a_tool_that_cannot_work_is_not_our_failure():
    script("bin/compute-sanitizer", f"{NO_SANITIZER}; echo 'evs_cuda: error 999'; exit 1")
    script("bin/ncu", f"{NO_PROFILER}; exit 9")
    found = gpu_check("--only", "selftest", "memcheck", "profile", status=0)
    assert found["memcheck"].startswith("not run")
    assert found["profile"].startswith("not run")
    gpu_check("--only", "memcheck", status=3)  # nothing passed


def test_a_tool_that_cannot_work_excuses_no_fault():
    script("bin/compute-sanitizer", f"{NO_SANITIZER}; echo '========= Invalid __global__ write'")
    script("bin/ncu", f"{NO_PROFILER}; exit 9")
    program(bench="kill -SEGV $$")
    found = gpu_check("--only", "memcheck", "profile", status=1)
    assert [verdict[:6] for verdict in found.values()] == ["FAILED"] * 2


def test_only_correctness_must_end_in_time_and_each_part_has_its_own():
    program(train="sleep 50", bench="echo rates")
    only = ["--seconds", 1, "--only", "selftest", "bench-rates"]
    found = gpu_check(*only, "auto", "memcheck", status=3)
    assert found["auto"].startswith("OUT OF TIME")
    assert found["memcheck"].startswith("OUT OF TIME")
    assert found["bench-rates"] == "passed"
    assert gpu_check(*only, "thesis", status=0)["thesis"].startswith("OUT OF TIME")


@pytest.mark.parametrize(
    ("check", "fault", "claim"),
    [
        ("quick-fp16", {"device": "cpu"}, "it ran on cuda:0"),
        ("quick-fp16", {"precision": "tf32"}, "it ran in fp16"),
        ("quick-fp16", {"reconstruction": "NaN"}, "reconstruction is"),
        ("auto", {"device": "cpu"}, "picks a GPU"),
        ("resume-fp16", {"weights": "$$"}, "the same bytes"),
        ("dependent-launch", {"weights": "$$"}, "the same bytes"),
    ],
)
def test_a_wrong_run_fails(check, fault, claim):
    program(train=trains(**fault))
    assert claim in gpu_check("--only", check, status=1)[check]


def test_an_old_gpu_skips_the_precisions_that_it_lacks():
    program(sm=75, train=trains())
    found = gpu_check("--only", "quick", status=0)
    assert [verdict[:7] for verdict in found.values()] == ["passed", "not run", "not run"]


def test_all_parts_leave_few_and_small_files():
    program(train=trains(), selftest="yes 'a flood of output' | head -c 5000000; echo 'the end'")
    export = 'while [ "$1" != --export ] && shift; do :; done; echo profile >"$2"'
    script("bin/ncu", f'[ "$1" = --import ] || {{ {export}; }}')
    found = gpu_check(status=1)
    files = list(Path("gpu-report").rglob("*"))
    assert found["profile-details"] == "passed"
    assert {file.name for file in files} == set(output.FILES)
    assert len(files) <= 8
    assert all(file.stat().st_size <= 16 * 2**20 for file in files)
    assert read("full.log").count("the end\n") >= 7
    assert "## peers" in read("full.log")

    gpu_check("--only", "quick-fp16", status=0)
    assert sorted(os.listdir("gpu-report")) == ["full.log", "quick-fp16.html", "report.md"]


@pytest.mark.parametrize("kill", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_keeps_the_log_and_the_report(kill, tmp_path):
    program(train="echo pid $$ here; exec sleep 50")
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command("--part", "correctness"), env=environment) as running:
        wait_until(lambda: " here" in read("full.log"))
        running.send_signal(kill)
    pid = int(re.search(r"pid (\d+)", read("full.log"))[1])
    if kill == signal.SIGKILL:
        os.kill(pid, kill)
    else:
        assert not Path(f"/proc/{pid}").exists()
    assert running.returncode != 0
    assert verdicts()["selftest"] == "passed"
    assert verdicts()["auto"] == verdicts()["racecheck"] == "UNFINISHED"


def test_an_unknown_check_is_refused():
    assert "no check selftest" in gpu_check("--part", "peers", "--only", "selftest", status=2)


def test_a_bundle_runs_without_the_checkout():
    for name in ("evs_cuda", "libevs_cuda_gpu.so"):
        shutil.copy(shutil.which("echo"), f"build/{name}")
    subprocess.run(command("--bundle", "bundle"), check=True)
    shutil.rmtree("build")
    subprocess.run([sys.executable, "bundle/gpu-check", "--only", "selftest", "preset-lca"])
    assert "\nselftest --device cuda:0\n" in read("full.log")
    assert "preset-lca" in verdicts()


@pytest.mark.parametrize(
    "difference", [arrays.each_difference, arrays.largest_difference, arrays.rms_difference]
)
def test_nan_is_within_no_bound(difference):
    assert difference([3, 4.004], [3, 4]) == pytest.approx(1e-3, rel=0.25)
    for pair in (([1, math.nan], [1, 1]), ([1, 1], [1, math.nan]), ([1, 0], [0, 0])):
        assert not difference(*pair) <= 1e9


def test_the_profile_is_read_past_its_units():
    rows = [["Kernel Name", *nvidia.METRICS.values()], ["", "ns", "byte", "byte", "byte", "%"]]
    rows.append(["update(a, b)", "2,500", "1,000,000", "2", "3", "41.5"])
    text = "==PROF== a note\n" + "\n".join(",".join(f'"{cell}"' for cell in row) for row in rows)
    figures = {"time": 2500, "read": 1e6, "written": 2, "l2": 3, "issue": 41.5}
    assert nvidia.parse_kernels(text) == [("update(a, b)", figures)]


PEER = """
import time, common
args = common.arguments(["eager", "compile", "vmap", "scan"])
if (args.mode, args.models) == ("eager", 1): raise RuntimeError("a broken variant")
if args.mode == "vmap": time.sleep(50 * SLOW_TO_COMPILE)
common.report(args, "1.0", lambda: time.sleep(50 * (args.mode == "vmap")) or ERROR)
"""


def compare_peers(jax_error, *args):
    shutil.copytree(ROOT / "tools/peers", "peers")
    Path("peers/evsnet_torch.py").write_text(f"ERROR, SLOW_TO_COMPILE = 5, True{PEER}")
    Path("peers/evsnet_jax.py").write_text(f"ERROR, SLOW_TO_COMPILE = {jax_error}, False{PEER}")
    program(
        bench="""echo '{"timings": [{"epoch_seconds": 1}]}' >$out""",
        train=r"mkdir -p $out; printf 'reconstruction\n5\n' >$out/metrics.csv",
    )
    words = ["peers/compare.py", "--data", "images", "--program", "build/evs_cuda", *args]
    return subprocess.run([sys.executable, *words], capture_output=True, text=True, timeout=40)


def test_a_peers_trouble_loses_only_that_variant():
    args = ["--models", "1", "2", "--limit", "4", "--out", "peers.json"]
    done = compare_peers(5, *args)
    assert done.returncode == 0, done.stderr
    results = json.loads(Path("peers.json").read_text())["results"]
    assert {(r["name"], r["models"]): r["problem"] for r in results if r["problem"]} == {
        ("torch eager", 1): "did not run: RuntimeError: a broken variant",
        ("torch vmap", 2): "did not finish in time",
        ("jax vmap", 2): "did not finish in time",
    }
    assert done.stdout.count("The fastest peer is") == 2


def test_a_peer_that_learns_something_else_fails_and_is_not_the_fastest():
    done = compare_peers("float('nan')", "--models", "1", "--only", "jax scan")
    assert done.returncode == 1
    assert "DIFFERS" in done.stdout
    assert "The fastest peer" not in done.stdout
