"""Jarosz's reward-based learners for Stochastic Partial Orders."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array

from otjax.errors import InputError, whole_number
from otjax.grammars import SPO, Lexicon
from otjax.learners.base import Clock, Counts, Learner
from otjax.learners.schedules import checked_schedule, current
from otjax.likelihood import posteriors
from otjax.streams import stream
from otjax.tableaux.corpus import Corpus
from otjax.tableaux.data import Data

# The work of one step grows with the sixth power of the constraints at worst.
MAX_CONSTRAINTS = 100
MAX_SAMPLES = 100_000
# Keeps a vanishing probability from underflowing to 0, which would make it categorical.
_FLOOR = 1e-30


class RewardLearner(Learner):
    """A learner whose grammar is a Stochastic Partial Order, and which scores sampled rankings.

    Where the data leave underlying forms open, it learns a lexicon too, except in its first
    `phonotactic` steps.
    """

    samples: Any = eqx.field(static=True, default=None)
    phonotactic: Any = None

    batching = "loop"
    learns_lexicon = True

    def configured(self, data: Data, options: Mapping[str, Any]) -> Self:
        if not 2 <= len(data.constraints) <= MAX_CONSTRAINTS:
            raise InputError(
                f"{self.name} needs 2 to {MAX_CONSTRAINTS} constraints, and {data.name} has "
                f"{len(data.constraints)}. The error-driven learners have no such limit."
            )
        own = super().configured(data, options)
        if own.phonotactic and not data.morphology:
            raise InputError("A phonotactic phase needs data whose underlying forms are learned.")
        if "rate" in own.defaults:
            own = dataclasses.replace(own, rate=checked_schedule("rate", vars(own)["rate"], most=1))  # type: ignore[call-arg]
        return dataclasses.replace(
            own,
            samples=whole_number("samples", own.samples, 1, MAX_SAMPLES),
            phonotactic=np.asarray(
                whole_number("phonotactic", own.phonotactic, 0, 2**31 - 1), np.int32
            ),
        )

    def pack(self, data: Data) -> Corpus:
        return data.pack(exact=False)

    def init(self, corpus: Corpus, key: Array) -> SPO:
        return SPO.uniform(corpus)

    def rankings_per_step(self, corpus: Corpus) -> int:
        """As the published algorithm counts them: `samples` for each clamp."""
        features = corpus.words.n_features if corpus.words else 0
        return (corpus.n_constraints * (corpus.n_constraints - 1) + 2 * features) * self.samples

    def moved(self, grammar: SPO, target: SPO, rate: Array | float, clock: Clock) -> SPO:
        """The grammar moved `rate` of the way to `target`. Categorical pairs stay as they are."""

        def towards(old: Array, aim: Array, rate: Array | float) -> Array:
            return jnp.maximum((1 - rate) * old + rate * aim, _FLOOR)

        old, new = grammar.pairwise, towards(grammar.pairwise, target.pairwise, rate)
        pairwise = jnp.where((old == 0) | (old.T == 0), old, new / (new + new.T))
        if grammar.lexicon is None or target.lexicon is None:
            return SPO(pairwise)
        rate = jnp.where(clock.step < self.phonotactic, 0, rate)
        new = towards(grammar.lexicon.probabilities, target.lexicon.probabilities, rate)
        return SPO(pairwise, Lexicon(new / new.sum(axis=1, keepdims=True)))


class BatchSPO(RewardLearner):
    """Each step sets P(A ≫ B) to the frequency-weighted mean of P(A ≫ B | d, g) over the data.

    A feature of the lexicon is averaged over the words that contain its morpheme.
    """

    name: str = eqx.field(static=True, kw_only=True, default="spo-batch")

    defaults = {"samples": 50, "phonotactic": 0}
    default_steps = 1000
    check_every = 5
    # Independent sets of samples. With one, a lucky sample pulls every pair its way, and more runs
    # settle wrongly. More than these cost time and gain nothing.
    sets: ClassVar[int] = 11

    def step(self, state: SPO, corpus: Corpus, key: Array, clock: Clock) -> tuple[SPO, Counts]:
        sets = min(self.sets, math.comb(corpus.n_constraints, 2))
        each, weights = posteriors(state, corpus, key, self.samples, sets=sets), corpus.weights
        target = SPO((weights[:, None, None] * each.pairwise).sum(axis=0))
        if corpus.words is not None and each.lexicon is not None and state.lexicon is not None:
            words = corpus.input(corpus.form(jnp.arange(len(weights))))
            relevant = (weights[:, None] * corpus.words.contain(words))[:, :, None]
            mean = (relevant * each.lexicon.probabilities).sum(axis=0) / relevant.sum(axis=0)
            unseen = relevant.sum(axis=0) == 0
            target = SPO(
                target.pairwise, Lexicon(jnp.where(unseen, state.lexicon.probabilities, mean))
            )
        counts: Counts = {"data": (weights > 0).sum(), "rankings": self.rankings_per_step(corpus)}
        return self.moved(state, target, 1.0, clock), counts


class OnlineSPO(RewardLearner):
    """Each step draws a datum, and moves P(A ≫ B) by `rate` towards P(A ≫ B | d, g)."""

    rate: Any = None
    name: str = eqx.field(static=True, kw_only=True, default="spo-online")

    defaults = {"samples": 50, "rate": 0.1, "phonotactic": 0}
    default_steps = 10_000
    check_every = 50

    def step(self, state: SPO, corpus: Corpus, key: Array, clock: Clock) -> tuple[SPO, Counts]:
        random = stream(key)
        target = posteriors(state, corpus, random.child(0), self.samples, corpus.draw(random))
        counts: Counts = {"data": 1, "rankings": self.rankings_per_step(corpus)}
        return self.moved(state, target, current(self.rate, clock), clock), counts
