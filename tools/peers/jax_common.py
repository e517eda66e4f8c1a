"""How the JAX peers learn: a whole epoch is one jitted scan, and a grid is a vmap of that."""

import argparse
import functools
from collections.abc import Callable
from typing import Any

import common
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

Step = Callable[[Any, Array, Array], tuple[Any, Array]]  # (state, batch, key) to (state, error)


def set_up() -> argparse.Namespace:
    args = common.arguments(["scan", "vmap"])
    platform, _, index = args.device.partition(":")
    jax.config.update("jax_platforms", platform)
    jax.config.update("jax_default_device", jax.devices()[int(index or 0)])
    precision = "float32" if args.factors == "fp32" else "tensorfloat32"
    jax.config.update("jax_default_matmul_precision", precision)
    return args


def factor_type(args: argparse.Namespace) -> Any:
    return jnp.bfloat16 if args.factors == "bf16" else jnp.float32


def product(factors: Any, x: Array, weights: Array) -> Array:
    """The result has the factors' type at first, so that the gradients' products have it too."""
    precision = "default" if factors == jnp.bfloat16 else None
    rounded = jnp.matmul(x.astype(factors), weights.astype(factors), precision=precision)
    return rounded.astype(jnp.float32)


def one_epoch(step: Step, batch: int, patches: Array, state: Any, key: Array) -> tuple[Any, Array]:
    batches = len(patches) // batch
    order_key, noise_key = jax.random.split(key)
    rows = jax.random.permutation(order_key, len(patches))[: batches * batch].reshape(batches, -1)
    work = rows, jax.random.split(noise_key, batches)
    state, errors = jax.lax.scan(lambda s, w: step(s, patches[w[0]], w[1]), state, work)
    return state, errors.mean()


def epoch_of(
    args: argparse.Namespace, step: Step, states: list[Any], samples: np.ndarray
) -> common.Epoch:
    """There is one state for all models under vmap, and otherwise one for each."""
    patches, seeds, together = jnp.asarray(samples), iter(range(1, 2**31)), args.mode == "vmap"

    def next_key() -> Array:
        key = jax.random.key(next(seeds))
        return jax.random.split(key, args.models) if together else key

    train = functools.partial(one_epoch, step, args.batch)
    jitted = jax.jit(jax.vmap(train, (None, 0, 0)) if together else train)
    compiled = jitted.lower(patches, states[0], next_key()).compile()

    def epoch() -> float:
        errors = []
        for i, state in enumerate(states):
            states[i], error = compiled(patches, state, next_key())
            errors.append(error)
        return float(np.mean(errors))

    return epoch
