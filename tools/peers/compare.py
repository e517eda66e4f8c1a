#!/usr/bin/env python3
"""Times evs_cuda beside PyTorch and JAX, and checks that all reach the same error.

Run it with a Python that has numpy, torch and jax. A peer that cannot run is reported as such.
"""

import argparse
import csv
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from peer_process import PeerProcess

HERE = Path(__file__).resolve().parent
OURS = "evs_cuda"
PATCHES = 92_600  # of which nine tenths, the default 83,340, are trained on
SAME_ERROR = 0.05  # the peers draw other random numbers, so they agree only as two seeds do
PEERS_PRECISION = {"fp32": "fp32", "tf32": "tf32", "fp16": "bf16"}
PLAIN = ["train.split_units=false", "train.encoder_rate=1", "train.decoder_rate=1"]
PLAIN += ["train.reference_contrast=0", "train.passes=1"]
BATCHES = {"evsnet": 256, "lca": 100, "ica": 256}


@dataclass
class Result:
    name: str
    models: int
    precision: str  # evs_cuda's, in the same comparison
    epoch_seconds: float | None = None
    error: float | None = None
    version: str = ""  # of a peer's library
    problem: str = "the time did not reach it"

    def finish(self, problem: str = "", **figures: float) -> None:
        self.problem = problem
        vars(self).update(figures)
        said = problem or f"{self.epoch_seconds:.4f} s an epoch, error {self.error:.3f}"
        print(f"{self.name}, {self.models} in {self.factors()}: {said}", flush=True)

    def factors(self) -> str:
        return self.precision if self.name == OURS else PEERS_PRECISION[self.precision]


def run(args: argparse.Namespace, *command: object) -> None:
    words = [str(word) for word in (args.program, *command)]
    subprocess.run(words, check=True, capture_output=True, text=True, timeout=args.limit)


def explain(failure: subprocess.SubprocessError) -> str:
    if isinstance(failure, subprocess.CalledProcessError):
        return f"failed with status {failure.returncode}: {failure.stderr.strip()}"
    return "hung"


def time_ours(args: argparse.Namespace, patches: Path, result: Result) -> None:
    shared = ["--device", args.device, "--threads", args.threads, "--data", patches]
    shared += ["--set", f"model={args.model}"]
    if args.model != "ica":  # which is always in FP32
        shared += ["--set", f"train.precision={result.precision}"]
    shared += ["--set", f"train.batch_size={args.batch}"]
    timings, folder = patches.with_suffix(".json"), patches.with_name(result.precision)
    size = ["--models", result.models, "--batch", args.batch]
    training = ["--set", "train.schedule=constant", "--epochs", args.epochs]
    if args.model == "evsnet":  # the peers have the plain schedule
        training += [word for setting in PLAIN for word in ("--set", setting)]
    try:
        run(args, "bench", *shared, *size, "--out", timings, "--force")
        if not (folder / "report.html").exists():
            run(args, "train", *shared, *training, "--out", folder)
    except subprocess.SubprocessError as failure:
        return result.finish(explain(failure))
    metric = "loss" if args.model == "ica" else "reconstruction"
    with (folder / "metrics.csv").open() as metrics:
        error = float(list(csv.DictReader(metrics))[-1][metric])
    seconds = json.loads(timings.read_text())["timings"][0]["epoch_seconds"]
    result.finish(epoch_seconds=seconds, error=error)


def start_peer(args: argparse.Namespace, patches: Path, result: Result) -> PeerProcess:
    library, mode = result.name.split()
    script = HERE / f"{'evsnet' if args.model == 'evsnet' else 'classic'}_{library}.py"
    options = {k: vars(args)[k] for k in ("model", "batch", "epochs", "threads", "device")}
    options |= {"mode": mode, "models": result.models, "factors": result.factors()}
    words = [f"--{key}={value}" for key, value in options.items()]
    return PeerProcess([sys.executable, str(script), *words, str(patches)])


def time_peers(
    args: argparse.Namespace, patches: Path, wave: list[Result], deadline: float
) -> None:
    """They compile side by side. None is timed until all are ready or have been stopped."""
    ready_by, ready = min(deadline, time.monotonic() + args.limit), []
    for result, peer in [(r, start_peer(args, patches, r)) for r in wave]:
        try:
            result.version = peer.answer(ready_by - time.monotonic())["version"]
            ready.append((result, peer))
        except ChildProcessError as problem:
            result.finish(str(problem))
            peer.stop()
    for result, peer in ready:
        try:
            result.finish(**peer.measure(min(args.limit, deadline - time.monotonic())))
        except ChildProcessError as problem:
            result.finish(str(problem))
        peer.stop()


def peers_for(device: str, models: int) -> list[str]:
    """On a GPU, those likely to be fastest come first, in case the time runs out."""
    if device == "cpu":
        together = ["torch vmap", "jax vmap"] if models > 1 else []
        return ["torch eager", "jax scan", *together, "torch compile"]
    if models > 1:
        return ["jax vmap", "torch vmap-compile-graphs", "torch vmap-graphs"]
    return ["jax scan", "torch compile-graphs", "torch graphs"]


