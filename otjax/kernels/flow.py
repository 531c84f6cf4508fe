"""The automaton's edges in topological order, for carrying probability from roots to leaves."""

import math
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from otjax.data.automaton import Automaton
from otjax.kernels.arrays import leading, take
from otjax.kernels.bits import BitTable
from otjax.kernels.logspace import NOTHING, logsumexp, segment_logsumexp
from otjax.parts import replaced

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
    leaf: Any
    tied: Any
    width: int = eqx.field(static=True)

    @property
    def slots(self) -> int:
        return len(self.source) * self.width

    def propagate(
        self,
        weight: Callable[[Array, Array], Array],
        gather: Callable[[Array, Any], tuple[Array, Any]],
        held: Any,
        shape: tuple[int, ...],
        dtype: Any,
    ) -> tuple[Array, Any]:
        """Log mass in every slot, shape (slots + 2, *shape), and what `gather` hands back.

        `weight(edges, constraint)` gives log weights of shape (edges, *shape). For the states of a
        chunk, `gather(inflow, held)` turns what flows in into what flows on; `held` is cut from,
        and put back into, an array with a row for each slot.
        """
        chunks, length = self.source.shape

        def one_chunk(mass: Array, chunk: tuple) -> tuple[Array, Any]:
            number, source, target, constraint, kept = chunk
            edges = number * length + jnp.arange(length, dtype=jnp.int32)
            flowing = take(mass, source) + weight(edges, constraint)
            outflow, kept = gather(segment_logsumexp(flowing, target, self.width + 1)[:-1], kept)
            return lax.dynamic_update_slice_in_dim(mass, outflow, number * self.width, 0), kept

        roots = leading(jnp.arange(self.slots + 2) == self.slots, len(shape))
        start = jnp.broadcast_to(
            jnp.where(roots, 0, NOTHING).astype(dtype), (self.slots + 2, *shape)
        )
        held = None if held is None else held.reshape(chunks, self.width)
        numbers = jnp.arange(chunks, dtype=jnp.int32)
        mass, held = lax.scan(
            one_chunk, start, (numbers, self.source, self.target, self.constraint, held)
        )
        return mass, None if held is None else held.ravel()

    def of_input(self, input: Array) -> "Flow":
        """One of several stacked flows."""
        names = ("source", "target", "constraint", "active", "spent")
        edges = {name: getattr(self, name) for name in names}
        return replaced(self, **jax.tree.map(lambda table: take(table, input), edges))

    def of_candidates(self, numbers: Array) -> "Flow":
        return replaced(self, leaf=take(self.leaf, numbers), tied=take(self.tied, numbers))

    def under_gumbel_noise(self, values: Array, scale: Array) -> Array:
        """Each candidate's log-probability. The next constraint is a softmax over the active."""

        def weight(edges: Array, constraint: Array) -> Array:
            lead = (values[:, None] - take(values, constraint)) / jnp.maximum(scale, 1e-7)
            return -logsumexp(jnp.where(self.active[edges] > 0, lead, NOTHING))

        reached, _ = self.propagate(weight, lambda mass, _: (mass, None), None, (), values.dtype)
        return self.candidates(reached)

    def candidates(self, reached: Array) -> Array:
        """Each candidate's log-probability, from that of reaching each slot."""
        ends = jnp.array([0, NOTHING], reached.dtype)
        slots = jnp.concatenate([reached[: self.slots], ends])
        return take(slots, self.leaf) - jnp.log(self.tied.astype(reached.dtype))


