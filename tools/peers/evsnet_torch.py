"""The default EVSNet in PyTorch. Its state_dict has the names of model.safetensors."""

import argparse
import copy
import functools
from collections.abc import Callable, Mapping

import common
import torch
import torch_common
from torch import Tensor, nn
from torch.func import functional_call, stack_module_state, vmap
from torch_common import Step


class Stage(nn.Module):
    def __init__(self, inputs: int, units: int, noise: float, activation: nn.Module) -> None:
        super().__init__()
        self.hidden = nn.Linear(inputs, units)
        self.residual = nn.Linear(units, units, bias=False)
        self.skip = nn.Linear(inputs, units, bias=False)
        self.norm = nn.BatchNorm1d(units)
        self.noise = noise
        self.activation = activation

    def forward(self, x: Tensor) -> Tensor:
        total = self.residual(self.hidden(x).relu()) + self.skip(x)
        drive = self.norm(total.float())  # under vmap, batch norm refuses autocast's 16 bits
        if self.training:
            drive = torch.add(drive, torch.randn_like(drive), alpha=self.noise)
        return self.activation(drive)


class EVSNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.retina = Stage(common.PIXELS, common.RETINA, common.RETINA_NOISE, nn.Sigmoid())
        self.v1 = Stage(common.RETINA, common.V1, common.V1_NOISE, nn.LeakyReLU(common.SLOPE))
        self.decoder = nn.Linear(common.V1, common.PIXELS)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The loss without its penalty, which Adam's weight decay supplies, and the error."""
        retina = self.retina(torch.add(x, torch.randn_like(x), alpha=common.INPUT_NOISE))
        v1 = self.v1(retina)
        error = nn.functional.mse_loss(self.decoder(v1), x) * common.PIXELS
        cost = retina.mean() + nn.functional.leaky_relu(v1, -common.BETA).mean()
        return error + common.METABOLIC_WEIGHT * cost, error.detach()


def make_step(forward: Callable, parameters: Mapping[str, Tensor], capturable: bool) -> Step:
    penalised = [n for n in parameters if n.endswith("weight") and "norm" not in n]
    groups: list[dict] = [
        {"params": [parameters[n] for n in penalised], "weight_decay": 2 * common.L2},
        {"params": [p for n, p in parameters.items() if n not in penalised]},
    ]
    adam = torch.optim.Adam(groups, common.LEARNING_RATE, fused=True, capturable=capturable)

    def step(x: Tensor) -> Tensor:
        adam.zero_grad()
        loss, error = forward(x)
        loss.sum().backward()
        adam.step()
        return error.mean()

    return step


def stacked(models: list[EVSNet]) -> tuple[Callable, dict[str, Tensor]]:
    parameters, buffers = stack_module_state(models)
    template = copy.deepcopy(models[0]).to("meta")
    each = vmap(lambda p, b, x: functional_call(template, (p, b), x), randomness="different")
    return functools.partial(each, parameters, buffers), parameters


def in_bf16(forward: Callable) -> Callable:
    """Unlike FP16 it needs no scaled loss, which would cost the peer more kernels."""

    def autocast(x: Tensor) -> tuple[Tensor, Tensor]:
        # A CUDA graph cannot capture autocast's cache of weights.
        with torch.autocast(x.device.type, torch.bfloat16, cache_enabled=False):
            return forward(x)

    return autocast


def make_steps(args: argparse.Namespace) -> list[Step]:
    models = [EVSNet().to(args.device) for _ in range(args.models)]
    together = "vmap" in args.mode
    learners = [stacked(models)] if together else [(m, dict(m.named_parameters())) for m in models]
    steps = []
    for forward, parameters in learners:
        forward = in_bf16(forward) if args.factors == "bf16" else forward
        steps.append(
            make_step(torch_common.compiled(args, forward), parameters, "graphs" in args.mode)
        )
    return steps


def main() -> None:
    args = torch_common.set_up()
    patches = torch.from_numpy(common.training_patches(args)).to(args.device)
    common.report(args, torch.__version__, torch_common.epoch_of(args, make_steps(args), patches))


if __name__ == "__main__":
    main()
