"""Sums of probabilities that are held as logarithms."""

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from otjax.kernels.arrays import take

# Stands for log 0. Unlike -inf, it leaves every derivative finite.
NOTHING = -1e30


def logsumexp(terms: Array, axis: int = 0) -> Array:
    """For finite terms. It compiles to less than SciPy's, which also allows for infinities."""
    peak = lax.stop_gradient(terms.max(axis, keepdims=True))
    return jnp.log(jnp.exp(terms - peak).sum(axis)) + peak.squeeze(axis)


def segment_logsumexp(terms: Array, segment: ArrayLike, count: int) -> Array:
    """Log-sums along the first axis within each segment; `NOTHING` for an empty one."""
    mode = "promise_in_bounds"
    peak = jax.ops.segment_max(lax.stop_gradient(terms), segment, count, mode=mode)
    peak = jnp.maximum(peak, NOTHING)
    total = jax.ops.segment_sum(jnp.exp(terms - take(peak, segment)), segment, count, mode=mode)
    return jnp.log(jnp.where(total > 0, total, 1)) + peak


def normalised(terms: Array, segment: ArrayLike, count: int) -> Array:
    """Log-probabilities that sum to 1 within each segment."""
    peak = jax.ops.segment_max(lax.stop_gradient(terms), segment, count)
    terms = terms - take(peak, segment)
    return terms - take(jnp.log(jax.ops.segment_sum(jnp.exp(terms), segment, count)), segment)
