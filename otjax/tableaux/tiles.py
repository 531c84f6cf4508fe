"""Large sets of candidates cut into dense tiles, in which weighted sums fill the vector units."""

import math
from collections.abc import Callable

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from otjax.lanes import first_above, once, take
from otjax.streams import Stream

# Candidates that are compared at a time. XLA vectorises narrower rows far worse.
TILE = 128
# Penalties this close, relative to their size, are equal but for rounding.
_TIE_TOLERANCE = 2.0**-21

Jitter = Callable[[Stream, Array], Array] | None


def tied(penalties: Array, least: Array) -> Array:
    return penalties <= least + jnp.abs(least) * _TIE_TOLERANCE


class Tiles(eqx.Module):
    """Set i has the `count[i]` tiles from `first[i]` on, the last padded with repeats.

    `violations` has shape (tiles, constraints, TILE), and `members` (tiles, TILE).
    """

    violations: np.ndarray
    members: np.ndarray
    first: np.ndarray
    count: np.ndarray

    @classmethod
    def of(cls, violations: np.ndarray, members: np.ndarray, sizes: np.ndarray) -> "Tiles | None":
        """None where sets are so small that tiles would be mostly padding."""
        count, ends = -(-sizes // TILE), np.cumsum(sizes)
        if sizes.max() < TILE // 8 or count.sum() * TILE > max(4 * len(members), 2**20):
            return None
        first, owner = np.cumsum(count) - count, np.repeat(np.arange(len(sizes)), count)
        starts = (ends - sizes)[owner] + (np.arange(len(owner)) - first[owner]) * TILE
        tiled = members[np.minimum(starts[:, None] + np.arange(TILE), ends[owner, None] - 1)]
        small = violations.max() < 256 and not (violations % 1).any()
        table = violations.astype(np.uint8 if small else np.float32)[tiled].swapaxes(1, 2).copy()
        return cls(table, *(own.astype(np.int32) for own in (tiled, first, count)))

    def least(self, weights: Array, index: Array, random: Stream, jitter: Jitter) -> Array:
        """The candidate of set `index` with the least penalty, ties broken uniformly.

        The tiles of all lanes form one queue, so a lane with a small set waits for no other.
        """
        shape = jnp.broadcast_shapes(weights.shape[1:], jnp.shape(index), random.first.shape)
        lanes = math.prod(shape)
        index, *words = (jnp.broadcast_to(own, shape).ravel() for own in (index, *random))
        weights = once(jnp.broadcast_to(weights, (len(weights), *shape)).reshape(-1, lanes).T)
        ends = once(jnp.cumsum(take(self.count, index)))
        shifts = once(take(self.first + self.count, index) - ends)
        width = max(min(lanes, 64), lanes // 4)

        def some_tiles(loop: tuple) -> tuple:
            done, least, lot, winner = loop
            place = jnp.minimum(done + jnp.arange(width, dtype=jnp.int32), ends[-1] - 1)
            lane = first_above(ends, place)
            own = Stream(*once([take(word, lane)[:, None] for word in words]))
            low, drawn, best = self._champions(
                once(place + take(shifts, lane)), take(weights, lane), own, jitter
            )
            lower = least.at[lane].min(low)
            lot = jnp.where(tied(least, lower), lot, 0)
            drawn = jnp.where(tied(low, take(lower, lane)), drawn, 0)
            higher = lot.at[lane].max(drawn)
            winner = (
                jnp.where(lot == higher, winner, 0)
                .at[lane]
                .max(jnp.where(drawn == take(higher, lane), best, 0))
            )
            return done + width, lower, higher, winner

        start = (
            jnp.int32(0),
            jnp.full(lanes, jnp.inf, jnp.float32),
            jnp.zeros(lanes, jnp.uint32),
            jnp.zeros(lanes, jnp.int32),
        )
        return lax.while_loop(lambda loop: loop[0] < ends[-1], some_tiles, start)[3].reshape(shape)

    def _champions(
        self, tile: Array, weights: Array, random: Stream, jitter: Jitter
    ) -> tuple[Array, Array, Array]:
        """Each tile's least penalty, the highest lot among those that have it, and who drew it."""
        counts, members, weights = once(
            (take(self.violations, tile), take(self.members, tile), weights)
        )
        # Written out, the sum is one vectorised loop, with no array of products in between.
        penalties = sum(
            (counts[:, k] * weights[:, k, None] for k in range(weights.shape[1])), jnp.float32(0)
        )
        penalties = once(
            penalties + jitter(once(random.child(1)), members) if jitter else penalties
        )
        least = once(penalties.min(axis=1))
        lots = once(jnp.where(tied(penalties, least[:, None]), random.word(members) | 1, 0))
        lot = once(lots.max(axis=1))
        return least, lot, once(jnp.where(lots == lot[:, None], members, 0).max(axis=1))
