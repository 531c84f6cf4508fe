"""Likelihoods of observed forms under a Stochastic Partial Order, by constrained sampling."""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from otjax.compiled import on_cpu
from otjax.errors import InputError, whole_number
from otjax.grammars.lexicon import Lexicon
from otjax.grammars.spo import SPO, complete, holds, settle
from otjax.lanes import leading, once, take
from otjax.streams import Key, stream
from otjax.tableaux.conditions import GROUP
from otjax.tableaux.corpus import Corpus

SMOOTHING = 1e-4
_CACHED_BYTES = 200_000


def marginal(
    grammar: SPO, corpus: Corpus, key: Key, samples: int = 1000, datum: ArrayLike | None = None
) -> Array:
    """P(d | g) for every datum, or for the one given. One set of rankings serves all the data."""
    evaluations = Evaluations.of(grammar, key, samples)
    return count_wins(corpus, evaluations.masks, total, datum) / samples


class Evaluations(NamedTuple):
    """Sampled rankings as bit masks, and with a lexicon the sampled value of each feature."""

    above: Array
    features: Array | None

    @classmethod
    def of(cls, grammar: SPO, key: Key, samples: int) -> "Evaluations":
        random = stream(key).child(jnp.arange(samples))
        return cls(
            grammar.rankings(random),
            grammar.lexicon.draw(random.child(0)) if grammar.lexicon else None,
        )

    @property
    def masks(self) -> Array:
        """What `Conditions` test: after the constraints, a row for each setting of a feature."""
        if self.features is None:
            return self.above
        settings = jnp.stack([~self.features, self.features], axis=1).astype(self.above.dtype)
        rows = settings.reshape(-1, 1, *self.above.shape[2:])
        return once(jnp.concatenate([self.above, jnp.repeat(rows, self.above.shape[1], axis=1)]))


def clamped(
    grammar: SPO, corpus: Corpus, key: Key, samples: int = 50, datum: ArrayLike | None = None
) -> Array:
    """P(d | A ≫ B, g) at `[d, A, B]`, or at `[A, B]` for one given datum.

    A ≫ B is settled first and the rest is sampled, which is not the same as rejecting the samples
    with B ≫ A. A clamp that contradicts the categorical pairs has likelihood 0, as has A ≫ A.
    """
    return _clamp_counts(grammar, corpus, key, samples, datum)[0] / samples


def posterior(
    grammar: SPO, corpus: Corpus, key: Key, samples: int = 50, datum: ArrayLike | None = None
) -> Array:
    """P(A ≫ B | d, g) at `[d, A, B]`, or at `[A, B]` for one given datum: Jarosz's equation (2)."""
    return posteriors(grammar, corpus, key, samples, datum).pairwise


def posteriors(
    grammar: SPO,
    corpus: Corpus,
    key: Key,
    samples: int = 50,
    datum: ArrayLike | None = None,
    sets: int = 1,
) -> SPO:
    """The posterior of every parameter, those of a lexicon included, in the grammar's own shape.

    Unless a datum is given, each array has a leading axis of data. The parameters are dealt among
    `sets` independent sets of samples, and only those of one set have correlated errors.
    """
    sets = whole_number("sets", sets, 1, corpus.n_constraints**2)
    pairs, features = _clamp_counts(grammar, corpus, key, samples, datum, sets)
    joint = (pairs + SMOOTHING) * grammar.pairwise
    evidence = joint + joint.swapaxes(-1, -2)
    pairwise = joint / jnp.where(evidence > 0, evidence, 1)
    if grammar.lexicon is None:
        return SPO(pairwise)
    joint = (features + SMOOTHING) * grammar.lexicon.probabilities
    return SPO(pairwise, Lexicon(joint / joint.sum(axis=-1, keepdims=True)))


