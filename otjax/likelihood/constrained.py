"""Likelihoods of observed forms under a Stochastic Partial Order, by constrained sampling."""

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from otjax.errors import InputError
from otjax.grammars.spo import SPO, complete, holds, settle
from otjax.lanes import leading, once, take
from otjax.streams import Key, stream
from otjax.tableaux.conditions import GROUP
from otjax.tableaux.corpus import Corpus

SMOOTHING = 1e-4


def marginal(
    grammar: SPO, corpus: Corpus, key: Key, samples: int = 1000, datum: ArrayLike | None = None
) -> Array:
    """P(d | g) for every datum, or for the one given. One set of rankings serves all the data."""
    above = grammar.rankings(stream(key).child(jnp.arange(samples)))
    return count_wins(corpus, above, _total, datum) / samples


def clamped(
    grammar: SPO, corpus: Corpus, key: Key, samples: int = 50, datum: ArrayLike | None = None
) -> Array:
    """P(d | A ≫ B, g) at `[d, A, B]`, or at `[A, B]` for one given datum.

    A ≫ B is settled first and the rest is sampled, which is not the same as rejecting the samples
    with B ≫ A. A clamp that contradicts the categorical pairs has likelihood 0, as has A ≫ A.
    """
    count = corpus.n_constraints
    a, b = (index.astype(np.int32)[:, None] for index in np.triu_indices(count, 1))
    start = grammar.categorical()
    higher, lower = grammar.coins(stream(key).child(jnp.arange(samples)))
    free = complete(leading(start, 1), higher, lower)

    # All clamps share a sample's coins. Clamping a pair the way that the free ranking has it then
    # changes nothing, so only the reverse of each pair needs a ranking of its own.
    agrees = once(holds(take(free, b[:, 0]).swapaxes(0, 1), jnp.asarray(a)))
    first, second = jnp.where(agrees, b, a), jnp.where(agrees, a, b)
    reverse = complete(settle(leading(start, 2), first, second), higher[:, None], lower[:, None])
    above = once(jnp.concatenate([free[:, :, None], reverse], axis=2))

    def by_clamp(wins: Array) -> Array:
        as_drawn, reversed_ = wins[:, :1], wins[:, 1:]
        both = [jnp.where(agrees, as_drawn, reversed_), jnp.where(agrees, reversed_, as_drawn)]
        return jnp.concatenate([_total(one) for one in both] + [jnp.zeros((len(wins), 1))], axis=1)

    place = np.full((count, count), 2 * len(a))
    place[a, b], place[b, a] = np.arange(2 * len(a)).reshape(2, -1, 1)
    contradicted = holds(leading(start, 1), jnp.arange(count, dtype=start.dtype))
    counts = take(count_wins(corpus, above, by_clamp, datum), (..., place))
    return jnp.where(contradicted, 0, counts / samples)


def posterior(
    grammar: SPO, corpus: Corpus, key: Key, samples: int = 50, datum: ArrayLike | None = None
) -> Array:
    """P(A ≫ B | d, g) at `[d, A, B]`, or at `[A, B]` for one given datum: Jarosz's equation (2)."""
    likelihood = clamped(grammar, corpus, key, samples, datum)
    joint = smoothed_joint(likelihood, grammar.pairwise, samples)
    evidence = joint + joint.swapaxes(-1, -2)
    return joint / jnp.where(evidence > 0, evidence, 1)


def smoothed_joint(likelihood: Array, prior: Array, samples: int) -> Array:
    """The numerator of Bayes' law, with a little added to each count so that none is 0."""
    return (likelihood * samples + SMOOTHING) * prior


def count_wins(
    corpus: Corpus, above: Array, tally: Callable[[Array], Array], datum: ArrayLike | None = None
) -> Array:
    """`tally` the rankings under which each parse wins, and add up the parses of each datum."""
    conditions = corpus.conditions
    if conditions is None:
        raise InputError("These likelihoods need data packed with `conditions=True`.")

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
