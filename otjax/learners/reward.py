"""Jarosz's reward-based learners for Stochastic Partial Orders."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from otjax import random
from otjax.data.data import Data
from otjax.errors import InputError, whole_number
from otjax.grammars import SPO, Grammar, Lexicon
from otjax.learners import orders
from otjax.learners.base import Clock, Info, Learner
from otjax.learners.schedules import checked_schedule, current
from otjax.likelihood import posteriors
from otjax.options import require_optimiser
from otjax.parts import as_pytree
from otjax.tableaux.corpus import Corpus

# The work of one step grows with the sixth power of the constraints at worst.
MAX_CONSTRAINTS = 100
MAX_SAMPLES = 100_000
# Keeps a vanishing probability from underflowing to 0, which would make it categorical.
_FLOOR = 1e-30


class RewardLearner(Learner):
    """A learner whose grammar is a Stochastic Partial Order, and which scores sampled rankings.

    Where the data leave underlying forms open, it learns a lexicon too.

    Args:
        samples: The rankings for each estimate.
        phonotactic: The first steps, in which the lexicon stands still. By default none.
    """

    samples: Any = eqx.field(static=True, default=None)
    phonotactic: Any = None

    defaults = {"samples": 50, "phonotactic": 0}
    default_runs = 10
    learns_lexicon = True

    def configured(self, data: Data, options: Mapping[str, Any] | None = None) -> Self:
        if not 2 <= len(data.constraints) <= MAX_CONSTRAINTS:
            raise InputError(
                f"{self.label} needs 2 to {MAX_CONSTRAINTS} constraints, and {data.name} has "
                f"{len(data.constraints)}. The error-driven learners have no such limit."
            )
        filled = super().configured(data, options)
        if filled.phonotactic and not data.morphology:
            raise InputError("A phonotactic phase needs data whose underlying forms are learned.")
        phase = whole_number("phonotactic", np.asarray(filled.phonotactic).item(), 0, 2**31 - 1)
        checked: dict[str, Any] = {
            "samples": whole_number("samples", filled.samples, 1, MAX_SAMPLES),
            "phonotactic": np.asarray(phase, np.int32),
        }
        if "rate" in self.defaults:
            checked["rate"] = checked_schedule("rate", filled.setting("rate"), most=1)
        if "order" in self.defaults:
            checked["order"] = orders.numbered(filled.setting("order"), data)
        return dataclasses.replace(filled, **checked)

    def pack(self, data: Data) -> Corpus:
        # A subclass may ask anything of the corpus.
        if not type(self).__module__.startswith("otjax."):
            return data.pack()
        return data.pack(weighted=False, exact=False, parsing=False, every_form=False)

    def init(self, corpus: Corpus, key: Array) -> Any:
        return self.started(SPO.uniform(corpus))

    def init_from(self, grammar: Any, corpus: Corpus, key: Array) -> Any:
        if not grammar.samples_by_pairs:
            raise InputError(f"{self.label} starts from an SPO, not from {grammar.model}.")
        return self.started(SPO(grammar.pairwise, grammar.lexicon).within(corpus))

    def started(self, grammar: SPO) -> Any:
        """The first state, given the first grammar. By default it is that grammar."""
        return grammar

    def rankings_per_step(self, corpus: Corpus) -> int:
        """As the published algorithm counts them: `samples` for each clamp."""
        features = corpus.words.n_features if corpus.words else 0
        return (corpus.n_constraints * (corpus.n_constraints - 1) + 2 * features) * self.setting(
            "samples"
        )

    def moved(self, grammar: SPO, target: SPO, rate: Array | float, clock: Clock) -> SPO:
        """The grammar moved `rate` of the way to `target`. Categorical pairs stay as they are."""

        def towards(old: Array, aim: Array, rate: Array | float) -> Array:
            return jnp.maximum((1 - rate) * old + rate * aim, _FLOOR)

        old, new = grammar.pairwise, towards(grammar.pairwise, target.pairwise, rate)
        pairwise = jnp.where((old == 0) | (old.T == 0), old, new / (new + new.T))
        if grammar.lexicon is None or target.lexicon is None:
            return SPO(pairwise)
        rate = jnp.where(clock.step < self.setting("phonotactic"), 0, rate)
        new = towards(grammar.lexicon.probabilities, target.lexicon.probabilities, rate)
        return SPO(pairwise, Lexicon(new / new.sum(axis=1, keepdims=True)))


class BatchSPO(RewardLearner):
    """Jarosz's (2015) batch Expectation Driven Learning.

    Each step sets P(A ≫ B) ← Σ P(d) P(A ≫ B | d, g), over the data d. A feature of the lexicon is
    averaged over the words that contain its morpheme.

    Args:
        samples: The rankings for each clamp; 50 by default.
        phonotactic: The first steps, in which the lexicon stands still. By default none.

    Examples:
        >>> learner = otjax.BatchSPO(samples=200)
    """

    name: str = eqx.field(static=True, kw_only=True, default="spo-batch")

    default_steps = 1000
    check_every = 5
    # Independent sets of samples. With one, a lucky sample pulls every pair its way, and more runs
    # settle wrongly. More than these cost time and gain nothing.
    sets: ClassVar[int] = 11

    def step(self, state: SPO, corpus: Corpus, key: Array, clock: Clock) -> tuple[SPO, Info]:
        sets = min(self.sets, math.comb(corpus.n_constraints, 2))
        each, weights = (
            posteriors(state, corpus, key, self.setting("samples"), sets=sets),
            corpus.weights,
        )
        target = SPO((weights[:, None, None] * each.pairwise).sum(axis=0))
        if corpus.words is not None and each.lexicon is not None and state.lexicon is not None:
            words = corpus.input(corpus.form(jnp.arange(len(weights))))
            relevant = (weights[:, None] * corpus.words.contain(words))[:, :, None]
            mean = (relevant * each.lexicon.probabilities).sum(axis=0) / relevant.sum(axis=0)
            unseen = relevant.sum(axis=0) == 0
            target = SPO(
                target.pairwise, Lexicon(jnp.where(unseen, state.lexicon.probabilities, mean))
            )
        counts = {"data": (weights > 0).sum(), "rankings": self.rankings_per_step(corpus)}
        return self.moved(state, target, 1.0, clock), counts


class _Optimised(NamedTuple):
    grammar: SPO
    optimiser: Any


class OnlineSPO(RewardLearner):
    """Jarosz's (2015) online Expectation Driven Learning.

    Each step draws a datum d, and sets P(A ≫ B) ← (1 − rate) P(A ≫ B) + rate × P(A ≫ B | d, g).

    Args:
        samples: The rankings for each clamp; 50 by default.
        phonotactic: The first steps, in which the lexicon stands still. By default none.
        rate: A number, one for each of several equal stages, or a function of the step. By default
            0.1, or with an optimiser 1.
        optimiser: Any optax transformation. Its gradient is the probabilities less their
            posteriors, and its updates give the target in place of those. The state is then a pair
            of the grammar and the optimiser's.
        order: That of the data, as for `ErrorDriven`. By default they are drawn by frequency.

    Examples:
        >>> learner = otjax.OnlineSPO(rate=0.25)
    """

    rate: Any = eqx.field(default=None, converter=as_pytree)
    optimiser: Any = eqx.field(static=True, default=None)
    order: Any = eqx.field(default=None, converter=as_pytree)
    name: str = eqx.field(static=True, kw_only=True, default="spo-online")

    defaults = {**RewardLearner.defaults, "rate": None, "optimiser": None, "order": None}
    default_steps = 10_000
    check_every = 50

    def __check_init__(self) -> None:
        require_optimiser(self.optimiser)

    def setting(self, name: str) -> Any:
        if name == "rate" and self.rate is None:
            return 1.0 if self.optimiser else 0.1
        return super().setting(name)

    def started(self, grammar: SPO) -> Any:
        return _Optimised(grammar, self.optimiser.init(grammar)) if self.optimiser else grammar

    def grammar(self, state: Any, clock: Clock) -> Grammar:
        return state.grammar if self.optimiser else state

    def step(self, state: Any, corpus: Corpus, key: Array, clock: Clock) -> tuple[Any, Info]:
        key, grammar = random.fast(key), state.grammar if self.optimiser else state
        datum = orders.next_datum(self.order, corpus, key, clock)
        samples, rate = self.setting("samples"), current(self.setting("rate"), clock)
        target = posteriors(grammar, corpus, jax.random.fold_in(key, 0), samples, datum)
        counts = {"data": 1, "rankings": self.rankings_per_step(corpus)}
        if not self.optimiser:
            return self.moved(grammar, target, rate, clock), counts
        gradient = jax.tree.map(jnp.subtract, grammar, target)
        updates, memory = self.optimiser.update(gradient, state.optimiser, grammar)
        target = jax.tree.map(lambda p, change: jnp.clip(p + change, 0, 1), grammar, updates)
        return _Optimised(self.moved(grammar, target, rate, clock), memory), counts
