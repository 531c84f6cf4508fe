"""Array idioms for kernels, whose arrays may have any number of trailing batch axes."""

from typing import Any

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from otjax.kernels.seam import once


def take(table: ArrayLike, index: Any) -> Array:
    """`table[index]` for indices known to be in range."""
    return jnp.asarray(table).at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def first_above(ascending: Array, values: Array) -> Array:
    """For each value, the place of the first entry that exceeds it."""
    method = "compare_all" if len(ascending) <= 256 else "scan"
    return once(jnp.searchsorted(ascending, values, "right", method=method).astype(jnp.int32))


def leading(vector: ArrayLike, axes: int) -> Array:
    """Give an array this many trailing axes of length 1, so that it broadcasts over a batch."""
    return jnp.reshape(vector, jnp.shape(vector) + (1,) * axes)


def indices(count: int, axes: int = 0) -> Array:
    """0 up to `count`, in front of this many batch axes."""
    return leading(jnp.arange(count, dtype=jnp.int32), axes)
