"""A fold over a learner's steps, which tallies the errors that it makes, and when."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from otjax.data.data import Data
from otjax.grammars import Grammar
from otjax.kernels.arrays import take
from otjax.learners.base import Clock, Info, Learner
from otjax.learners.schedules import current
from otjax.tableaux.corpus import Corpus


class Tally(NamedTuple):
    """`errors[0]` counts the updates that each error caused. `errors[1]` and `errors[2]` say when
    it caused its last, in updates and in steps. `drift[q]` is each constraint's movement in the
    q-th quarter of the run, in units of plasticity.
    """

    learner: Any
    total: Array
    errors: Array
    drift: tuple[Array, ...]


class Tallied(Learner):
    """Learns exactly as `learner` does, whose steps report a `trial`.

    An *error* is an observed form and a candidate produced for it, numbered as in
    `Data.comparisons`; without hidden structure, that is an ERC.
    """

    learner: Learner
    offset: np.ndarray
    size: int

    @classmethod
    def of(cls, learner: Learner, data: Data) -> "Tallied":
        forms, candidates = data.comparisons()
        offset = np.zeros(len(data.tableaux.forms), np.int32)
        offset[forms] = np.arange(len(forms)) - candidates
        return cls(learner, offset, len(forms), name=learner.label)

    def pack(self, data: Data) -> Corpus:
        return self.learner.pack(data)

    def init(self, corpus: Corpus, key: Array) -> Tally:
        return self._empty(self.learner.init(corpus, key), corpus)

    def init_from(self, grammar: Grammar, corpus: Corpus, key: Array) -> Tally:
        return self._empty(self.learner.init_from(grammar, corpus, key), corpus)

    def _empty(self, state: Any, corpus: Corpus) -> Tally:
        errors = jnp.zeros((3, self.size), jnp.int32)
        return Tally(
            state, jnp.int32(0), errors, (jnp.zeros(corpus.n_constraints, jnp.float32),) * 4
        )

    def grammar(self, state: Tally, clock: Clock) -> Grammar:
        return self.learner.grammar(state.learner, clock)

    def step(self, state: Tally, corpus: Corpus, key: Array, clock: Clock) -> tuple[Tally, Info]:
        after, info = self.learner.step(state.learner, corpus, key, clock)
        trial = info["trial"]
        total, error = state.total + trial.update, take(self.offset, trial.form) + trial.produced
        before = take(state.errors, (slice(None), error))
        counts = jnp.where(trial.update, jnp.stack([before[0] + 1, total, clock.step + 1]), before)
        errors = state.errors.at[:, error].set(counts, mode="promise_in_bounds")
        old, new = (self.learner.grammar(s, clock).positions() for s in (state.learner, after))
        moved = (new - old) / jnp.maximum(trial.plasticity, 1e-30)
        now = current(np.arange(4), clock)
        drift = tuple(sum_ + (now == at) * moved for at, sum_ in enumerate(state.drift))
        return Tally(after, total, errors, drift), info

    def records(self, state: Tally) -> dict[str, Any]:
        updates, last_update, last_step = state.errors.swapaxes(0, 1)
        tallies = {"updates": updates, "last_update": last_update, "last_step": last_step}
        return {
            **self.learner.records(state.learner),
            **tallies,
            "drift": np.stack(state.drift, axis=1),
        }
