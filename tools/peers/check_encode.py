#!/usr/bin/env python3
"""Shows that the PyTorch peer is our network: with a default run's weights, it responds alike."""

import argparse
import sys

import torch
from evsnet_torch import EVSNet

import evs_cuda as evs

TOLERANCE = 1e-4


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    run = evs.load(parser.parse_args().run)
    model = EVSNet().eval().requires_grad_(False)
    model.load_state_dict({name: torch.from_numpy(tensor) for name, tensor in run.weights.items()})
    values = torch.from_numpy(run.sample).flatten(1)
    errors = []
    for name, layer in zip(run.layers, (model.retina, model.v1, model.decoder), strict=True):
        values = layer(values)
        errors.append(abs(run.encode(run.sample, name) - values.numpy()).max())
        print(f"{name}: the largest difference is {errors[-1]:.2g}")
    return 0 if all(error <= TOLERANCE for error in errors) else 1


if __name__ == "__main__":
    sys.exit(main())
