"""The optimal candidate under a ranking."""

import functools

import jax.numpy as jnp
from jax import Array, lax

from otjax.kernels.arrays import take
from otjax.kernels.bits import BitTable
from otjax.kernels.contests import Contest, at_random, search
from otjax.kernels.seam import Batch, Kernel, once
from otjax.kernels.streams import Stream
from otjax.kernels.walks import walked_winner


def optimal(contest: Contest, ranking: Array, index: Array, random: Stream) -> Array:
    """The winner of set `index` when constraints with larger values dominate."""
    if contest.automaton is None:
        return _filtered(contest, ranking, index, random)
    winner = walked_winner(contest.automaton, ranking, index)
    if contest.ties is None:
        return winner
    place = (random.uniform(0) * take(contest.ties.size, winner)).astype(jnp.int32)
    return once(contest.ties.member(winner, place))


def _filter(contest: Contest, ranking: Array, index: Array, random: Stream) -> Array:
    """Each constraint in turn keeps the survivors that violate it least."""
    candidates = contest.sets.padded(index)

    def keep_best(alive: Array, counts: Array) -> tuple[Array, None]:
        return alive & (counts == jnp.where(alive, counts, jnp.inf).min()), None

    ordered = contest.violations[candidates][jnp.argsort(-ranking, stable=True)]
    return at_random(lax.scan(keep_best, candidates >= 0, ordered)[0], candidates, random)


def _in_tiles(
    batch: Batch, contest: Contest, ranking: Array, index: Array, random: Stream
) -> Array:
    best = functools.partial(_tournament, contest.violations)
    return search(best, contest.sets, batch, index, (ranking, random))


def _tournament(violations: BitTable, arguments: tuple[Array, Stream], candidates: Array) -> Array:
    """A knock-out: of two candidates, the highest constraint on which they differ decides."""
    ranking, random = arguments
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
    return at_random((words == best).all(axis=0), candidates, random)


_filtered = Kernel(_filter, _in_tiles, tables=1)
