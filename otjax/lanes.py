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
# Attempts that one slot makes at a time. Results do not depend on this.
_DEPTH = 2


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

    def serve(loop: tuple[Array, Array, T]) -> tuple[Array, Array, T]:
        slots, served, carry = loop
        lanes = once(jnp.minimum(slots, count - 1))
        changed, still = attempt(
            _picker(shape, lanes), jax.tree.map(lambda leaf: take(leaf, lanes), carry)
        )
        carry = jax.tree.map(lambda old, new: old.at[slots].set(new, mode="drop"), carry, changed)
        freed = ~still & (slots < count)
        places = served + jnp.cumsum(freed, dtype=served.dtype)
        return jnp.where(freed, take(queue, places - 1), slots), places[-1], carry

    start = (queue[:size], jnp.int32(size), jax.tree.map(jnp.ravel, carry))
    _, _, carry = lax.while_loop(lambda loop: loop[0].min() < count, serve, start)
    return jax.tree.map(lambda leaf: leaf.reshape(shape), carry)


def first_success(attempt: Callable[[Pick, Array], Array], pending: Array, tries: int) -> Array:
    """For each pending lane, the result of its first attempt that succeeds; otherwise -1.

    `attempt(pick, number)` gives -1 for a failure. The lanes that are still pending share a few
    slots evenly, so one that needs every try gets all the slots, and leaves none idle.
    """
    shape, count = pending.shape, math.prod(pending.shape)
    size = max(min(8 * count, 32), count // 8)
    slots = jnp.arange(size, dtype=jnp.int32)
    depth = leading(jnp.arange(_DEPTH, dtype=jnp.int32), 1)

    def serve(loop: tuple[Array, Array]) -> tuple[Array, Array]:
        results, tried = loop
        ranks = once(jnp.cumsum(tried < tries, dtype=jnp.int32))
        turn, place = jnp.divmod(slots, jnp.minimum(ranks[-1], size))
        lanes = first_above(ranks, place)
        number = once(take(tried, lanes) + turn * _DEPTH) + depth
        outcome = attempt(_picker(shape, lanes), number)
        number = jnp.where((outcome >= 0) & (number < tries), number, tries)
        own = once(number.min(axis=0))
        outcome = once(jnp.where((number == own) & (own < tries), outcome, -1).max(axis=0))
        first = take(jnp.full(count, tries, jnp.int32).at[lanes].min(own), lanes)
        results = results.at[lanes].max(jnp.where(own == first, outcome, -1))
        return results, jnp.where(results >= 0, tries, tried.at[lanes].add(_DEPTH))

    start = jnp.full(count, -1, jnp.int32), jnp.where(pending.ravel(), 0, tries).astype(jnp.int32)
    return lax.while_loop(lambda loop: loop[1].min() < tries, serve, start)[0].reshape(shape)


def _picker(shape: tuple[int, ...], lanes: Array) -> Pick:
    def pick(array: Array, leading_axes: int = 0) -> Array:
        front = jnp.shape(array)[:leading_axes]
        return once(take(jnp.broadcast_to(array, front + shape).reshape(*front, -1), (..., lanes)))

    return pick