def plan(args: argparse.Namespace) -> list[Result]:
    ranked = [
        (rank, Result(name, models, precision))
        for models in args.models
        for precision in args.precision
        for rank, name in enumerate([OURS, *peers_for(args.device, models)])
        if name == OURS or not args.only or name in args.only
    ]
    return [result for _, result in sorted(ranked, key=lambda pair: pair[0])]


def measure(args: argparse.Namespace, patches: Path) -> list[Result]:
    deadline, results = time.monotonic() + args.seconds, plan(args)
    for result in results:
        if result.name == OURS:
            time_ours(args, patches, result)
    peers, at_once = [r for r in results if r.name != OURS], 2 * args.threads
    for first in range(0, len(peers), at_once):
        if time.monotonic() < deadline:
            time_peers(args, patches, peers[first : first + at_once], deadline)
    return results


def ours_beside(result: Result, results: list[Result]) -> Result:
    key = OURS, result.models, result.precision
    return next(r for r in results if (r.name, r.models, r.precision) == key)


def ratio(value: float | None, ours: float | None) -> float:
    return math.nan if value is None or not ours else value / ours


def agrees(result: Result, results: list[Result]) -> bool:
    own = ours_beside(result, results)
    return abs(ratio(result.error, own.error) - 1) <= SAME_ERROR


def row(result: Result, results: list[Result]) -> str:
    start = f"{result.name:26} {result.factors():7}"
    if result.problem:
        return f"{start} {result.problem}"
    own = ours_beside(result, results)
    times = f"{result.epoch_seconds:9.4f} {ratio(result.epoch_seconds, own.epoch_seconds):8.2f}"
    mark = "" if own.problem or agrees(result, results) else "  DIFFERS"
    return f"{start} {times} {result.error:8.3f}{mark}"


def headline(results: list[Result]) -> str:
    sound = sorted((r for r in results if agrees(r, results)), key=lambda r: r.epoch_seconds or 0)
    peer = next((r for r in sound if r.name != OURS), None)
    if not peer:
        return "No peer can be compared."
    own = next(r for r in sound if r.name == OURS)
    missing = sum(bool(r.problem) for r in results)
    return (
        f"The fastest peer is {peer.name} in {peer.factors()}. It takes "
        f"{ratio(peer.epoch_seconds, own.epoch_seconds):.2f} times as long as {OURS} in "
        f"{own.factors()}." + (f" Variants with no result: {missing}." if missing else "")
    )


def table(args: argparse.Namespace, models: int, results: list[Result]) -> str:
    chosen = [r for p in args.precision for r in results if (r.models, r.precision) == (models, p)]
    lines = [f"{models} x {args.model}, batch {args.batch}, {args.device}, {args.threads} threads"]
    lines.append(f"{'':26} {'factors':7} {'s/epoch':>9} {'x ours':>8} {'error':>8}")
    return "\n".join([*lines, *(row(r, chosen) for r in chosen), headline(chosen)])


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", required=True, help="a folder of images")
    add("--program", default=HERE.parents[1] / "build" / OURS)
    add("--device", default="cpu", help="cpu or cuda[:N]")
    add("--model", choices=list(BATCHES), default="evsnet")
    add("--precision", nargs="+", choices=list(PEERS_PRECISION), default=["fp32"])
    add("--models", type=int, nargs="+", default=[1, 4])
    add("--patches", type=int, default=PATCHES)
    add("--batch", type=int, help="default: the model's own")
    add("--epochs", type=int, default=4, choices=range(2, 1001), metavar="N")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--only", nargs="+", metavar="PEER", help='such as "torch eager"')
    add("--limit", type=float, default=900, help="seconds that compiling or timing may take")
    add("--seconds", type=float, default=math.inf, help="after which no peer runs on")
    add("--out", type=Path, help="a JSON file for the results")
    args = parser.parse_args()
    args.batch = args.batch or BATCHES[args.model]
    return args


def main() -> int:
    args = arguments()
    # JAX has no setting for its threads, but it keeps to the cores that it is given.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.threads])
    with tempfile.TemporaryDirectory() as folder:
        patches, count = Path(folder) / "patches.npy", f"data.patches={args.patches}"
        try:
            settings = ["--set", f"model={args.model}", "--set", count]
            run(args, "patches", "--data", args.data, *settings, "--out", patches)
        except subprocess.SubprocessError as failure:
            sys.exit(f"{OURS} {explain(failure)}")
        results = measure(args, patches)
    tables = "\n\n".join(table(args, models, results) for models in args.models)
    print(f"\n{tables}")
    if args.out:
        args.out.write_text(json.dumps({"tables": tables, "results": [*map(asdict, results)]}))
    judged = [r for r in results if r.name == OURS or not r.problem]
    return 0 if all(agrees(r, results) for r in judged) else 1


if __name__ == "__main__":
    sys.exit(main())
