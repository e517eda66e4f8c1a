#!/usr/bin/env python3
"""Times evs_cuda beside PyTorch and JAX, and checks that all reach the same error.

Run it with a Python that has numpy, torch and jax. A peer that cannot run is reported as such.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
PATCHES = 92_600  # of which nine tenths, the default 83,340, are trained on
SAME_ERROR = 0.05  # the peers draw other random numbers, so they agree only as two seeds do

Result = dict[str, float]


def run(*command: object, timeout: float | None = None) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, capture_output=True, text=True, timeout=timeout).stdout


def ours(args: argparse.Namespace, patches: Path, models: int) -> Result:
    shared = ["--device", args.device, "--threads", args.threads]
    shared += ["--set", f"train.precision={args.precision}"]
    shared += ["--set", f"train.batch_size={args.batch}"]
    timings, folder = patches.with_suffix(".json"), patches.with_name(f"run-{models}")
    run(args.program, "bench", *shared, "--models", models, "--batch", args.batch, "--out", timings)
    shared += ["--set", "train.schedule=constant", "--epochs", args.epochs]
    run(args.program, "train", *shared, "--data", patches, "--out", folder)
    with (folder / "metrics.csv").open() as metrics:
        error = float(list(csv.DictReader(metrics))[-1]["reconstruction"])
    seconds = json.loads(timings.read_text())["timings"][0]["epoch_seconds"]
    return {"epoch_seconds": seconds, "reconstruction": error}


def peer(args: argparse.Namespace, patches: Path, models: int, name: str) -> Result:
    library, mode = name.split()
    # On a GPU, models that train one after another are timed on one, to save the minutes.
    timed = 1 if args.device == "cuda" and "vmap" not in mode else models
    options = [
        f"--{k}={vars(args)[k]}" for k in ("batch", "epochs", "threads", "device", "precision")
    ]
    script = HERE / f"evsnet_{library}.py"
    output = run(
        sys.executable, script, mode, patches, f"--models={timed}", *options, timeout=args.limit
    )
    result = json.loads(output.splitlines()[-1])
    result["epoch_seconds"] *= models / timed
    return result


def peers_for(device: str, models: int) -> list[str]:
    names = ["torch eager", "jax scan"]
    if device == "cuda":
        names.insert(0, "torch vmap-graphs" if models > 1 else "torch graphs")
    if models > 1:
        names += ["torch vmap", "jax vmap"]
    return [*names, "torch compile"]


def compare(args: argparse.Namespace, patches: Path, models: int) -> bool:
    """Prints a table. False if a peer reached another error."""
    own = ours(args, patches, models)
    print(
        f"\n{models} x batch {args.batch}, {args.precision}, {args.device}, {args.threads} threads"
    )
    print(f"{'':18} {'s/epoch':>9} {'x ours':>8} {'error':>8}")
    agree = True
    for name in ["evs_cuda", *peers_for(args.device, models)]:
        if name != "evs_cuda" and args.only and name not in args.only:
            continue
        try:
            result = own if name == "evs_cuda" else peer(args, patches, models, name)
        except subprocess.CalledProcessError as failure:
            print(f"{name:18} did not run: {(failure.stderr.splitlines() or ['killed'])[-1]}")
            continue
        except subprocess.TimeoutExpired:
            print(f"{name:18} did not finish in {args.limit} s")
            continue
        seconds, error = result["epoch_seconds"], result["reconstruction"]
        same = abs(error / own["reconstruction"] - 1) <= SAME_ERROR
        agree &= same
        ratio = seconds / own["epoch_seconds"]
        print(
            f"{name:18} {seconds:9.4f} {ratio:8.2f} {error:8.3f}{'' if same else '  DIFFERS'}",
            flush=True,
        )
    return agree


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="a folder of images")
    parser.add_argument("--program", default=HERE.parents[1] / "build" / "evs_cuda")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--precision", choices=["fp32", "tf32"], default="fp32")
    parser.add_argument("--models", type=int, nargs="+", default=[1, 4])
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--epochs", type=int, default=4, choices=range(2, 1001), metavar="N")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--only", nargs="+", metavar="PEER", help='such as "torch eager"')
    parser.add_argument("--limit", type=float, default=900, help="seconds that a peer may take")
    args = parser.parse_args()
    # JAX has no setting for its threads, but it keeps to the cores that it is given.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.threads])
    with tempfile.TemporaryDirectory() as folder:
        patches = Path(folder) / "patches.npy"
        try:
            count = f"data.patches={PATCHES}"
            run(args.program, "patches", "--data", args.data, "--set", count, "--out", patches)
            agreements = [compare(args, patches, models) for models in args.models]
        except subprocess.CalledProcessError as failure:
            sys.exit(failure.stderr.strip())
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
