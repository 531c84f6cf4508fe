"""Loops in which lanes need different amounts of work, and none waits for the slowest.

The sizes here are for speed alone. No result depends on them.
"""

import math
from collections.abc import Callable
from typing import TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax

from otjax.compiled import on_cpu
from otjax.lanes import first_above, leading, once, take

T = TypeVar("T")
Pick = Callable[..., Array]
Attempt = Callable[[Pick, Array], Array]

# Attempts that one slot makes at a time.
_DEPTH = 2
# A lane that has failed this often is served alone, this many attempts at a time.
_PATIENCE, _BURST = 64, 256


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


def first_success(attempt: Attempt, pending: Array, tries: int) -> Array:
    """For each pending lane, the result of its first attempt that succeeds; otherwise -1.

    `attempt(pick, number)` gives -1 for a failure. Most lanes succeed soon, and share a few slots.
    On a CPU the unlucky ones then go one by one, since attempts for a single lane cost far less.
    """
    shape, count = pending.shape, math.prod(pending.shape)
    shared = min(tries, _PATIENCE) if on_cpu() else tries
    size = max(min(8 * count, 32), count // 8)
    slots = jnp.arange(size, dtype=jnp.int32)

    def earliest(lanes: Array, number: Array, axis: int) -> tuple[Array, Array]:
        """The number and result of the first success along an axis of attempts."""
        outcome = attempt(_picker(shape, lanes), number)
        number = jnp.where((outcome >= 0) & (number < tries), number, tries)
        own = once(number.min(axis))
        return own, once(jnp.where((number == own) & (own < tries), outcome, -1).max(axis))

    def together(loop: tuple[Array, Array]) -> tuple[Array, Array]:
        results, tried = loop
        lanes, turn = _dealt(tried < shared, slots)
        number = once(take(tried, lanes) + turn * _DEPTH) + leading(slots[:_DEPTH], 1)
        own, outcome = earliest(lanes, number, 0)
        first = take(jnp.full(count, tries, jnp.int32).at[lanes].min(own), lanes)
        results = results.at[lanes].max(jnp.where(own == first, outcome, -1))
        return results, jnp.where(results >= 0, tries, tried.at[lanes].add(_DEPTH))

    def alone(loop: tuple[Array, Array]) -> tuple[Array, Array]:
        results, tried = loop
        lane = once(jnp.argmax(tried < tries))
        done = take(tried, lane)
        outcome = earliest(lane[None], done + jnp.arange(_BURST, dtype=jnp.int32)[None], 1)[1][0]
        done = jnp.where(outcome >= 0, tries, done + _BURST)
        return results.at[lane].set(outcome), tried.at[lane].set(done)

    loop = jnp.full(count, -1, jnp.int32), jnp.where(pending.ravel(), 0, tries).astype(jnp.int32)
    loop = lax.while_loop(lambda loop: loop[1].min() < shared, together, loop)
    if shared < tries:
        loop = lax.while_loop(lambda loop: loop[1].min() < tries, alone, loop)
    return loop[0].reshape(shape)


def _dealt(pending: Array, slots: Array) -> tuple[Array, Array]:
    """Deal the pending lanes round the slots: each slot's lane, and how many before it have that.

    A running count over all lanes is slow, so they are counted as the bits of a few words.
    """
    words = -(-len(pending) // 16)
    rows = jnp.pad(pending, (0, 16 * words - len(pending))).reshape(16, words)
    bits = once(sum((row.astype(jnp.int32) << bit for bit, row in enumerate(rows)), jnp.int32(0)))
    ends = once(jnp.cumsum(lax.population_count(bits)))
    turn, place = once(jnp.divmod(slots, ends[-1]))
    word = first_above(ends, place)
    own, later = once((take(bits, word), take(ends, word) - place))
    bit = jnp.zeros_like(word)
    for step in (8, 4, 2, 1):
        bit += jnp.where(lax.population_count(own >> bit + step) >= later, step, 0)
    return once(bit * words + word), turn


def _picker(shape: tuple[int, ...], lanes: Array) -> Pick:
    def pick(array: Array, leading_axes: int = 0) -> Array:
        front = jnp.shape(array)[:leading_axes]
        return once(take(jnp.broadcast_to(array, front + shape).reshape(*front, -1), (..., lanes)))

    return pick
