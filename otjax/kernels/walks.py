"""Following a ranking through the survivor automaton, from a set of candidates to its winner."""

import itertools

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from otjax.data.automaton import Automaton
from otjax.kernels.arrays import indices, take
from otjax.kernels.bits import BitTable
from otjax.kernels.seam import Batch, Kernel, once

# A sorted walk names a constraint in four bits, and its table has 512 bytes a state.
_SORTED_CONSTRAINTS, _SORTED_STATES = 16, 2**15


class Walk(eqx.Module):
    """An automaton as arrays: each set's root, and the candidate that wins at each leaf.

    Where sorting the constraints pays, a and then b lead from s to `pairs[256 * s + 16 * b + a]`.
    """

    roots: np.ndarray
    winner: np.ndarray
    active: BitTable
    successor: np.ndarray
    pairs: np.ndarray | None
    depth: int = eqx.field(static=True)

    @classmethod
    def of(cls, automaton: Automaton) -> "Walk":
        successor, pairs = automaton.successor, None
        states, count = successor.shape
        if count <= min(_SORTED_CONSTRAINTS, 4 * automaton.depth) and states <= _SORTED_STATES:
            padded = np.pad(successor, [(0, 0), (0, _SORTED_CONSTRAINTS - count)], "edge")
            pairs = padded.astype(np.uint16)[padded].swapaxes(1, 2).ravel()
        roots, winner = automaton.roots.astype(np.int32), automaton.winner.astype(np.int32)
        table = successor.astype(np.int32).ravel()
        return cls(roots, winner, BitTable.of(automaton.active), table, pairs, automaton.depth)


def _winner(walk: Walk, ranking: Array, index: Array) -> Array:
    """Follows the highest active constraint. Of two equal values, the first is the higher."""

    def follow(_: Array, state: Array) -> Array:
        top = jnp.argmax(jnp.where(walk.active[state] > 0, ranking, -jnp.inf))
        return take(walk.successor, state * len(ranking) + top)

    return take(walk.winner, lax.fori_loop(0, walk.depth, follow, take(walk.roots, index)))


def _winners(batch: Batch, walk: Walk, ranking: Array, index: Array) -> Array:
    def follow(_: Array, state: Array) -> Array:
        # XLA's argmax leaves the vector units idle beyond about 15 constraints.
        active = once(jnp.where(walk.active[state] > 0, ranking, -jnp.inf))
        rows = indices(len(ranking), len(batch))
        top = jnp.where(active == once(active.max(axis=0)), rows, len(ranking) - 1).min(axis=0)
        return take(walk.successor, once(state * len(ranking) + top))

    state = jnp.broadcast_to(take(walk.roots, index), batch)
    if walk.pairs is None:
        return once(take(walk.winner, lax.fori_loop(0, walk.depth, follow, state)))
    order = _order(ranking)
    for pair in range(-(-len(ranking) // 2)):
        both = (order[pair // 4] >> 8 * (pair % 4) & 255).astype(jnp.int32)
        state = take(walk.pairs, 256 * state + both).astype(jnp.int32)
    return once(take(walk.winner, state))


def _order(ranking: Array) -> list[Array]:
    """The constraints from the highest down, eight to a word, the lowest bits first."""
    values, firsts = list(ranking), range(0, len(ranking), 8)

    def unit(k: int, first: int) -> int:
        return 1 << 4 * (k - first) if first <= k < first + 8 else 0

    # Each constraint's place, eight to a word. Written out, a word is one vectorised loop, where
    # XLA's sort takes the runs one by one.
    places = []
    for first in firsts:
        word = jnp.full(
            values[0].shape, sum(k * unit(k, first) for k in range(len(values))), jnp.uint32
        )
        for a, b in itertools.combinations(range(len(values)), 2):
            if swap := (unit(a, first) - unit(b, first)) % 2**32:
                word += jnp.where(values[b] > values[a], np.uint32(swap), np.uint32(0))
        places.append(once(word))
    shifts = [4 * (places[k // 8] >> 4 * (k % 8) & 15) for k in range(len(values))]
    # A place outside a word is a shift by 32 or more, which XLA defines as 0.
    return [
        once(jnp.uint32(sum(jnp.uint32(k) << shift - 4 * first for k, shift in enumerate(shifts))))
        for first in firsts
    ]


walked_winner = Kernel(_winner, _winners, tables=1)
