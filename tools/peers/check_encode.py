#!/usr/bin/env python3
"""Loads a default-shaped run into PyTorch, and compares its responses with `evs_cuda encode`'s."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from evsnet_torch import EVSNet
from safetensors.torch import load_file

TOLERANCE = 1e-4


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--program", default=Path(__file__).resolve().parents[2] / "build/evs_cuda")
    args = parser.parse_args()
    model = EVSNet().eval().requires_grad_(False)
    model.load_state_dict(load_file(args.run / "model.safetensors"))
    patches = args.run / "sample_patches.npy"
    values = torch.from_numpy(np.load(patches)).flatten(1)
    layers = {"retina": model.retina, "v1": model.v1, "reconstruction": model.decoder}
    errors = []
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "responses.npy"
        for name, layer in layers.items():
            values = layer(values)
            command = ["encode", args.run, "--input", patches, "--layer", name, "--out", out]
            subprocess.run([args.program, *command, "--force", "--quiet"], check=True)
            errors.append(np.abs(np.load(out) - values.numpy()).max())
            print(f"{name}: the largest difference is {errors[-1]:.2g}")
    return 0 if all(error <= TOLERANCE for error in errors) else 1


if __name__ == "__main__":
    sys.exit(main())
