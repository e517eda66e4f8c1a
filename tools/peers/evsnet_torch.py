"""The default EVSNet in PyTorch. Its state_dict has the names of model.safetensors."""

import argparse
import copy
import functools
from collections.abc import Callable, Mapping

import common
import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call, stack_module_state, vmap

Step = Callable[[Tensor], Tensor]
# A mode names what it uses: all models in one vmap, torch.compile, a CUDA graph of the step.
MODES = ["eager", "compile", "graphs", "compile-graphs"]
MODES += ["vmap", "vmap-compile", "vmap-graphs", "vmap-compile-graphs"]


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


def graphed(step: Step, example: Tensor) -> Step:
    batch = example.clone()
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):  # capture needs a few steps on another stream first
        for _ in range(3):
            step(batch)
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        error = step(batch)

    # The graph holds only the addresses of Adam's state, which `step` owns.
    def replay(x: Tensor, _keep: Step = step) -> Tensor:
        batch.copy_(x)
        graph.replay()
        return error

    return replay


def make_steps(variant: common.Variant, example: Tensor) -> list[Step]:
    """One step for all models under vmap, and otherwise one for each."""
    models = [EVSNet().to(example.device) for _ in range(variant.models)]
    together, graphs = "vmap" in variant.mode, "graphs" in variant.mode
    learners = [stacked(models)] if together else [(m, dict(m.named_parameters())) for m in models]
    steps = []
    for forward, parameters in learners:
        if variant.precision == "bf16":
            forward = in_bf16(forward)
        if "compile" in variant.mode:
            # Without fullgraph, what does not compile would silently be timed in eager mode.
            forward = torch.compile(forward, fullgraph=True, dynamic=False)
        step = make_step(forward, parameters, graphs)
        steps.append(graphed(step, example) if graphs else step)
    return steps


def prepare(args: argparse.Namespace, patches: Tensor, variant: common.Variant) -> common.Epoch:
    torch.compiler.reset()
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("highest" if variant.precision == "fp32" else "high")
    lead = [variant.models] if "vmap" in variant.mode else []
    steps = make_steps(variant, patches[: args.batch].expand(*lead, -1, -1))

    def epoch() -> float:
        batches = len(patches) // args.batch
        total = torch.zeros((), device=args.device)
        for step in steps:
            order = torch.rand(*lead, len(patches), device=args.device).argsort()
            for rows in order.split(args.batch, -1)[:batches]:
                total += step(patches.index_select(0, rows.flatten()).view(*rows.shape, -1))
        return total.item() / batches / len(steps)

    return epoch


def main() -> None:
    args = common.arguments(MODES)
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    if args.device.startswith("cuda:"):
        torch.cuda.set_device(args.device)
    patches = torch.from_numpy(np.load(args.patches)).flatten(1)
    patches = patches[: len(patches) - len(patches) // 10].to(args.device)
    common.report(args, torch.__version__, functools.partial(prepare, args, patches))


if __name__ == "__main__":
    main()
