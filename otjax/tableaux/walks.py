"""Following a ranking through the survivor automaton, from a set of candidates to its winner."""

import itertools
from abc import abstractmethod

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from otjax.lanes import leading, once, take
from otjax.tableaux.automaton import Automaton
from otjax.tableaux.bits import BitTable

# A sorted walk names a constraint in four bits, and its table has 512 bytes a state.
_SORTED_CONSTRAINTS, _SORTED_STATES = 16, 2**15


class Walk(eqx.Module):
    """An automaton as arrays: each set's root, and the candidate that wins at each leaf."""

    roots: np.ndarray
    winner: np.ndarray

    def __call__(self, ranking: Array, index: Array) -> Array:
        """The winner in set `index` when constraints with larger `ranking` values dominate."""
        lanes = jnp.broadcast_shapes(ranking.shape[1:], jnp.shape(index))
        root = jnp.broadcast_to(take(self.roots, index), lanes)
        return take(self.winner, self.leaf(ranking, root))

    @abstractmethod
    def leaf(self, ranking: Array, state: Array) -> Array:
        """Where a ranking leads from a state. Of two equal values, the first is the higher."""


class ActiveWalk(Walk):
    """In each state, finds the highest active constraint."""

    active: BitTable
    successor: np.ndarray
    depth: int = eqx.field(static=True)

    def leaf(self, ranking: Array, state: Array) -> Array:
        def follow(_: Array, state: Array) -> Array:
            # XLA's argmax leaves the vector units idle beyond about 15 constraints.
            own = once(jnp.where(self.active[state] > 0, ranking, -jnp.inf))
            rows = leading(jnp.arange(len(own), dtype=jnp.int32), own.ndim - 1)
            top = jnp.where(own == once(own.max(axis=0)), rows, len(own) - 1).min(axis=0)
            return take(self.successor, once(state * self.active.columns + top))

        return lax.fori_loop(0, self.depth, follow, state)


class SortedWalk(Walk):
    """Sorts the constraints once, and filters by two at a time.

    From state s, constraint a and then b lead to `successor[256 * s + 16 * b + a]`.
    """

    successor: np.ndarray

    def leaf(self, ranking: Array, state: Array) -> Array:
        order = _order(ranking)
        for pair in range(-(-len(ranking) // 2)):
            both = (order[pair // 4] >> 8 * (pair % 4) & 255).astype(jnp.int32)
            state = take(self.successor, 256 * state + both).astype(jnp.int32)
        return state


def fastest_walk(automaton: Automaton, roots: np.ndarray) -> Walk:
    """Sorting pays where few constraints make a deep automaton."""
    successor = automaton.successor
    states, constraints = successor.shape
    ends = roots.astype(np.int32), automaton.winner.astype(np.int32)
    if constraints > min(_SORTED_CONSTRAINTS, 4 * automaton.depth) or states > _SORTED_STATES:
        table = successor.astype(np.int32).ravel()
        return ActiveWalk(*ends, BitTable.of(automaton.active), table, automaton.depth)
    padded = np.pad(successor, [(0, 0), (0, _SORTED_CONSTRAINTS - constraints)], "edge")
    return SortedWalk(*ends, padded.astype(np.uint16)[padded].swapaxes(1, 2).ravel())


def _order(ranking: Array) -> list[Array]:
    """The constraints from the highest down, eight to a word, the lowest bits first."""
    values = list(ranking)
    shifts = [jnp.uint32(4 * k) for k in range(len(values))]
    # Written out, each word is one vectorised loop. XLA's sort takes the lanes one by one.
    for a, b in itertools.combinations(range(len(values)), 2):
        swap = jnp.where(values[b] > values[a], np.uint32(4), np.uint32(0))
        shifts[a], shifts[b] = shifts[a] + swap, shifts[b] - swap
    # A place outside a word is a shift by 32 or more, which XLA defines as 0.
    return [
        once(jnp.uint32(sum(jnp.uint32(k) << own - first for k, own in enumerate(shifts))))
        for first in range(0, 4 * len(values), 32)
    ]
