"""Smooth estimates of probabilities: a sharp softmax, averaged over fixed draws (McFadden 1989)."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from otjax import random
from otjax.kernels.logspace import NOTHING, logsumexp

# The softness of the choice in each draw, in units of the noise. It adds under 1% to the variance.
SOFTNESS = 0.05
TOGETHER = 128

# A pytree whose arrays have shape (rounds, TOGETHER, ...), and a function of one round of it.
Draws = Any
Round = Callable[[Any], Array]


def fixed_keys(draws: int, purpose: int) -> Array:
    """At least this many, shape (rounds, TOGETHER)."""
    return jax.random.split(random.key(purpose), (-(-draws // TOGETHER), TOGETHER))


def log_mean(logs: Round, draws: Draws) -> Array:
    """The log of the mean over rounds of draws. `logs(round)` has shape (candidates, TOGETHER)."""

    @functools.partial(jax.checkpoint, prevent_cse=False)
    def add(total: Array, some: Any) -> tuple[Array, None]:
        return logsumexp(jnp.stack([total, logsumexp(logs(some), axis=1)])), None

    shape = jax.eval_shape(logs, jax.tree.map(lambda rounds: rounds[0], draws))
    total, _ = lax.scan(add, jnp.full(shape.shape[0], NOTHING, shape.dtype), draws)
    return total - jnp.log(len(jax.tree.leaves(draws)[0]) * TOGETHER).astype(shape.dtype)


def spread(samples: Array) -> Array:
    """The standard deviation along the last axis, with a finite slope at 0."""
    return jnp.sqrt(samples.var(axis=-1) + 1e-12)
