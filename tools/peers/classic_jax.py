"""LCA and ICA in JAX."""

import argparse
import functools
from typing import Any

import common
import jax
import jax.numpy as jnp
import jax_common
import numpy as np
from common import LAMBDA, TIME_STEP
from jax import Array

State = list[Array]


def shrink(potential: Array) -> Array:
    return potential - jnp.clip(potential, -LAMBDA, LAMBDA)


def lca_step(factors: Any, state: State, x: Array, _key: Array) -> tuple[State, Array]:
    (atoms,) = state
    drive = x @ atoms.T
    inhibition = (jnp.eye(len(atoms)) - atoms @ atoms.T).astype(factors)
    potential = TIME_STEP * drive
    for _ in range(common.STEPS - 1):  # unrolled, so that a GPU replays a batch as one graph
        lateral = jax_common.product(factors, shrink(potential), inhibition)
        potential += TIME_STEP * (drive + lateral - potential)
    code = shrink(potential)
    residual = x - code @ atoms
    atoms += common.CLASSIC_RATES["lca"] / len(x) * (code.T @ residual)
    return [atoms / jnp.linalg.norm(atoms, axis=1, keepdims=True)], jnp.square(residual).sum(
        1
    ).mean()


def ica_step(_factors: Any, state: State, white: Array, _key: Array) -> tuple[State, Array]:
    """Returns the loss without its determinant."""
    weight, bias = state
    rate, drive = common.CLASSIC_RATES["ica"], white @ weight.T
    code = drive + bias
    score = jnp.tanh(-0.5 * code)
    weight = (1 + rate) * weight + rate / len(white) * (score.T @ drive) @ weight
    return [weight, bias + rate * score.mean(0)], (2 * jax.nn.softplus(code) - code).sum(1).mean()


def prepare(args: argparse.Namespace) -> common.Epoch:
    lead = [args.models] if args.mode == "vmap" else []
    samples, first = common.classic_start(args.model, common.training_patches(args), lead)
    states = [[*map(jnp.asarray, first)] for _ in range(1 if lead else args.models)]
    step = lca_step if args.model == "lca" else ica_step
    learn = functools.partial(step, jax_common.factor_type(args))
    epoch = jax_common.epoch_of(args, learn, states, samples)
    if args.model == "lca":
        return epoch
    return lambda: epoch() - float(np.mean([jnp.linalg.slogdet(s[0])[1] for s in states]))


if __name__ == "__main__":
    given = jax_common.set_up()
    common.report(given, jax.__version__, prepare(given))
