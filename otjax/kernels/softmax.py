"""MaxEnt's odds over a set of candidates: their sum, their mean violations and a choice by them."""

import functools
import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from otjax.kernels.arrays import indices, take
from otjax.kernels.contests import Contest, each_tile
from otjax.kernels.queue import of_runs
from otjax.kernels.seam import Batch, Kernel, mapped, once
from otjax.kernels.tiles import TILE, Tiles

# A choice within a tile is first among groups of this many candidates.
_GROUP = 8


def _harmonies(contest: Contest, weights: Array, index: Array) -> tuple[Array, Array]:
    """A set's violations and minus its penalties, which are -inf for the padding."""
    counts = contest.violations[contest.sets.padded(index)].astype(weights.dtype)
    real = indices(contest.sets.largest) < take(contest.sets.size, index)
    return counts, jnp.where(real, -jnp.matmul(weights, counts, precision="highest"), -jnp.inf)


def _tile_odds(
    contest: Contest, tiles: Tiles, weights: Array, index: Array, number: Array
) -> tuple[Array, Array, Array]:
    """Some tiles, the least penalty in each, and the odds of its candidates against that one."""
    tile = once(take(tiles.first, index) + number)
    left = once(take(contest.sets.size, index) - number * TILE)
    penalties = once(
        jnp.where(indices(TILE) < left[:, None], tiles.penalties(weights, tile), jnp.inf)
    )
    least = once(penalties.min(axis=1))
    return tile, least, once(jnp.exp(least[:, None] - penalties))


def _moments(contest: Contest, weights: Array, index: Array) -> tuple[Array, Array]:
    """log Σ exp(−penalty) over a set, and the mean violations under those odds."""
    counts, harmonies = _harmonies(contest, weights, index)
    total = jax.nn.logsumexp(harmonies)
    return total, (counts * jnp.exp(harmonies - total)).sum(axis=1)


def _moments_in_tiles(
    batch: Batch, contest: Contest, weights: Array, index: Array
) -> tuple[Array, Array]:
    if (tiles := contest.tiles) is None or not contest.is_wide:
        return mapped(functools.partial(_moments, contest), batch)(weights, index)

    def of_tile(weights: Array, index: Array, number: Array) -> tuple[Array, Array]:
        tile, least, odds = _tile_odds(contest, tiles, weights, index, number)
        counts, total = once((take(tiles.violations, tile), odds.sum(axis=1)))
        return jnp.log(total) - least, once(once(counts * odds[:, None]).sum(axis=2)).T / total

    blank = jnp.array(-jnp.inf, weights.dtype), jnp.zeros(len(weights), weights.dtype)
    logs, means = each_tile(of_tile, contest.sets, batch, index, weights, blank)
    total = once(jax.nn.logsumexp(logs, axis=0))
    return total, once((means * once(jnp.exp(logs - total))[:, None]).sum(axis=0))


moments = Kernel(_moments, _moments_in_tiles, tables=1)


@jax.custom_jvp
def log_total(contest: Contest, weights: Array, index: Array) -> Array:
    """log Σ exp(−penalty) over a set. Its gradient comes out of the same pass."""
    return moments(contest, weights, index)[0]


@log_total.defjvp
def _(primals: tuple, tangents: tuple) -> tuple[Array, Array]:
    total, means = moments(*primals)
    return total, -(means * tangents[1]).sum()


def _choice(contest: Contest, weights: Array, index: Array, share: Array) -> Array:
    """The candidate at which a set's running total of probability passes a `share`."""
    running = jnp.cumsum(jax.nn.softmax(_harmonies(contest, weights, index)[1]))
    return _member(contest, index, (running <= share * running[-1]).sum(dtype=jnp.int32))


def _choice_in_tiles(
    batch: Batch, contest: Contest, weights: Array, index: Array, share: Array
) -> Array:
    """First a tile is chosen, then a group in it, and then a candidate in that."""
    tiles, runs = contest.tiles, indices(math.prod(batch))
    assert tiles is not None

    def of_tile(weights: Array, index: Array, number: Array) -> Array:
        _, least, odds = _tile_odds(contest, tiles, weights, index, number)
        return jnp.log(once(odds.sum(axis=1))) - least

    logs = each_tile(of_tile, contest.sets, batch, index, weights, jnp.float32(-jnp.inf))
    logs = logs.reshape(len(logs), -1)
    index, share = (jnp.broadcast_to(x, batch).ravel() for x in (index, share))
    number, share = _passing(once(jnp.exp(logs - once(logs.max(axis=0)))), share)
    odds = _tile_odds(contest, tiles, of_runs(weights, batch, runs), index, number)[2]
    group, share = _passing(once(once(odds.reshape(len(runs), -1, _GROUP).sum(axis=2)).T), share)
    within = once(take(odds.ravel(), runs * TILE + group * _GROUP + indices(_GROUP, 1)))
    place = number * TILE + group * _GROUP + _passing(within, share)[0]
    return _member(contest, index, place).reshape(batch)


def _passing(odds: Array, share: Array) -> tuple[Array, Array]:
    """The row in which each column's running total passes its share, and how far into that row."""
    if len(odds) > TILE:
        running = once(jnp.cumsum(odds, axis=0))
    else:
        # Quicker for a few rows, but quadratic in them.
        running = once(jnp.matmul(np.tri(len(odds), dtype=np.float32), odds, precision="highest"))
    point = jnp.minimum(share, 1 - 2.0**-22) * running[-1]
    row, runs = once((running <= point).sum(axis=0, dtype=jnp.int32)), indices(odds.shape[1])
    return row, once(
        jnp.maximum(1 - (take(running, (row, runs)) - point) / take(odds, (row, runs)), 0)
    )


def _member(contest: Contest, index: Array, place: Array) -> Array:
    return contest.sets.member(index, jnp.minimum(place, take(contest.sets.size, index) - 1))


choice = Kernel(_choice, _choice_in_tiles, tables=1)
