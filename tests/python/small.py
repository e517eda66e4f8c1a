"""Runs of every model that take a fraction of a second."""

import functools

import numpy as np

import evs_cuda as evs

BRIEF = {"analysis.curvature_units": 1, "analysis.noise_stimuli": 1024}
BRIEF |= {"analysis.noise_draws": 2, "analysis.size_units": 2}
FEW = {"data.patch_size": 6, "data.patches": 200, "data.validation_patches": 64}
OWN = {
    "quick": {"retina.units": 7, "v1.units": 10},
    "lca": {"units": 9},
    "sparse-coding": {"units": 9},
    "ica": {},
    "pca": {"units": 9},
    "autoencoder": {"units": 9},
    "winner-take-all": {"units": 9},
    "foldiak": {"units": 9, "data.normalization": "none"},
    "karklin-simoncelli": {"units": 9},
    "lgn-v1": {"units": 9, "threshold": 0.1},
    "subspace-ica": {"components": 12},
    "topographic-ica": {"components": 16},
    "energy-model": {"units": 3},
    "temporal-prediction": {"units": 9, "data.frames": 2},
    "complex-cells": {"units": 4, "source_epochs": 1, "data.frames": 3},
}

train = functools.partial(evs.train, device="cpu", quiet=True)
probe = functools.partial(evs.probe, quiet=True)


def settings_for(preset, **changes):
    changes = {key.replace("__", "."): value for key, value in changes.items()}
    return FEW | BRIEF | {"train.epochs": 2, "train.batch_size": 20} | OWN[preset] | changes


def as_arguments(settings):
    text = {k: str(v).lower() if isinstance(v, bool) else v for k, v in settings.items()}
    return [word for key, value in text.items() for word in ("--set", f"{key}={value}")]


def gabor(phase, angle=0.5, size=16):
    y, x = np.mgrid[:size, :size] - (size - 1) / 2
    across = x * np.cos(angle) + y * np.sin(angle)
    field = np.exp(-(x**2 + y**2) / 12) * np.cos(2 * np.pi * 0.2 * across + phase)
    return (field - field.mean()).astype(np.float32)


def drive(stimuli, field):
    return stimuli.reshape(len(stimuli), -1) @ field.ravel()
