"""How the PyTorch peers take their steps."""

import argparse
from collections.abc import Callable

import common
import torch
from torch import Tensor

Step = Callable[[Tensor], Tensor]  # learns from a batch, and returns its error
# A mode names what it uses: all models in one call, torch.compile, a CUDA graph of the step.
MODES = ["eager", "compile", "graphs", "compile-graphs"]
MODES += ["vmap", "vmap-compile", "vmap-graphs", "vmap-compile-graphs"]


def set_up() -> argparse.Namespace:
    args = common.arguments(MODES)
    torch.manual_seed(0)
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    torch.set_float32_matmul_precision("highest" if args.factors == "fp32" else "high")
    if args.device.startswith("cuda:"):
        torch.cuda.set_device(args.device)
    return args


def lead(args: argparse.Namespace) -> list[int]:
    """The dimensions that a batch has before its rows."""
    return [args.models] if "vmap" in args.mode else []


def compiled(args: argparse.Namespace, function: Callable) -> Callable:
    if "compile" not in args.mode:
        return function
    # Without fullgraph, what does not compile would silently be timed in eager mode.
    return torch.compile(function, fullgraph=True, dynamic=False)


def graphed(step: Step, patches: Tensor, rows: Tensor) -> Step:
    """The graph gathers its own batch, so a step is one small copy and one replay."""
    chosen = rows.clone()
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):  # capture needs a few steps on another stream first
        for _ in range(3):
            step(gather(patches, chosen))
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        error = step(gather(patches, chosen))

    # The graph holds only the addresses of the state, which `step` owns.
    def replay(rows: Tensor, _keep: Step = step) -> Tensor:
        chosen.copy_(rows)
        graph.replay()
        return error

    return replay


def gather(patches: Tensor, rows: Tensor) -> Tensor:
    return patches.index_select(0, rows.flatten()).view(*rows.shape, -1)


def epoch_of(args: argparse.Namespace, steps: list[Step], patches: Tensor) -> common.Epoch:
    """There is one step for all models under vmap, and otherwise one for each."""

    def batches() -> tuple[Tensor, ...]:
        order = torch.rand(*lead(args), len(patches), device=args.device).argsort()
        return order.split(args.batch, -1)[: len(patches) // args.batch]

    def from_rows(step: Step) -> Step:
        if "graphs" in args.mode:
            return graphed(step, patches, batches()[0].contiguous())
        return lambda rows: step(gather(patches, rows))

    learners = [from_rows(step) for step in steps]

    def epoch() -> float:
        total = torch.zeros((), device=args.device)
        for learn in learners:
            for rows in batches():
                total += learn(rows)
        return total.item() / (len(patches) // args.batch) / len(steps)

    return epoch
