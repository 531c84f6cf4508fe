"""Partial orders as bit masks, and sampling total orders from pairwise probabilities.

An order has shape (constraints, words). The mask of a constraint holds itself and all that
dominate it.
"""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from otjax.kernels.arrays import indices, leading, take
from otjax.kernels.bits import pack_words
from otjax.kernels.conditions import word_size
from otjax.kernels.seam import Batch, Kernel, once
from otjax.kernels.streams import Stream

# A pair's number and its coin must leave enough of a 32-bit word to shuffle the pairs by.
MAX_CONSTRAINTS = 256
_CACHED_BYTES = 200_000
# A sample whose clamps have this many bytes of masks fills the vector units alone.
_ALONE_BYTES = 30_000


def closure(dominated: Array) -> Array:
    """The order that follows from `dominated[a, b]`, which marks that b dominates a."""
    count = len(dominated)
    reach = (dominated | jnp.eye(count, dtype=bool)).astype(jnp.float32)
    for _ in range((count - 1).bit_length()):
        reach = jnp.minimum(jnp.matmul(reach, reach, precision="highest"), 1)
    singles = pack_words(np.eye(count, dtype=bool), 1, word_size(count))
    return jnp.where(reach[:, :, None] > 0, singles, 0).sum(axis=1, dtype=singles.dtype)


