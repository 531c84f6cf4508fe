"""Stochastic Partial Orders (Jarosz): a probability for the ranking of each pair."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from otjax.errors import InputError
from otjax.grammars.base import Grammar
from otjax.grammars.lexicon import Lexicon
from otjax.lanes import leading, once, take
from otjax.streams import Key, Stream, stream
from otjax.tableaux.bits import pack_words
from otjax.tableaux.conditions import word_size
from otjax.tableaux.corpus import Corpus

# A pair's number and its coin must leave enough of a 32-bit word to shuffle the pairs by.
MAX_CONSTRAINTS = 256


class SPO(Grammar):
    """`pairwise[a, b]` is P(a ≫ b). A probability of exactly 1 is a categorical ranking.

    Both P(a ≫ b) and P(b ≫ a) are stored, because float32 keeps a small probability accurate
    long after its complement has been rounded to 1.

    To sample, the pairs are visited in random order. One that is still open is settled by its
    coin, and the order is closed under transitivity. The parameters are therefore not the
    marginals of the sampled rankings.
    """

    model = "spo"
    pairwise: Any
    lexicon: Lexicon | None = None

    @classmethod
    def uniform(cls, corpus: Corpus) -> "SPO":
        """Every pair and feature at 0.5, except for the data's a priori rankings."""
        pairwise = (1 - jnp.eye(corpus.n_constraints, dtype=jnp.float32)) / 2
        if corpus.a_priori is not None:
            fixed = jnp.asarray(corpus.a_priori) > 0
            pairwise = jnp.where(fixed | fixed.T, fixed, pairwise)
        return cls(pairwise, Lexicon.uniform(corpus.words) if corpus.words else None)

    def underlying(self, corpus: Corpus, input: Array, key: Key) -> Array:
        if self.lexicon is None or corpus.words is None:
            return super().underlying(corpus, input, key)
        return self.lexicon.underlying(corpus.words, input, stream(key))

    def draw(self, key: Key) -> Array:
        """For each constraint, the number of constraints that it dominates."""
        above = self.rankings(key)
        return once(len(above) - lax.population_count(above).sum(axis=1).astype(jnp.float32))

    def positions(self) -> Array:
        """For each constraint, the sum of its probabilities of dominating the others."""
        return jnp.sum(self.pairwise, axis=1)

    def rankings(self, key: Key) -> Array:
        """Total orders as bit masks, shape (constraints, words, *key.shape).

        The mask of a constraint holds itself and all that dominate it.
        """
        random = stream(key)
        return complete(leading(self.categorical(), random.first.ndim), *self.coins(random))

    def categorical(self) -> Array:
        """The transitive closure of the categorical pairs, as bit masks."""
        pairwise = jnp.asarray(self.pairwise)
        count = len(pairwise)
        reach = ((pairwise == 0) & (pairwise.T > 0) | jnp.eye(count, dtype=bool)).astype(
            jnp.float32
        )
        for _ in range((count - 1).bit_length()):
            reach = jnp.minimum(jnp.matmul(reach, reach, precision="highest"), 1)
        singles = singletons(count)
        return jnp.where(reach[:, :, None] > 0, singles, 0).sum(axis=1, dtype=singles.dtype)

    def coins(self, random: Stream) -> tuple[Array, Array]:
        """The higher and lower constraint of every pair, in the order of the visit.

        Both have shape (pairs, *lanes).
        """
        pairwise = jnp.asarray(self.pairwise, jnp.float32)
        if len(pairwise) > MAX_CONSTRAINTS:
            raise InputError(
                f"Stochastic Partial Orders are limited to {MAX_CONSTRAINTS} constraints, "
                f"not {len(pairwise)}."
            )
        a, b = np.triu_indices(len(pairwise), 1)
        forward, backward = pairwise[a, b], pairwise[b, a]
        # The coin is tossed for the rarer order, whose probability is the accurate one.
        rarer = jnp.minimum(forward, backward) / (forward + backward)
        threshold, rare_is_backward = once(
            ((rarer * 2.0**32).astype(jnp.uint32), backward < forward)
        )
        axes = random.first.ndim
        pair = leading(jnp.arange(len(a), dtype=jnp.uint32), axes)
        rare = random.word(2 * pair) < leading(threshold, axes)
        flipped = rare == leading(rare_is_backward, axes)
        bits = (2 * len(a) - 1).bit_length()
        tickets = random.word(2 * pair + 1) >> bits << bits | 2 * pair | flipped
        outcome = (_sorted(once(tickets)) & (2**bits - 1)).astype(jnp.int32)
        ends = np.column_stack([a, b]).astype(np.int32)
        return once((take(ends.ravel(), outcome), take(ends[:, ::-1].ravel(), outcome)))


def _sorted(tickets: Array) -> Array:
    """Sort distinct numbers along the first axis."""
    if len(tickets) > 500 or len(tickets) == 0:
        return jnp.sort(tickets, axis=0, stable=False)

    # Selection is quadratic, but unlike XLA's sort it is vectorised over the lanes.
    def next_smallest(floor: Array, _: None) -> tuple[Array, Array]:
        smallest = (tickets - floor).min(axis=0) + floor
        return smallest + 1, smallest

    return lax.scan(next_smallest, jnp.zeros_like(tickets[0]), length=len(tickets))[1]


def singletons(count: int) -> np.ndarray:
    """The bit mask of each single constraint, shape (constraints, words)."""
    return pack_words(np.eye(count, dtype=bool), 1, word_size(count))


def holds(masks: Array, constraint: Array) -> Array:
    """Whether masks of shape (..., words, *lanes) contain each lane's constraint."""
    size, axis = 8 * masks.dtype.itemsize, masks.ndim - constraint.ndim - 1
    bit = jnp.ones((), masks.dtype) << (constraint % size).astype(masks.dtype)
    word = _select(
        [lax.index_in_dim(masks, w, axis, False) for w in range(masks.shape[axis])],
        constraint // size,
    )
    return word & bit != 0


def _select(rows: list[Array], index: Array) -> Array:
    """`rows[index]` lane by lane. Selects are vectorised, where a gather would not be."""
    chosen = rows[0]
    for number, row in enumerate(rows[1:], 1):
        chosen = jnp.where(index == number, row, chosen)
    return chosen


def settle(above: Array, higher: Array, lower: Array) -> Array:
    """Add `higher` ≫ `lower` and all that follows from it, unless the reverse already holds."""
    higher, lower = higher.astype(above.dtype), lower.astype(above.dtype)
    if above.shape[1] == 1:
        over, under = _select(list(above), higher), holds(above, lower)
    else:
        # A chain of selects this long would no longer be vectorised.
        rows = leading(jnp.arange(len(above), dtype=above.dtype), above.ndim - 1)
        over, under = once((jnp.where(rows == higher, above, 0).max(axis=0), holds(above, lower)))
    gained = once(jnp.where(holds(over, lower), 0, over))
    return above | jnp.where(under[:, None], gained, 0)


def complete(above: Array, higher: Array, lower: Array) -> Array:
    """Settle every pair in turn."""
    lanes = jnp.broadcast_shapes(above.shape[2:], higher.shape[1:])
    above = jnp.broadcast_to(above, above.shape[:2] + lanes)
    return lax.scan(lambda above, pair: (settle(above, *pair), None), above, (higher, lower))[0]
