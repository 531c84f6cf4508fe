"""The automaton's edges in topological order, for carrying probability from roots to leaves."""

from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from otjax.lanes import leading, take
from otjax.logspace import NOTHING, segment_logsumexp
from otjax.tableaux.automaton import Automaton
from otjax.tableaux.bits import BitTable

_CHUNK_EDGES = 1024


class Flow(eqx.Module):
    """Edges in equal chunks, each of which leads only from earlier chunks to `width` new states.

    A state's *slot* is its chunk × `width` + its `target` in that chunk. After the last chunk come
    one slot for all roots and one that nothing reaches. Edge e is taken when `constraint[e]` is the
    highest of `active[e]`, and `spent[e]` are the others that then stop being active. `leaf` has
    each candidate's slot, and `tied` the number of candidates that share it.
    """

    source: np.ndarray
    target: np.ndarray
    constraint: np.ndarray
    active: BitTable
    spent: BitTable
    leaf: np.ndarray
    tied: np.ndarray
    width: int = eqx.field(static=True)

    @property
    def slots(self) -> int:
        return len(self.source) * self.width

    def propagate(
        self,
        weight: Callable[[Array, Array], Array],
        gather: Callable[[Array, Any], tuple[Array, Any]],
        held: Any,
        lanes: tuple[int, ...],
        dtype: Any,
    ) -> tuple[Array, Any]:
        """Log mass in every slot, shape (slots + 2, *lanes), and what `gather` hands back.

        `weight(edges, constraint)` gives log weights of shape (edges, *lanes). For the states of a
        chunk, `gather(inflow, held)` turns what flows in into what flows on; `held` is cut from,
        and put back into, an array with a row for each slot.
        """
        chunks, length = self.source.shape

        def one_chunk(mass: Array, chunk: tuple) -> tuple[Array, Any]:
            number, source, target, constraint, own = chunk
            edges = number * length + jnp.arange(length, dtype=jnp.int32)
            flowing = take(mass, source) + weight(edges, constraint)
            outflow, own = gather(segment_logsumexp(flowing, target, self.width + 1)[:-1], own)
            return lax.dynamic_update_slice_in_dim(mass, outflow, number * self.width, 0), own

        roots = leading(jnp.arange(self.slots + 2) == self.slots, len(lanes))
        start = jnp.broadcast_to(
            jnp.where(roots, 0, NOTHING).astype(dtype), (self.slots + 2, *lanes)
        )
        held = None if held is None else held.reshape(chunks, self.width)
        numbers = jnp.arange(chunks, dtype=jnp.int32)
        mass, held = lax.scan(
            one_chunk, start, (numbers, self.source, self.target, self.constraint, held)
        )
        return mass, None if held is None else held.ravel()

    def candidates(self, reached: Array) -> Array:
        """Each candidate's log-probability, from that of reaching each slot."""
        ends = jnp.array([0, NOTHING], reached.dtype)
        slots = jnp.concatenate([reached[: self.slots], ends])
        return take(slots, self.leaf) - jnp.log(self.tied.astype(reached.dtype))


def build_flow(automaton: Automaton, ties: np.ndarray) -> Flow:
    active = automaton.active
    source, constraint = np.nonzero(active)
    target = automaton.successor[source, constraint]
    level = np.zeros(len(active), np.int64)
    for _ in range(automaton.depth):
        np.maximum.at(level, target, level[source] + 1)
    states = np.argsort(level, kind="stable")[np.count_nonzero(level == 0) :]
    arriving = np.bincount(target, minlength=len(active))[states]
    before = np.concatenate([[0], np.cumsum(arriving)])

    wanted = max(2 * automaton.depth, len(source) // _CHUNK_EDGES, 1)
    wanted = min(wanted, 256 + automaton.depth)
    width = max(1, -(-len(states) // wanted))
    length = max(-(-len(source) // wanted), arriving.max(initial=1))
    levels, starts = level[states], [0]
    while starts[-1] < len(states):
        first = starts[-1]
        level_ends = np.searchsorted(levels, levels[first], side="right")
        edges_end = np.searchsorted(before, before[first] + length, side="right") - 1
        starts.append(int(min(first + width, level_ends, edges_end)))
    chunks = max(1, len(starts) - 1)
    chunk = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    slot = np.full(len(active), chunks * width)
    slot[states] = chunk * width + np.arange(len(states)) - np.array(starts)[chunk]

    order = np.argsort(slot[target], kind="stable")
    source, constraint, target = source[order], constraint[order], target[order]
    own = slot[target] // width
    place = own * length + np.arange(len(source)) - before[starts][own]

    def padded(values: np.ndarray, filler: int) -> np.ndarray:
        table = np.full((chunks * length, *values.shape[1:]), filler, values.dtype)
        table[place] = values
        return table

    def chunked(values: np.ndarray, filler: int) -> np.ndarray:
        return padded(values.astype(np.int32), filler).reshape(chunks, length)

    spent = active[source] & ~active[target]
    spent[np.arange(len(source)), constraint] = False
    leaf = np.full(len(ties), chunks * width + 1, np.int32)
    leaves = np.flatnonzero(automaton.winner >= 0)
    leaf[automaton.winner[leaves]] = slot[leaves]
    return Flow(
        source=chunked(slot[source], chunks * width),
        target=chunked(slot[target] % width, width),
        constraint=chunked(constraint, 0),
        active=BitTable.of(padded(active[source], 1)),
        spent=BitTable.of(padded(spent, 0)),
        leaf=leaf[ties],
        tied=np.bincount(ties)[ties].astype(np.int32),
        width=width,
    )
