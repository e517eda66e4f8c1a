"""From a run to PyTorch, and from PyTorch to `probe`. Only this module imports PyTorch."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ._arguments import Floats
from ._errors import InputError

__all__ = ["Network", "layer"]


def _passing_gradient(step: Tensor, drive: Tensor) -> Tensor:
    """A step's own gradient is zero, which would stall any search. Its drive's stands in."""
    return step.to(drive.dtype) + (drive - drive.detach())


def _pick_winners(a: Tensor) -> Tensor:
    return _passing_gradient(torch.zeros_like(a).scatter_(1, a.argmax(1, keepdim=True), 1), a)


# What each kind of node computes from its inputs and numbers. host/engine/circuit.h defines them.
_STEPS: dict[str, Callable[..., Tensor]] = {
    "matmul": lambda a, b, c=0, *, p, q, r: p * (a @ b) + q * c,
    "columns": lambda a, *, p, q, r: a[:, int(p) : int(p + q)],
    "noise": lambda a, *, p, q, r: a + p * torch.randn_like(a),
    "leaky_relu": lambda a, *, p, q, r: nn.functional.leaky_relu(a, p),
    "normalize_rows": lambda a, *, p, q, r: p * a / (q + a.norm(dim=1, keepdim=True)).clamp(1e-30),
    "pick_winners": lambda a, *, p, q, r: _pick_winners(a),
    "linear": lambda a, b, c, *, p, q, r: p * a + q * b + r,
    "product": lambda a, b, c, *, p, q, r: p * a * b + q * c,
    "quotient": lambda a, b, c, *, p, q, r: a / (b + p),
    "clamp": lambda a, b, c, *, p, q, r: (a + r * b).clamp(p, q),
    "sigmoid": lambda a, b, c, *, p, q, r: q * torch.sigmoid(p * (a + b)) + r,
    "softplus": lambda a, b, c, *, p, q, r: nn.functional.softplus(a + b, p),
    "above": lambda a, b, c, *, p, q, r: _passing_gradient(a > p, a),
    "soft_threshold": lambda a, b, c, *, p, q, r: nn.functional.softshrink(a + b, p),
    "hard_threshold": lambda a, b, c, *, p, q, r: nn.functional.hardshrink(a + b, p),
    "rectify": lambda a, b, c, *, p, q, r: (a + b - p).clamp(0, q),
    "over_root": lambda a, b, c, *, p, q, r: a * torch.where(c > 0, b + p, 1).rsqrt(),
    "cauchy_shrink": lambda a, b, c, *, p, q, r: a * (q * c + b * b) / (q * c + b * b + p),
}


class Network(nn.Module):
    """One layer of a trained run, frozen and in eval mode. `Run.to_torch` makes it.

    It maps [batch, 1, n, n], [batch, n, n] or [batch, n*n] to [batch, units], in the input's own
    precision. Gradients reach the input. Where a response is all or nothing, as in `foldiak` and
    `winner-take-all`, they are those of the drive before that step.
    """

    noise: bool
    """Whether it adds the noise that the model learned with, from PyTorch's own generator."""

    def __init__(
        self,
        circuit: Sequence[tuple[str, list[int], tuple[float, float, float], Floats | None]],
        shape: tuple[int, ...],
        noise: bool = False,
    ) -> None:
        super().__init__()
        self.noise = noise
        self.shape = shape
        self.nodes = [node[:3] for node in circuit]
        self.constants = nn.ParameterDict(
            {str(i): torch.tensor(node[3]) for i, node in enumerate(circuit) if node[3] is not None}
        )
        self.last_use = {used: i for i, node in enumerate(circuit) for used in node[1]}
        self.requires_grad_(False).eval()

    def extra_repr(self) -> str:
        return f"shape={self.shape}, steps={len(self.nodes)}, noise={self.noise}"

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.shape[1:] not in (self.shape, (1, *self.shape), (math.prod(self.shape),)):
            wanted = ", ".join(map(str, (1, *self.shape) if len(self.shape) == 2 else self.shape))
            raise InputError(f"the inputs must be [batch, {wanted}], not {list(inputs.shape)}")
        if not inputs.is_floating_point():
            raise InputError(f"the inputs must be floating point, not {inputs.dtype}")
        values = {0: inputs.flatten(1)}
        for i, (kind, used, (p, q, r)) in enumerate(self.nodes[1:], 1):
            if kind == "constant":
                values[i] = self.constants[str(i)].to(inputs.dtype)
            elif kind == "noise" and not self.noise:
                values[i] = values[used[0]]
            else:
                values[i] = _STEPS[kind](*(values[j] for j in used), p=p, q=q, r=r)
            values = {j: v for j, v in values.items() if j == i or self.last_use[j] > i}
        return values[len(self.nodes) - 1]


class _Reached(Exception):
    """Ends a forward pass at the layer. The rest may well need a larger picture."""


def layer(
    network: nn.Module,
    name: str = "",
    *,
    channels: int | None = None,
    prepare: Callable[[Tensor], Tensor] | None = None,
) -> Callable[[Floats], Tensor]:
    """One layer of a PyTorch network, as a function for `probe`.

    Of a convolutional layer it takes the central column, so each channel is one unit. The network
    runs in eval mode and without gradients, on its own device, and is left as it was.

    Args:
        network: It is given [batch, channels, size, size], or the clips that `probe` makes.
        name: The layer, as `network.named_modules()` has it. By default it is the output.
        channels: How many copies of the grey stimulus it takes. By default its first convolution
            says.
        prepare: Applied to that batch first, for example to normalise it as in training.
    """
    modules = dict(network.named_modules())
    if name not in modules:
        raise InputError(
            f'the network has no layer "{name}"; it has {", ".join(list(modules)[1:])}'
        )
    copies = channels or next(
        (m.in_channels for m in modules.values() if isinstance(m, nn.Conv2d)), 1
    )

    def leave(_module: nn.Module, _inputs: Any, output: Any) -> None:
        raise _Reached(output)

    def respond(stimuli: Floats) -> Tensor:
        batch = torch.as_tensor(stimuli)
        if batch.ndim == 3:
            batch = batch[:, None].repeat(1, copies, 1, 1)
        batch = batch.to(next((p for p in network.parameters() if p.is_floating_point()), batch))
        modes = {module: module.training for module in modules.values()}
        try:
            with torch.no_grad(), modules[name].register_forward_hook(leave):
                network.eval()(prepare(batch) if prepare else batch)
        except _Reached as reached:
            return _central_column(reached.args[0], name)
        finally:
            for module, training in modes.items():
                module.training = training
        raise InputError(f'the network does not use its layer "{name}"')

    return respond


def _central_column(output: Any, name: str) -> Tensor:
    if not isinstance(output, Tensor):
        raise InputError(f'the layer "{name}" gives a {type(output).__name__}, and not a tensor')
    if output.ndim != 4:
        return output
    return output[:, :, output.shape[2] // 2, output.shape[3] // 2]
