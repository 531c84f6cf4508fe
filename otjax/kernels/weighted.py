"""The candidate with the least penalty, and MaxEnt's sum over a set of candidates."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from otjax.kernels.arrays import indices, take
from otjax.kernels.bits import BitTable
from otjax.kernels.contests import Contest, at_random, each_tile, search
from otjax.kernels.seam import Batch, Kernel, mapped, once
from otjax.kernels.streams import Stream
from otjax.kernels.tiles import TILE, Tiles

# Penalties this close, relative to their size, are equal but for rounding.
_TIE_TOLERANCE = 2.0**-21


def _tied(penalties: Array, least: Array) -> Array:
    return penalties <= least + jnp.abs(least) * _TIE_TOLERANCE


def _noise(noise: Any, counts: Array, candidates: Array, random: Stream) -> Array:
    """`noise(violations, key)` for each candidate, whose key does not depend on its place."""
    keys = once(random.child(1)).child(candidates)
    shapes = (x.shape[-candidates.ndim :] for x in jax.tree.leaves((noise, keys)))
    each = mapped(
        lambda f, violations, child: f(violations, child.key()), jnp.broadcast_shapes(*shapes)
    )
    return each(noise, counts, keys)


def _least(contest: Contest, weights: Array, index: Array, random: Stream, noise: Any) -> Array:
    """The least weighted sum of violations, plus any `noise`. Ties are broken at random."""
    candidates = contest.sets.padded(index)
    penalties = jnp.matmul(weights, contest.violations[candidates], precision="highest")
    if noise is not None:
        noise = jax.tree.map(lambda x: x[..., None], noise)
        penalties += _noise(noise, contest.true_counts[candidates], candidates, random)
    return at_random(_tied(penalties, penalties.min()), candidates, random)


def _least_in_tiles(
    batch: Batch, contest: Contest, weights: Array, index: Array, random: Stream, noise: Any
) -> Array:
    arguments = (weights, random, noise)
    # One set under many weightings is vectorised over the weightings, and needs no tiles.
    if contest.tiles is None or index.size == 1 < weights[0].size:
        return search(
            functools.partial(_least_among, contest), contest.sets, batch, index, arguments
        )
    of_tile = functools.partial(_least_in_tile, contest, contest.tiles)
    blank = jnp.float32(jnp.inf), jnp.int32(0)
    penalties, candidates = each_tile(of_tile, contest.sets, batch, index, arguments, blank)
    return at_random(_tied(penalties, once(penalties.min(axis=0))), candidates, random)


def _least_among(contest: Contest, arguments: tuple, candidates: Array) -> Array:
    weights, random, noise = arguments
    penalties = _penalties(contest.violations, weights, candidates)
    if noise is not None:
        noise = jax.tree.map(lambda x: jnp.expand_dims(x, -candidates.ndim), noise)
        counts = contest.true_counts[candidates]
        penalties = once(penalties + _noise(noise, counts, candidates, random))
    return at_random(_tied(penalties, penalties.min(axis=0)), candidates, random)


def _penalties(violations: BitTable, weights: Array, candidates: Array) -> Array:
    words = violations.fetch(candidates)
    if violations.columns > 64:
        return once((violations.unpack(words) * weights[:, None]).sum(axis=0))
    # Counts that all runs share are unpacked just once.
    counts = (
        once(violations.unpack(words))
        if candidates[0].size == 1
        else [violations.unpack(words, k) for k in range(violations.columns)]
    )
    # Written out, the sum is one vectorised loop, with no array of products in between.
    terms = (counts[k] * weights[k] for k in range(violations.columns))
    return once(sum(terms, jnp.float32(0)))


def _tile_penalties(tiles: Tiles, weights: Array, tile: Array) -> tuple[Array, Array]:
    """The violations of some tiles, and their weighted sums, shape (tiles, TILE)."""
    counts = once(take(tiles.violations, tile))
    terms = (counts[:, k] * weights[k, :, None] for k in range(len(weights)))
    return counts, sum(terms, jnp.float32(0))


def _least_in_tile(
    contest: Contest, tiles: Tiles, arguments: tuple, index: Array, number: Array
) -> tuple[Array, Array]:
    tile = once(take(tiles.first, index) + number)
    counts, penalties = _tile_penalties(tiles, arguments[0], tile)
    random, noise = jax.tree.map(lambda x: x[..., None], arguments[1:])
    members = once(take(tiles.members, tile))
    if noise is not None:
        true = counts.swapaxes(0, 1) if contest.counts is None else contest.counts[members]
        penalties += _noise(noise, true.astype(jnp.float32), members, random)
    penalties = once(penalties)
    least = once(penalties.min(axis=1))
    # As `at_random`, but in one pass: the lowest bits of a random number carry its place.
    numbers = (random.word(members) | TILE) & ~np.uint32(TILE - 1) | np.arange(
        TILE, dtype=np.uint32
    )
    place = once(jnp.where(_tied(penalties, least[:, None]), numbers, 0)).max(axis=1) % TILE
    return least, take(tiles.members, (tile, place))


least_penalty = Kernel(_least, _least_in_tiles, tables=1)


def _moments(contest: Contest, weights: Array, index: Array) -> tuple[Array, Array]:
    """log Σ exp(−penalty) over a set, and the mean violations under those odds."""
    counts = contest.violations[contest.sets.padded(index)].astype(weights.dtype)
    real = indices(contest.sets.largest) < take(contest.sets.size, index)
    harmonies = jnp.where(real, -jnp.matmul(weights, counts, precision="highest"), -jnp.inf)
    total = jax.nn.logsumexp(harmonies)
    return total, (counts * jnp.exp(harmonies - total)).sum(axis=1)


def _moments_in_tiles(
    batch: Batch, contest: Contest, weights: Array, index: Array
) -> tuple[Array, Array]:
    if (tiles := contest.tiles) is None:
        return mapped(functools.partial(_moments, contest), batch)(weights, index)

    def of_tile(weights: Array, index: Array, number: Array) -> tuple[Array, Array]:
        counts, penalties = _tile_penalties(tiles, weights, once(take(tiles.first, index) + number))
        left = once(take(contest.sets.size, index) - number * TILE)
        penalties = once(jnp.where(indices(TILE) < left[:, None], penalties, jnp.inf))
        least = once(penalties.min(axis=1))
        odds = once(jnp.exp(least[:, None] - penalties))
        total = once(odds.sum(axis=1))
        return jnp.log(total) - least, once((counts * odds[:, None]).sum(axis=2)).T / total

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
