"""LCA and ICA in PyTorch. A cohort's tensors have one more dimension, in front."""

import argparse
from collections.abc import Callable

import common
import torch
import torch_common
from common import LAMBDA, TIME_STEP
from torch import Tensor
from torch.nn.functional import normalize, softplus, softshrink


def add_product(c: Tensor, a: Tensor, b: Tensor, keep: float, scale: float) -> Tensor:
    """In place, with `a` rounded as `b` is."""
    if b.dtype != c.dtype:
        return c.mul_(keep).add_(a.to(b.dtype) @ b, alpha=scale)
    return (c.baddbmm_ if c.ndim == 3 else c.addmm_)(a, b, beta=keep, alpha=scale)


def lca_code(x: Tensor, atoms: Tensor, steps: int, factors: torch.dtype = torch.float32) -> Tensor:
    drive = x @ atoms.mT
    inhibition = (torch.eye(atoms.shape[-2], device=x.device) - atoms @ atoms.mT).to(factors)
    rest = (TIME_STEP - 1) * drive
    for _ in range(steps - 1):
        code = softshrink(rest + drive, LAMBDA)
        rest = add_product(rest, code, inhibition, 1 - TIME_STEP, TIME_STEP)
    return softshrink(rest + drive, LAMBDA)


def lca_step(state: list[Tensor], x: Tensor, rate: float, factors: torch.dtype) -> Tensor:
    (atoms,) = state
    code = lca_code(x, atoms, common.STEPS, factors)
    residual = x - code @ atoms
    atoms.copy_(normalize(atoms + rate / x.shape[-2] * (code.mT @ residual), dim=-1))
    return residual.square().sum(-1).mean()


def ica_step(state: list[Tensor], white: Tensor, rate: float, _factors: torch.dtype) -> Tensor:
    """Returns the loss without its determinant."""
    weight, bias = state
    drive = white @ weight.mT
    code = drive + bias
    score = torch.tanh(-0.5 * code)
    bias += rate * score.mean(-2, keepdim=True)
    add_product(weight, score.mT @ drive, weight.clone(), 1 + rate, rate / white.shape[-2])
    return (2 * softplus(code) - code).sum(-1).mean()


STEP_OF: dict[str, Callable] = {"lca": lca_step, "ica": ica_step}


def prepare(args: argparse.Namespace) -> common.Epoch:
    lead = torch_common.lead(args)
    samples, first = common.classic_start(args.model, common.training_patches(args), lead)
    learners = 1 if lead else args.models
    states = [[torch.tensor(part, device=args.device) for part in first] for _ in range(learners)]
    learn = torch_common.compiled(args, STEP_OF[args.model])
    factors = torch.bfloat16 if args.factors == "bf16" else torch.float32

    def step_of(state: list[Tensor]) -> torch_common.Step:
        return lambda x: learn(state, x, common.CLASSIC_RATES[args.model], factors)

    steps = [step_of(state) for state in states]
    epoch = torch_common.epoch_of(args, steps, torch.from_numpy(samples).to(args.device))
    if args.model == "lca":
        return epoch
    return lambda: epoch() - torch.stack([s[0] for s in states]).slogdet()[1].mean().item()


if __name__ == "__main__":
    given = torch_common.set_up()
    common.report(given, torch.__version__, prepare(given))
