"""Jarosz's reward-based learners for Stochastic Partial Orders."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

import equinox as eqx
import jax.numpy as jnp
from jax import Array

from otjax.errors import InputError, whole_number
from otjax.grammars import SPO
from otjax.learners.base import Clock, Counts, Learner
from otjax.learners.schedules import checked_schedule, current
from otjax.likelihood import posterior
from otjax.streams import stream
from otjax.tableaux.corpus import Corpus
from otjax.tableaux.data import Data

# The work of one step grows with the sixth power of the constraints at worst.
MAX_CONSTRAINTS = 100
MAX_SAMPLES = 100_000
# Keeps a vanishing probability from underflowing to 0, which would make it categorical.
_FLOOR = 1e-30


class RewardLearner(Learner):
    """A learner whose grammar is a Stochastic Partial Order, and which scores sampled rankings."""

    samples: Any = eqx.field(static=True, default=None)

    batching = "loop"

    def configured(self, data: Data, options: Mapping[str, Any]) -> Self:
        if not 2 <= len(data.constraints) <= MAX_CONSTRAINTS:
            raise InputError(
                f"{self.name} needs 2 to {MAX_CONSTRAINTS} constraints, and {data.name} has "
                f"{len(data.constraints)}. The error-driven learners have no such limit."
            )
        own = super().configured(data, options)
        return dataclasses.replace(own, samples=whole_number("samples", own.samples, 1, MAX_SAMPLES))

    def pack(self, data: Data) -> Corpus:
        return data.pack(exact=False)

    def init(self, corpus: Corpus, key: Array) -> SPO:
        return SPO.uniform(corpus)

    def rankings_per_step(self, corpus: Corpus) -> int:
        """As the published algorithm counts them: `samples` for each clamp."""
        return corpus.n_constraints * (corpus.n_constraints - 1) * self.samples


class BatchSPO(RewardLearner):
    """Each step sets P(A ≫ B) to the frequency-weighted mean of P(A ≫ B | d, g) over the data."""

    name: str = eqx.field(static=True, kw_only=True, default="spo-batch")

    defaults = {"samples": 50}
    default_steps = 1000
    check_every = 5

    def step(self, state: SPO, corpus: Corpus, key: Array, clock: Clock) -> tuple[SPO, Counts]:
        posteriors = posterior(state, corpus, key, self.samples)
        target = (corpus.weights[:, None, None] * posteriors).sum(axis=0)
        counts = {"data": (corpus.weights > 0).sum(), "rankings": self.rankings_per_step(corpus)}
        return moved(state, target, 1.0), counts


class OnlineSPO(RewardLearner):
    """Each step draws a datum, and moves P(A ≫ B) by `rate` towards P(A ≫ B | d, g)."""

    rate: Any = None
    name: str = eqx.field(static=True, kw_only=True, default="spo-online")

    defaults = {"samples": 50, "rate": 0.1}
    default_steps = 10_000
    check_every = 50

    def configured(self, data: Data, options: Mapping[str, Any]) -> Self:
        own = super().configured(data, options)
        return dataclasses.replace(own, rate=checked_schedule("rate", own.rate, most=1))

    def step(self, state: SPO, corpus: Corpus, key: Array, clock: Clock) -> tuple[SPO, Counts]:
        random = stream(key)
        target = posterior(state, corpus, random.child(0), self.samples, corpus.draw(random))
        counts = {"data": 1, "rankings": self.rankings_per_step(corpus)}
        return moved(state, target, current(self.rate, clock)), counts


def moved(grammar: SPO, target: Array, rate: Array | float) -> SPO:
    """The grammar moved `rate` of the way to `target`. Categorical pairs stay as they are."""
    old = grammar.pairwise
    new = jnp.maximum((1 - rate) * old + rate * target, _FLOOR)
    return SPO(jnp.where((old == 0) | (old.T == 0), old, new / (new + new.T)))
