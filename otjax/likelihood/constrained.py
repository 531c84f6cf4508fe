"""Likelihoods of observed forms under a Stochastic Partial Order, by constrained sampling."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from otjax import random
from otjax.errors import InputError, whole_number
from otjax.grammars.lexicon import Lexicon
from otjax.grammars.spo import SPO
from otjax.kernels.arrays import indices, leading, take
from otjax.kernels.conditions import GROUP
from otjax.kernels.orders import complete, holds, settle
from otjax.kernels.seam import once
from otjax.tableaux.corpus import Corpus

SMOOTHING = 1e-4


class Evaluations(NamedTuple):
    """Sampled rankings, with any underlying forms. Make them with `Evaluations.of`."""

    above: Array
    features: Array | None

    @classmethod
    def of(cls, grammar: SPO, key: Array, samples: int) -> "Evaluations":
        """This many samples from an SPO."""
        _require_spo(grammar)

        def one(key: Array) -> "Evaluations":
            return cls(grammar.order(key), _features(grammar, key))

        return jax.vmap(one, out_axes=-1)(jax.random.split(random.fast(key), samples))

    def matches(self, corpus: Corpus, datum: ArrayLike | None = None) -> Array:
        """P(d | sample), which is 0 or 1 but for ties: shape (data, samples), or for one datum."""
        return _count_wins(corpus, self, lambda wins: wins.astype(jnp.float32), datum)

    def frequencies(self, weights: Array) -> SPO:
        """The share of each order of a pair, and of each feature, by weights that sum to 1."""

        def share(marks: Array) -> Array:
            return jnp.matmul(marks.astype(jnp.float32), weights, precision="highest")

        constraints = jnp.arange(len(self.above), dtype=self.above.dtype)
        pairwise = share(holds(self.above[:, :, None], constraints[:, None])).T
        pairwise *= 1 - jnp.eye(len(pairwise), dtype=jnp.float32)
        if self.features is None:
            return SPO(pairwise)
        return SPO(pairwise, Lexicon(share(jnp.stack([~self.features, self.features], 1))))

    @property
    def _masks(self) -> Array:
        """What `Conditions` test: after the constraints, a row for each setting of a feature."""
        if self.features is None:
            return self.above
        settings = jnp.stack([~self.features, self.features], axis=1).astype(self.above.dtype)
        rows = settings.reshape(-1, 1, *self.above.shape[2:])
        return once(jnp.concatenate([self.above, jnp.repeat(rows, self.above.shape[1], axis=1)]))


def _require_spo(grammar: SPO) -> None:
    if not grammar.samples_by_pairs:
        raise InputError(f"{type(grammar).__name__} does not draw as an SPO does. Use `sampled`.")


def _features(grammar: SPO, key: Array) -> Array | None:
    return None if grammar.lexicon is None else grammar.lexicon.draw(jax.random.fold_in(key, 0))


def marginal(
    grammar: SPO, corpus: Corpus, key: Array, samples: int = 1000, datum: ArrayLike | None = None
) -> Array:
    """An estimate of P(d | g).

    Args:
        grammar: An SPO.
        corpus: From `Data.pack`.
        key: A JAX key.
        samples: How many rankings.
        datum: One datum. By default all are served, by the same rankings.

    Returns:
        A share for every datum, or for the one given.
    """
    return _count_wins(corpus, Evaluations.of(grammar, key, samples), _total, datum) / samples


def clamped(
    grammar: SPO, corpus: Corpus, key: Array, samples: int = 50, datum: ArrayLike | None = None
) -> Array:
    """An estimate of P(d | A ≫ B, g).

    A ≫ B is settled first and the rest is sampled, which is not the same as rejecting the samples
    with B ≫ A. A clamp that contradicts the categorical pairs has likelihood 0, as has A ≫ A.

    Args:
        grammar: An SPO.
        corpus: From `Data.pack`.
        key: A JAX key.
        samples: Rankings for each clamp.
        datum: One datum. By default all are served, by the same rankings.

    Returns:
        An array indexed `[d, A, B]`, or `[A, B]` for one given datum.
    """
    return _clamp_counts(grammar, corpus, key, samples, datum)[0] / samples


def posterior(
    grammar: SPO, corpus: Corpus, key: Array, samples: int = 50, datum: ArrayLike | None = None
) -> Array:
    """P(A ≫ B | d, g) ∝ P(d | A ≫ B, g) P(A ≫ B | g): Jarosz's equation (2).

    Args:
        grammar: An SPO.
        corpus: From `Data.pack`.
        key: A JAX key.
        samples: Rankings for each clamp.
        datum: One datum. By default all are served, by the same rankings.

    Returns:
        An array indexed `[d, A, B]`, or `[A, B]` for one given datum.
    """
    return posteriors(grammar, corpus, key, samples, datum).pairwise


def posteriors(
    grammar: SPO,
    corpus: Corpus,
    key: Array,
    samples: int = 50,
    datum: ArrayLike | None = None,
    sets: int = 1,
) -> SPO:
    """The posterior of every parameter, those of a lexicon included.

    Args:
        grammar: An SPO.
        corpus: From `Data.pack`.
        key: A JAX key.
        samples: Rankings for each clamp.
        datum: One datum. By default all are served, by the same rankings.
        sets: Independent sets of samples among which the parameters are divided. Only those of
            one set have correlated errors.

    Returns:
        An SPO, whose arrays have a leading axis of data unless a datum is given.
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
    grammar: SPO, corpus: Corpus, key: Array, samples: int, datum: ArrayLike | None, sets: int = 1
) -> tuple[Array, Array]:
    """Matches under each clamp: of pairs, shape (..., A, B), and of features, (..., feature, 2).

    The two clamps of a parameter share a sample's coins. Clamping it the way that the free sample
    has it then changes nothing, so only the reverse needs an evaluation of its own.
    """
    _require_spo(grammar)

    def by_sample(parameters: np.ndarray) -> Array:
        """The parameter that each row and sample clamps: p is in row p // sets, set p % sets."""
        rows = np.resize(parameters.astype(np.int32), (-(-len(parameters) // sets), sets))
        return jnp.repeat(rows, samples, axis=1)

    count, start = corpus.n_constraints, grammar.categorical()
    pairs = np.triu_indices(count, 1)
    each_feature = np.arange(corpus.words.n_features if corpus.words else 0)

    def one_sample(key: Array, a: Array, b: Array) -> tuple[Evaluations, Array, Array]:
        """The free evaluation; whether it has each a ≫ b; and the rankings that reverse those."""
        coins = grammar.coins(key)
        free = complete(start, *coins)
        agrees = once(holds(take(free, b).T, a))
        reverse = jax.vmap(lambda a, b: complete(settle(start, a, b), *coins), out_axes=-1)
        reversals = reverse(jnp.where(agrees, b, a), jnp.where(agrees, a, b))
        return Evaluations(free, _features(grammar, key)), agrees, reversals

    keys = jax.random.split(random.fast(key), sets * samples)
    (free, features), agrees, reverse = jax.vmap(one_sample, -1, -1)(keys, *map(by_sample, pairs))
    rankings, first_feature = [free[:, :, None], reverse], len(agrees) * sets
    if features is not None:
        flipped = by_sample(each_feature)
        flips = jnp.pad(flipped, [(1 + len(agrees), 0), (0, 0)], constant_values=-1)
        agrees = jnp.concatenate([agrees, jnp.take_along_axis(features, flipped, axis=0)])
        features = features[:, None] ^ (flips == indices(len(features), 2))
        rankings.append(jnp.repeat(free[:, :, None], len(flipped), axis=2))
    evaluations = Evaluations(once(jnp.concatenate(rankings, axis=2)), features)

    def by_clamp(wins: Array) -> Array:
        as_drawn, reversed_ = wins[:, :1], wins[:, 1:]
        off, on = jnp.where(agrees, reversed_, as_drawn), jnp.where(agrees, as_drawn, reversed_)
        return jnp.stack([_total(x.reshape(len(x), -1, samples)) for x in (off, on)], axis=-1)

    counts = _count_wins(corpus, evaluations, by_clamp, datum)
    pair = np.zeros((count, count), np.int32)
    pair[pairs] = pair[pairs[::-1]] = np.arange(len(pairs[0]))
    of_pairs = take(counts, (..., pair, 1 - np.tri(count, dtype=np.int32)))
    contradicted = holds(leading(start, 1), jnp.arange(count, dtype=start.dtype))
    return jnp.where(contradicted, 0, of_pairs), counts[..., first_feature + each_feature, :]


def _count_wins(
    corpus: Corpus, sample: Evaluations, tally: Callable[[Array], Array], datum: ArrayLike | None
) -> Array:
    """`tally` the rankings under which each parse wins, and add up the parses of each datum."""
    conditions, above = corpus.conditions, sample._masks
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


def _total(wins: Array) -> Array:
    return wins.sum(axis=-1, dtype=jnp.int32).astype(jnp.float32)