def _clamp_counts(
    grammar: SPO, corpus: Corpus, key: Key, samples: int, datum: ArrayLike | None, sets: int = 1
) -> tuple[Array, Array]:
    """Matches under each clamp: of pairs, shape (..., A, B), and of features, (..., feature, 2).

    The two clamps of a parameter share a sample's coins. Clamping it the way that the free sample
    has it then changes nothing, so only the reverse needs an evaluation of its own.
    """

    def dealt(parameters: np.ndarray) -> Array:
        """The parameter that each row and sample clamps: p is in row p // sets, set p % sets."""
        rows = np.resize(parameters.astype(np.int32), (-(-len(parameters) // sets), sets))
        return jnp.repeat(rows, samples, axis=1)

    count, random = corpus.n_constraints, stream(key).child(jnp.arange(sets * samples))
    pairs, start = np.triu_indices(count, 1), grammar.categorical()
    a, b = map(dealt, pairs)
    higher, lower = grammar.coins(random)
    free = complete(leading(start, 1), higher, lower)
    agrees = once(holds(jnp.take_along_axis(free, b[:, None], axis=0).swapaxes(0, 1), a))
    first, second = jnp.where(agrees, b, a), jnp.where(agrees, a, b)
    reverse = _clamped_rankings(start, first, second, higher, lower)
    rankings, features = [free[:, :, None], reverse], None
    each_feature = np.arange(corpus.words.n_features if corpus.words else 0)
    if grammar.lexicon is not None:
        drawn = grammar.lexicon.draw(random.child(0))
        flipped = dealt(np.arange(len(drawn)))
        flips = jnp.pad(flipped, [(1 + len(a), 0), (0, 0)], constant_values=-1)
        features = drawn[:, None] ^ (flips == leading(jnp.arange(len(drawn)), 2))
        rankings.append(jnp.repeat(free[:, :, None], len(flipped), axis=2))
        agrees = jnp.concatenate([agrees, jnp.take_along_axis(drawn, flipped, axis=0)])

    def by_clamp(wins: Array) -> Array:
        as_drawn, reversed_ = wins[:, :1], wins[:, 1:]
        off, on = jnp.where(agrees, reversed_, as_drawn), jnp.where(agrees, as_drawn, reversed_)
        return jnp.stack([total(own.reshape(len(own), -1, samples)) for own in (off, on)], axis=-1)

    masks = Evaluations(once(jnp.concatenate(rankings, axis=2)), features).masks
    counts = count_wins(corpus, masks, by_clamp, datum)
    pair = np.zeros((count, count), np.int32)
    pair[pairs] = pair[pairs[::-1]] = np.arange(len(pairs[0]))
    of_pairs = take(counts, (..., pair, 1 - np.tri(count, dtype=np.int32)))
    contradicted = holds(leading(start, 1), jnp.arange(count, dtype=start.dtype))
    return jnp.where(contradicted, 0, of_pairs), counts[..., len(a) * sets + each_feature, :]


def _clamped_rankings(
    start: Array, first: Array, second: Array, higher: Array, lower: Array
) -> Array:
    """Settle `first` ≫ `second`, shape (clamps, samples), and then the rest by the coins."""

    def some(clamps: tuple[Array, Array]) -> Array:
        return complete(settle(leading(start, 2), *clamps), higher[:, None], lower[:, None])

    clamps, samples = first.shape
    size = max(1, _CACHED_BYTES // (start.size * start.dtype.itemsize * samples))
    if size >= clamps or not on_cpu():
        return some((first, second))
    # The masks are rewritten once for every pair, so they must stay in the cache.
    rows = np.resize(np.arange(clamps), (-(-clamps // size), size))
    masks = jnp.moveaxis(lax.map(some, (take(first, rows), take(second, rows))), 0, 2)
    return masks.reshape(*start.shape, -1, samples)[:, :, :clamps]


def count_wins(
    corpus: Corpus, above: Array, tally: Callable[[Array], Array], datum: ArrayLike | None = None
) -> Array:
    """`tally` the rankings under which each parse wins, and add up the parses of each datum."""
    conditions = corpus.conditions
    if conditions is None:
        raise InputError("These likelihoods need data packed with `conditions=True`.")

    if len(above) != corpus.n_constraints + (2 * corpus.words.n_features if corpus.words else 0):
        raise InputError("The grammar's constraints and lexicon are not those of the data.")

    def tallied(parses: Array) -> Array:
        counts = tally(conditions.wins(above, parses))
        return counts * leading(take(conditions.share, parses), counts.ndim - 1)

    if datum is not None:
        return tallied(take(conditions.of_form, corpus.form(jnp.asarray(datum)))).sum(axis=0)
    parses = take(conditions.of_language, corpus.language)
    counts = lax.map(tallied, parses.reshape(-1, GROUP))
    counts = counts.reshape(len(parses), *counts.shape[2:])
    totals = jnp.zeros((len(corpus.weights), *counts.shape[1:]), counts.dtype)
    return totals.at[take(conditions.datum, corpus.language)].add(counts)


def total(wins: Array) -> Array:
    return wins.sum(axis=-1, dtype=jnp.int32).astype(jnp.float32)
