"""Times PyTorch and JAX beside the program, with tools/peers/compare.py."""

import importlib.util
import json
import math
import re
import sys

from .bundle import TOOLS
from .context import Context, Failed, NotRun, OutOfTime, ending_of

GRIDS = {"evsnet": (1, 36, 171), "lca": (1, 32), "ica": (1, 32)}
COMPILING_SECONDS = 130
MARGIN_SECONDS = 10  # so that compare.py ends by itself, with its tables


def settings(model: str, c: Context) -> list[object]:
    if not c.on_gpu:
        return ["--models", 2, 1, "--patches", 5000]  # only the commands are being tried
    fastest_first = c.precisions[::-1]
    precisions = {"evsnet": fastest_first, "lca": fastest_first[:2], "ica": ("fp32",)}[model]
    return ["--models", *GRIDS[model], "--precision", *precisions]


def compare(model: str, c: Context) -> None:
    if c.emulated:
        raise NotRun("the peers have no emulator")
    if not any(map(importlib.util.find_spec, ("torch", "jax"))):
        raise NotRun("this Python has neither PyTorch nor JAX")
    out = c.work / f"peers-{model}.json"
    command = [sys.executable, TOOLS / "peers" / "compare.py", "--program", c.program]
    command += ["--model", model, *settings(model, c)]
    command += ["--data", c.images, "--device", c.device, "--epochs", 3, "--out", out]
    command += ["--limit", COMPILING_SECONDS, "--seconds", round(c.time_left() - MARGIN_SECONDS)]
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
