"""An error-driven learner that also tallies which errors it makes, and when."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from otjax.compensated import Compensated
from otjax.grammars import ValuedGrammar
from otjax.lanes import leading, take
from otjax.learners.base import Clock, Counts, Learner
from otjax.learners.error_driven import ErrorDriven
from otjax.learners.schedules import current
from otjax.tableaux.corpus import Corpus
from otjax.tableaux.data import Data


class Tally(NamedTuple):
    """`errors[0]` counts the updates that each error caused. `errors[1]` and `errors[2]` say when
    it caused its last, in updates and in steps. `drift[q]` is each constraint's movement in the
    q-th quarter of the run, in units of plasticity.
    """

    values: Compensated
    total: Array
    errors: Array
    drift: Array


class Tallied(Learner):
    """Learns exactly as `learner` does. An *error* is an observed form and a candidate produced
    for it, numbered as in `Data.comparisons`; without hidden structure, that is an ERC.
    """

    learner: ErrorDriven
    offset: np.ndarray
    empty: np.ndarray

    batching = "broadcast"

    @classmethod
    def of(cls, learner: ErrorDriven, data: Data) -> "Tallied":
        forms, candidates = data.comparisons()
        offset = np.zeros(len(data.tableaux.forms), np.int32)
        offset[forms] = np.arange(len(forms)) - candidates
        return cls(learner, offset, np.zeros((3, len(forms)), np.int32))

    def pack(self, data: Data) -> Corpus:
        return self.learner.pack(data)

    def init(self, corpus: Corpus, key: Array) -> Tally:
        values = self.learner.init(corpus, key)
        return Tally(
            values,
            jnp.int32(0),
            jnp.asarray(self.empty),
            jnp.zeros((4, len(values.high)), jnp.float32),
        )

    def grammar(self, state: Tally, clock: Clock) -> ValuedGrammar:
        return self.learner.grammar(state.values, clock)

    def step(self, state: Tally, corpus: Corpus, key: Array, clock: Clock) -> tuple[Tally, Counts]:
        trial = self.learner.trial(state.values, corpus, key, clock)
        values = self.learner.update(state.values, corpus, trial, clock)
        total = state.total + trial.parse.update
        error = take(self.offset, trial.attempt.form) + trial.attempt.produced
        cell = (slice(None), error, *jnp.indices(error.shape, sparse=True))
        before = take(state.errors, cell)
        after = jnp.stack([before[0] + 1, total, jnp.broadcast_to(clock.step + 1, total.shape)])
        errors = state.errors.at[cell].set(
            jnp.where(trial.parse.update, after, before), mode="promise_in_bounds"
        )
        plasticity = jnp.maximum(current(self.learner.plasticity, clock), 1e-30)
        moved = values.minus(state.values) / plasticity
        now = leading(jnp.arange(4), moved.ndim) == current(np.arange(4), clock)
        return Tally(values, total, errors, state.drift + now * moved), trial.counts()

    def records(self, state: Tally) -> dict[str, Any]:
        updates, last_update, last_step = state.errors.swapaxes(0, 1)
        return {
            "updates": updates,
            "last_update": last_update,
            "last_step": last_step,
            "drift": state.drift,
        }
