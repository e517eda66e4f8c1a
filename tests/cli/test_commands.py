import json
import re
from pathlib import Path

import pytest
from helpers import FEW_PATCHES, ROOT, evs, needs_emulator, sets


def test_every_command_has_an_example_and_is_in_the_manual():
    commands = re.findall(r"^  (\w+) ", evs("--help").stdout, re.MULTILINE)
    assert {"train", "sweep", "analyze", "bench"} <= set(commands)
    for command in commands:
        assert f"Example:\n  evs_cuda {command}" in evs(command, "--help").stdout
        assert f"evs_cuda {command}" in (ROOT / "docs/commands.md").read_text()


def test_the_listings_name_what_there_is():
    assert "thesis" in evs("presets").stdout
    assert evs("devices").stdout.startswith("cpu")
    assert "train.epochs = 1000" in evs("settings", "thesis").stdout
    assert re.search(r"CUDA \d+\.\d+: sm_|CPU only", evs("--version").stdout)


def test_the_selftest_passes():
    assert re.search(r"\d\d+ passed, 0 failed", evs("selftest").stdout)


def test_quiet_prints_nothing_and_a_log_has_plain_lines(tiny):
    done = evs("train", *tiny, "--quiet")
    assert done.stdout + done.stderr == ""
    log = evs("train", *tiny, "--device", "auto", "--out", "loud").stderr
    assert "because" in log
    assert "epoch 60/60" in log
    assert "\033" not in log


@pytest.mark.parametrize("device", ["cpu", pytest.param("emulated", marks=needs_emulator)])
def test_the_benchmark_counts_the_work_that_it_times(device):
    small = [*FEW_PATCHES, *sets("retina.units=4", "v1.units=8"), "--device", device]
    done = evs("bench", *small, "--models", "1,3", "--batch", 50, "--out", "bench.json")
    assert "stage_forward" in done.stdout
    one, three = json.loads(Path("bench.json").read_text())["timings"]
    first, rest = 2 * 4 * 36, 4 * 4 + 2 * 8 * 4 + 8 * 8 + 36 * 8  # the input needs no gradient
    assert one["step_flop"] == 2 * 50 * (2 * first + 3 * rest)
    assert three["step_flop"] == 3 * one["step_flop"]
    assert sum(one["shares"].values()) == pytest.approx(1)
    assert evs("bench", *small, "--batch", 50, "--steps", 2).stdout == ""
