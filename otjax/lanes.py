"""Array idioms for code that serves one run, or many runs laid along trailing axes.

A CPU vectorises the last axis. Kernels here therefore put constraints first and let any number of
trailing *lane* axes broadcast: `(constraints,)` is one run and `(constraints, runs)` is many.
"""

from typing import Any, TypeVar

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

T = TypeVar("T")


def once(value: T) -> T:
    """Compute `value` a single time. XLA would otherwise repeat the work in each consumer."""
    return lax.optimization_barrier(value)


def take(table: ArrayLike, index: Any) -> Array:
    """`table[index]` for indices known to be in range."""
    return jnp.asarray(table).at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def first_above(ascending: Array, values: Array) -> Array:
    """For each value, the place of the first entry that exceeds it."""
    method = "compare_all" if len(ascending) <= 256 else "scan"
    return once(jnp.searchsorted(ascending, values, "right", method=method))


def leading(vector: ArrayLike, lane_axes: int) -> Array:
    """Give an array `lane_axes` trailing axes of length 1, so that it broadcasts over lanes."""
    return jnp.reshape(vector, jnp.shape(vector) + (1,) * lane_axes)