def holds(masks: Array, constraint: Array) -> Array:
    """Whether masks of shape (..., words, *constraint.shape) contain the constraint."""
    size, axis = 8 * masks.dtype.itemsize, masks.ndim - constraint.ndim - 1
    bit = jnp.ones((), masks.dtype) << (constraint % size).astype(masks.dtype)
    words = [lax.index_in_dim(masks, w, axis, False) for w in range(masks.shape[axis])]
    return _select(words, constraint // size) & bit != 0


def _select(rows: list[Array], index: Array) -> Array:
    """`rows[index]` run by run. Selects are vectorised, where a gather would not be."""
    chosen = rows[0]
    for number, row in enumerate(rows[1:], 1):
        chosen = jnp.where(index == number, row, chosen)
    return chosen


def _shuffled_coins(pairwise: Array, random: Stream) -> Array:
    """For each pair, a random number to sort by, whose lowest bits are the pair and its coin."""
    a, b = np.triu_indices(len(pairwise), 1)
    forward, backward = pairwise[a, b], pairwise[b, a]
    # The coin is tossed for the rarer order, whose probability is the accurate one.
    rarer = jnp.minimum(forward, backward) / (forward + backward)
    threshold, rare_is_backward = once(((rarer * 2.0**32).astype(jnp.uint32), backward < forward))
    axes = random.first.ndim
    pair = indices(len(a), axes).astype(jnp.uint32)
    rare = random.word(2 * pair) < leading(threshold, axes)
    flipped = rare == leading(rare_is_backward, axes)
    bits = (2 * len(a) - 1).bit_length()
    return once(random.word(2 * pair + 1) >> bits << bits | 2 * pair | flipped)


def _ends(count: int, coins: Array) -> tuple[Array, Array]:
    ends = np.column_stack(np.triu_indices(count, 1)).astype(np.int32)
    outcome = (coins & (2 ** (ends.size - 1).bit_length() - 1)).astype(jnp.int32)
    return once((take(ends.ravel(), outcome), take(ends[:, ::-1].ravel(), outcome)))


def _toss(pairwise: Array, random: Stream) -> tuple[Array, Array]:
    """The higher and the lower constraint of every pair, the pairs in random order."""
    return _ends(len(pairwise), jnp.sort(_shuffled_coins(pairwise, random), axis=0, stable=False))


def _toss_by_selection(_: Batch, pairwise: Array, random: Stream) -> tuple[Array, Array]:
    if not 0 < math.comb(len(pairwise), 2) <= 500:
        return _toss(pairwise, random)
    coins = _shuffled_coins(pairwise, random)

    # Selection is quadratic, but unlike XLA's sort it is vectorised over the samples.
    def next_smallest(floor: Array, _: None) -> tuple[Array, Array]:
        smallest = (coins - floor).min(axis=0) + floor
        return smallest + 1, smallest

    ordered = lax.scan(next_smallest, jnp.zeros_like(coins[0]), length=len(coins))[1]
    return _ends(len(pairwise), ordered)


def _settle(above: Array, higher: Array, lower: Array) -> Array:
    """Add `higher` ≫ `lower` and all that follows from it, unless the reverse already holds."""
    gained = jnp.where(holds(above[higher], lower), 0, above[higher])
    return above | jnp.where(holds(above, lower)[:, None], gained, 0)


def _settle_by_selects(above: Array, higher: Array, lower: Array) -> Array:
    higher, lower = higher.astype(above.dtype), lower.astype(above.dtype)
    if above.shape[1] == 1:
        over, under = _select(list(above), higher), holds(above, lower)
    else:
        # A chain of selects this long would no longer be vectorised.
        rows = leading(jnp.arange(len(above), dtype=above.dtype), above.ndim - 1)
        over, under = once((jnp.where(rows == higher, above, 0).max(axis=0), holds(above, lower)))
    gained = once(jnp.where(holds(over, lower), 0, over))
    return above | jnp.where(under[:, None], gained, 0)


def _complete(above: Array, higher: Array, lower: Array) -> Array:
    """Settle every pair in turn."""
    return lax.scan(lambda above, pair: (_settle(above, *pair), None), above, (higher, lower))[0]


def _complete_in_cache(batch: Batch, above: Array, higher: Array, lower: Array) -> Array:
    def complete(above: Array) -> Array:
        return lax.scan(lambda a, pair: (_settle_by_selects(a, *pair), None), above, pairs)[0]

    above, pairs = jnp.broadcast_to(above, above.shape[:2] + batch), (higher, lower)
    if len(batch) < 2 or higher.shape[1] > 1 or above.nbytes <= _CACHED_BYTES:
        return complete(above)
    if above.nbytes >= _ALONE_BYTES * math.prod(batch[1:]):
        return _complete_in_turn(above, higher, lower)
    # The masks are rewritten once for every pair, so those in hand must stay in the cache.
    size = max(1, _CACHED_BYTES * batch[0] // above.nbytes)
    rows = np.resize(np.arange(batch[0], dtype=np.int32), (-(-batch[0] // size), size))
    parts = lax.map(lambda rows: complete(take(above, (slice(None), slice(None), rows))), rows)
    return jnp.moveaxis(parts, 0, 2).reshape(*above.shape[:2], -1, *batch[1:])[:, :, : batch[0]]


def _complete_in_turn(above: Array, higher: Array, lower: Array) -> Array:
    """One sample at a time, under all its clamps. Most pairs are settled already in every one."""
    shape, size = above.shape, 8 * above.dtype.itemsize

    def has(masks: Array, constraint: Array) -> Array:
        word = lax.dynamic_index_in_dim(masks, constraint // size, masks.ndim - 2, False)
        return word >> (constraint % size).astype(word.dtype) & 1

    def one_pair(above: Array, pair: tuple[Array, Array]) -> tuple[Array, None]:
        over, under = (lax.dynamic_index_in_dim(above, end, 0, False) for end in pair)
        is_open = once(1 - (has(over, pair[1]) | has(under, pair[0])))

        def settled(above: Array) -> Array:
            gained, below = once((over * is_open, has(above, pair[1])))
            return above | jnp.where(below[:, None] > 0, gained, 0)

        return lax.cond(is_open.max() > 0, settled, lambda above: above, above), None

    def one_sample(sample: tuple[Array, Array, Array]) -> Array:
        return lax.scan(one_pair, sample[0], sample[1:])[0]

    ends = (
        jnp.broadcast_to(x[:, 0], (len(x), *shape[3:])).reshape(len(x), -1).T
        for x in (higher, lower)
    )
    samples = jnp.moveaxis(above.reshape(*shape[:3], -1), -1, 0), *ends
    return jnp.moveaxis(lax.map(one_sample, samples), 0, -1).reshape(shape)


toss = Kernel(_toss, _toss_by_selection, tables=1)
settle = Kernel(_settle, lambda _, *arguments: _settle_by_selects(*arguments))
complete = Kernel(_complete, _complete_in_cache)
