"""Tableaux as arrays without labels, and the search for a winner in them."""

from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from otjax.lanes import leading, once, take
from otjax.queues import Pick, pooled_while
from otjax.streams import Stream
from otjax.tableaux.bits import BitTable
from otjax.tableaux.tiles import TILE, Tiles
from otjax.tableaux.walks import Walk

Survivors = Callable[[BitTable, Array, Array, Stream], Array]


class Groups(eqx.Module):
    """Group i holds the `size[i]` candidates in `members` from `start[i]` on."""

    members: np.ndarray
    start: np.ndarray
    size: np.ndarray
    largest: int = eqx.field(static=True)

    @classmethod
    def of(cls, group: np.ndarray) -> "Groups":
        """From the number of each candidate's group."""
        size = np.bincount(group).astype(np.int32)
        members = np.argsort(group, kind="stable").astype(np.int32)
        return cls(members, np.cumsum(size, dtype=np.int32) - size, size, int(size.max()))

    def member(self, group: Array, place: Array | int) -> Array:
        return take(self.members, take(self.start, group) + place)


class Contest(eqx.Module):
    """Sets of candidates that compete: those of each input, or the parses of each overt form.

    `ties` has, for each candidate, those with the same violations. It is left out where it cannot
    matter. Without an `automaton`, rankings are evaluated directly. `tiles` are for weights.
    """

    violations: BitTable
    sets: Groups
    automaton: Walk | None
    ties: Groups | None
    tiles: Tiles | None = None

    def optimal(self, ranking: Array, index: Array, random: Stream) -> Array:
        """The OT winner of set `index`, ties broken uniformly."""
        if self.automaton is None:
            return self.search(_optimal_in_tile, ranking, index, random)
        winner = self.automaton(ranking, index)
        if self.ties is None:
            return winner
        place = (random.uniform(0) * take(self.ties.size, winner)).astype(jnp.int32)
        return self.ties.member(winner, place)

    def search(self, survivors: Survivors, draw: Array, index: Array, random: Stream) -> Array:
        """The best candidate of set `index`, found a tile at a time, ties broken uniformly.

        `survivors(violations, draw, candidates, random)` marks the best among `candidates`, which
        have shape (tile, *lanes) and may repeat.
        """
        lanes = jnp.broadcast_shapes(draw.shape[1:], jnp.shape(index), random.first.shape)
        shared = jnp.size(index) == 1
        index = jnp.reshape(index, (1,) * len(lanes)) if shared else jnp.broadcast_to(index, lanes)

        def best_of(draw: Array, candidates: Array, random: Stream) -> Array:
            alive = survivors(self.violations, draw, once(candidates), random.child(1))
            lot = jnp.where(alive, random.word(candidates) | 1, 0)
            return once(jnp.where(lot == lot.max(axis=0), candidates, 0).max(axis=0))

        def tile(index: Array, done: Array | int, width: int) -> Array:
            places = leading(jnp.arange(width, dtype=jnp.int32), index.ndim) + done
            return self.sets.member(index, jnp.minimum(places, take(self.sets.size, index) - 1))

        if self.sets.largest <= TILE:
            return best_of(draw, tile(index, 0, self.sets.largest), random)

        def shared_tile(number: Array, champion: Array) -> Array:
            best = best_of(draw, tile(index, number * TILE, TILE), random)
            return best_of(draw, jnp.stack([champion, best]), random)

        def next_tile(pick: Pick, carry: tuple[Array, Array]) -> tuple[Any, Array]:
            champion, done = carry
            mine = pick(index)
            candidates = jnp.concatenate([champion[None], tile(mine, done, TILE - 1)])
            champion = best_of(pick(draw, 1), candidates, Stream(*map(pick, random)))
            done = done + TILE - 1
            return (champion, done), done < take(self.sets.size, mine)

        first = jnp.broadcast_to(self.sets.member(index, 0), lanes)
        if shared:
            tiles = -(-take(self.sets.size, index).reshape(()) // TILE)
            return lax.fori_loop(0, tiles, shared_tile, first)
        start = (first, jnp.ones(lanes, jnp.int32))
        return pooled_while(next_tile, start, jnp.ones(lanes, bool))[0]


def _optimal_in_tile(violations: BitTable, ranking: Array, candidates: Array, _: Stream) -> Array:
    """A knock-out tournament: of two candidates, the highest constraint that differs decides."""
    shape = jnp.broadcast_shapes(candidates.shape, ranking.shape[1:])
    words = violations.fetch(candidates)
    best = words = jnp.broadcast_to(words, (len(words), *shape))
    while (left := best.shape[1]) > 1:
        first, second = best[:, : (left + 1) // 2], best[:, left // 2 :]
        margins = violations.unpack(second) - violations.unpack(first)
        highest = [
            jnp.where(side, ranking[:, None], -jnp.inf).max(axis=0)
            for side in (margins > 0, margins < 0)
        ]
        best = once(jnp.where(once(highest[0] > highest[1]), first, second))
    return (words == best).all(axis=0)
