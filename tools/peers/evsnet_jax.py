"""The default EVSNet in JAX."""

import functools
from typing import Any

import common
import jax
import jax.numpy as jnp
import jax_common
from jax import Array
from jax_common import product

Tree = dict[str, Array]
State = tuple[Tree, Tree, Tree, Tree, Array]  # parameters, two moments, statistics, step count
STAGES = {"retina": (common.PIXELS, common.RETINA), "v1": (common.RETINA, common.V1)}


def initial_state(key: Array) -> State:
    keys = iter(jax.random.split(key, 10))

    def uniform(inputs: int, *shape: int) -> Array:
        return jax.random.uniform(next(keys), shape, minval=-1) / inputs**0.5

    p = {"decoder.w": uniform(common.V1, common.V1, common.PIXELS)}
    p["decoder.b"] = uniform(common.V1, common.PIXELS)
    statistics = {}
    for name, (inputs, units) in STAGES.items():
        p[name + ".hidden.w"] = uniform(inputs, inputs, units)
        p[name + ".hidden.b"] = uniform(inputs, units)
        p[name + ".residual.w"] = uniform(units, units, units)
        p[name + ".skip.w"] = uniform(inputs, inputs, units)
        p[name + ".gain"], p[name + ".shift"] = jnp.ones(units), jnp.zeros(units)
        statistics[name] = jnp.stack([jnp.zeros(units), jnp.ones(units)])
    zeros = jax.tree.map(jnp.zeros_like, p)
    return p, zeros, zeros, statistics, jnp.zeros(())


def stage(factors: Any, p: Tree, name: str, x: Array) -> tuple[Array, Array]:
    times = functools.partial(product, factors)
    hidden = jax.nn.relu(times(x, p[name + ".hidden.w"]) + p[name + ".hidden.b"])
    total = times(hidden, p[name + ".residual.w"]) + times(x, p[name + ".skip.w"])
    mean, variance = total.mean(0), total.var(0)
    drive = (total - mean) * jax.lax.rsqrt(variance + 1e-5) * p[name + ".gain"] + p[name + ".shift"]
    return drive, jnp.stack([mean, variance])


def loss(p: Tree, x: Array, key: Array, factors: Any) -> tuple[Array, tuple[Array, Tree]]:
    keys = iter(jax.random.split(key, 3))

    def noisy(values: Array, level: float) -> Array:
        return values + level * jax.random.normal(next(keys), values.shape)

    drive, retina_statistics = stage(factors, p, "retina", noisy(x, common.INPUT_NOISE))
    retina = jax.nn.sigmoid(noisy(drive, common.RETINA_NOISE))
    drive, v1_statistics = stage(factors, p, "v1", retina)
    v1 = jax.nn.leaky_relu(noisy(drive, common.V1_NOISE), common.SLOPE)
    error = jnp.square(product(factors, v1, p["decoder.w"]) + p["decoder.b"] - x).sum(1).mean()
    cost = retina.mean() + jax.nn.leaky_relu(v1, -common.BETA).mean()
    batch = {"retina": retina_statistics, "v1": v1_statistics}
    return error + common.METABOLIC_WEIGHT * cost, (error, batch)


def step(factors: Any, state: State, x: Array, key: Array) -> tuple[State, Array]:
    p, first, second, statistics, count = state
    gradients, (error, batch) = jax.grad(loss, has_aux=True)(p, x, key, factors)
    g = {n: d + 2 * common.L2 * p[n] if n.endswith(".w") else d for n, d in gradients.items()}
    count += 1
    first = {n: 0.9 * first[n] + 0.1 * g[n] for n in p}
    second = {n: 0.999 * second[n] + 0.001 * g[n] ** 2 for n in p}
    rate, scale = common.LEARNING_RATE / (1 - 0.9**count), 1 / (1 - 0.999**count)
    p = {n: p[n] - rate * first[n] / (jnp.sqrt(second[n] * scale) + 1e-8) for n in p}
    statistics = {n: 0.9 * statistics[n] + 0.1 * batch[n] for n in batch}
    return (p, first, second, statistics, count), error


def main() -> None:
    args = jax_common.set_up()
    keys = jax.random.split(jax.random.key(0), args.models)
    together = args.mode == "vmap"
    states = [jax.jit(jax.vmap(initial_state))(keys)] if together else [*map(initial_state, keys)]
    learn = functools.partial(step, jax_common.factor_type(args))
    epoch = jax_common.epoch_of(args, learn, states, common.training_patches(args))
    common.report(args, jax.__version__, epoch)


if __name__ == "__main__":
    main()
