"""Array idioms for code that serves one run, or many runs laid along trailing axes.

A CPU vectorises the last axis. Kernels here therefore put constraints first and let any number of
trailing *lane* axes broadcast: `(constraints,)` is one run and `(constraints, runs)` is many.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

T = TypeVar("T")
Pick = Callable[..., Array]


def once(value: T) -> T:
    """Compute `value` a single time. XLA would otherwise repeat the work in each consumer."""
    return lax.optimization_barrier(value)


def take(table: ArrayLike, index: Any) -> Array:
    """`table[index]` for indices known to be in range."""
    return jnp.asarray(table).at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def leading(vector: ArrayLike, lane_axes: int) -> Array:
    """Give an array `lane_axes` trailing axes of length 1, so that it broadcasts over lanes."""
    return jnp.reshape(vector, jnp.shape(vector) + (1,) * lane_axes)


def pooled_while(
    attempt: Callable[[Pick, T], tuple[T, Array]], carry: T, pending: Array, pool: int = 16
) -> T:
    """Repeat `attempt` in every pending lane until it reports that lane no longer pending.

    A vmapped while loop makes all lanes pay for the slowest. Here the pending lanes queue for a
    few slots, so the cost is the sum of their attempts. `attempt(pick, carry)` sees only the
    lanes in the slots; `pick(array, leading_axes=0)` cuts any other per-lane array down to them.
    """
    shape, count = pending.shape, math.prod(pending.shape)
    size = min(count, max(pool, count // 16))
    (queue,) = jnp.nonzero(pending.ravel(), size=count + size, fill_value=count)

    def flat(array: Array, leading_axes: int = 0) -> Array:
        front = jnp.shape(array)[:leading_axes]
        return jnp.broadcast_to(array, front + shape).reshape(*front, count)

    def serve(loop: tuple[Array, Array, T]) -> tuple[Array, Array, T]:
        slots, served, carry = loop
        lanes = once(jnp.minimum(slots, count - 1))

        def pick(array: Array, leading_axes: int = 0) -> Array:
            return once(take(flat(array, leading_axes), (..., lanes)))

        changed, still = attempt(pick, jax.tree.map(lambda leaf: take(leaf, lanes), carry))
        carry = jax.tree.map(lambda old, new: old.at[slots].set(new, mode="drop"), carry, changed)
        freed = ~still & (slots < count)
        places = served + jnp.cumsum(freed, dtype=served.dtype)
        return jnp.where(freed, take(queue, places - 1), slots), places[-1], carry

    start = (queue[:size], jnp.int32(size), jax.tree.map(flat, carry))
    _, _, carry = lax.while_loop(lambda loop: loop[0].min() < count, serve, start)
    return jax.tree.map(lambda leaf: leaf.reshape(shape), carry)
