"""Times PyTorch and JAX beside the program, with tools/peers/compare.py."""

import importlib.util
import json
import math
import re
import sys

from .bundle import TOOLS
from .context import Context, Failed, NotRun, OutOfTime, ending_of

VARIANT_SECONDS = 100  # with its compiling
MARGIN_SECONDS = 10  # so that compare.py ends by itself, with its tables


def settings(c: Context) -> list[object]:
    if not c.on_gpu:
        return ["--models", 2, 1, "--patches", 5000]  # only the commands are being tried
    return ["--models", 36, 1, "--precision", *reversed(c.precisions[1:] or c.precisions)]


def compare(c: Context) -> None:
    if c.emulated:
        raise NotRun("the peers have no emulator")
    if not any(map(importlib.util.find_spec, ("torch", "jax"))):
        raise NotRun("this Python has neither PyTorch nor JAX")
    out = c.work / "peers.json"
    command = [sys.executable, TOOLS / "peers" / "compare.py", "--program", c.program, *settings(c)]
    command += ["--data", c.images, "--device", c.device, "--epochs", 3, "--out", out]
    command += ["--limit", VARIANT_SECONDS, "--seconds", round(c.time_left() - MARGIN_SECONDS)]
    outcome = c.attempt(*command, patience=math.inf)  # it watches for hangs itself
    if ours := re.search(r"^evs_cuda, .*: (hung|failed).*", outcome.output, re.MULTILINE):
        raise Failed(ours[0])
    if outcome.stop:
        raise OutOfTime("the log has the variants that ended")
    if not out.exists():
        raise Failed(f"compare.py gave no results: {ending_of(outcome)}")
    found = json.loads(out.read_text())
    c.record(found["results"])
    c.finding(found["tables"])
    c.require(outcome.status == 0, "the peers reached our error")
    if not any(r["name"] != "evs_cuda" and not r["problem"] for r in found["results"]):
        raise NotRun("no peer finished")