def build_flow(automaton: Automaton, ties: np.ndarray) -> Flow:
    """One flow through all the tableaux."""
    level, arriving = _levels(automaton)
    states = np.argsort(level, kind="stable")[np.count_nonzero(level == 0) :]
    before = np.concatenate([[0], np.cumsum(arriving[states])])
    wanted = min(max(2 * automaton.depth, before[-1] // _CHUNK_EDGES, 1), 256 + automaton.depth)
    width = max(1, int(-(-len(states) // wanted)))
    length = max(-(-before[-1] // wanted), arriving.max(initial=1))
    levels, starts = level[states], [0]
    while starts[-1] < len(states):
        first = starts[-1]
        level_ends = np.searchsorted(levels, levels[first], side="right")
        edges_end = np.searchsorted(before, before[first] + length, side="right") - 1
        starts.append(int(min(first + width, level_ends, edges_end)))
    chunks = max(1, len(starts) - 1)
    chunk = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    return _laid_out(automaton, ties, states, chunk, (chunks,), width, length)


def build_flows_by_input(automaton: Automaton, ties: np.ndarray) -> Flow | None:
    """A flow for each tableau, stacked, whose chunks are its levels.

    None if the widest would take up half as much as the whole flow, or all of them too much.
    """
    level, arriving = _levels(automaton)
    states, chunks = np.flatnonzero(level), max(automaton.depth, 1)
    chunk = np.searchsorted(automaton.roots, states) * chunks + level[states] - 1
    width = int(np.bincount(chunk).max(initial=1))
    length = int(np.bincount(chunk, arriving[states]).max(initial=1))
    shape, edges = (len(automaton.roots), chunks), arriving.sum()
    if 2 * chunks * length > edges or math.prod(shape) * length > max(8 * edges, 2**22):
        return None
    order = np.argsort(chunk, kind="stable")
    return _laid_out(automaton, ties, states[order], chunk[order], shape, width, length)


def _levels(automaton: Automaton) -> tuple[np.ndarray, np.ndarray]:
    """For each state, its longest path from a root, and the number of edges into it."""
    arriving = np.bincount(automaton.successor[automaton.active], minlength=len(automaton.winner))
    return automaton.levels, arriving


def _laid_out(
    automaton: Automaton,
    ties: np.ndarray,
    states: np.ndarray,
    chunk: np.ndarray,
    shape: tuple[int, ...],
    width: int,
    length: int,
) -> Flow:
    """`states` are all but the roots, in the order of their `chunk`. The chunks have `shape`."""

    def places(chunk: np.ndarray) -> np.ndarray:
        return np.arange(len(chunk)) - np.searchsorted(chunk, chunk)

    active, slots = automaton.active, shape[-1] * width
    slot, chunk_of = np.full(len(active), slots), np.zeros(len(active), int)
    slot[states], chunk_of[states] = chunk % shape[-1] * width + places(chunk), chunk
    source, constraint = np.nonzero(active)
    target = automaton.successor[source, constraint]
    order = np.lexsort((slot[target], chunk_of[target]))
    source, constraint, target = source[order], constraint[order], target[order]
    place = chunk_of[target] * length + places(chunk_of[target])

    def chunked(values: np.ndarray, filler: int) -> np.ndarray:
        table = np.full((math.prod(shape) * length, *values.shape[1:]), filler, values.dtype)
        table[place] = values
        return table

    def numbers(values: np.ndarray, filler: int) -> np.ndarray:
        return chunked(values.astype(np.int32), filler).reshape(*shape, length)

    def marks(values: np.ndarray, filler: int) -> BitTable:
        table = BitTable.of(chunked(values, filler))
        words = table.words.reshape(*shape[:-1], -1, table.words.shape[-1])
        return BitTable(words, table.bits, table.columns)

    spent = active[source] & ~active[target]
    spent[np.arange(len(source)), constraint] = False
    leaf = np.full(len(ties), slots + 1, np.int32)
    leaves = np.flatnonzero(automaton.winner >= 0)
    leaf[automaton.winner[leaves]] = slot[leaves]
    return Flow(
        source=numbers(slot[source], slots),
        target=numbers(slot[target] % width, width),
        constraint=numbers(constraint, 0),
        active=marks(active[source], 1),
        spent=marks(spent, 0),
        leaf=leaf[ties],
        tied=np.bincount(ties)[ties].astype(np.int32),
        width=width,
    )
