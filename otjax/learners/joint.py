"""A reward learner that scores each sampled ranking on all the data at once."""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from otjax.grammars import SPO, Lexicon
from otjax.grammars.spo import holds
from otjax.lanes import take
from otjax.learners.base import Clock, Counts
from otjax.learners.reward import RewardLearner
from otjax.learners.schedules import current
from otjax.likelihood.constrained import Evaluations, count_wins
from otjax.tableaux.corpus import Corpus


class JointState(NamedTuple):
    """The grammar in training and the best so far. `mark` is the loss at the last progress."""

    grammar: SPO
    mark: Array
    stalled: Array
    best: SPO
    best_loss: Array


class JointSPO(RewardLearner):
    """A cross-entropy method that rewards whole rankings, and so escapes local optima.

    Each step samples rankings from the grammar and scores each by the data that it matches. A form
    counts for more while the grammar produces it too seldom, which makes the learner match
    frequencies. The rankings are weighted by a softmax of their scores, as sharply as helps the
    likelihood while an `elite` share of them still counts. P(A ≫ B) then moves by `rate` towards
    its weighted frequency.

    After `patience` steps in which the loss has not fallen by the share `progress`, training
    starts afresh. The learner's grammar is always the best that it has had.
    """

    rate: Any = None
    elite: float = 0.03
    slack: float = 0.15
    patience: float = 4.0
    progress: float = 0.05
    name: str = eqx.field(static=True, kw_only=True, default="spo-joint")

    defaults = {"samples": 512, "rate": 0.7, "phonotactic": 0}
    default_steps = 1000
    check_every = 2

    def init(self, corpus: Corpus, key: Array) -> JointState:  # type: ignore[override]
        start, worst = SPO.uniform(corpus), jnp.float32(jnp.inf)
        return JointState(start, worst, jnp.int32(0), start, worst)

    def grammar(self, state: JointState, clock: Clock) -> SPO:
        return state.best

    def step(
        self, state: JointState, corpus: Corpus, key: Array, clock: Clock
    ) -> tuple[JointState, Counts]:
        sample = Evaluations.of(state.grammar, key, self.samples)
        matches = count_wins(corpus, sample.masks, lambda wins: wins.astype(jnp.float32))
        loss, tilt = self._weighted(matches, corpus)
        grammar = self.moved(
            state.grammar, _frequencies(sample, tilt), current(self.rate, clock), clock
        )
        # The lexicon stands still in a phonotactic phase, so the loss cannot be expected to fall.
        progressed = (loss < state.mark * (1 - self.progress)) | (clock.step <= self.phonotactic)
        stalled = jnp.where(progressed, 0, state.stalled + 1)
        restart = stalled >= self.patience
        going_on = (grammar, jnp.where(progressed, loss, state.mark), stalled)
        best = _either(loss < state.best_loss, (state.grammar, loss), state[3:])
        state = JointState(*_either(restart, self.init(corpus, key)[:3], going_on), *best)
        return state, {
            "data": (corpus.weights > 0).sum(),
            "rankings": self.samples,
            "restarts": restart,
        }

    def _weighted(self, matches: Array, corpus: Corpus) -> tuple[Array, Array]:
        """The grammar's divergence from the data, and a weight for each sampled ranking."""
        weights, floor = corpus.weights, 1 / self.samples
        input = corpus.input(corpus.form(jnp.arange(len(weights))))
        share = take(jax.ops.segment_sum(weights, input, corpus.n_inputs), input)
        observed, predicted = weights / share, matches.mean(axis=1) + floor
        loss = (weights * jnp.log((observed + floor) / predicted)).sum()
        score = _dot(share * jnp.log1p(observed / (self.slack * predicted)), matches)
        score = (score - score.max()) / (score.std() + 1e-12)
        tilts = jax.nn.softmax(2.0 ** jnp.arange(-6, 6, 0.5)[:, None] * score, axis=1)
        enough = 1 / (tilts**2).sum(axis=1) >= self.elite * self.samples
        fit = (weights * jnp.log(_dot(tilts, matches.T) + floor)).sum(axis=1)
        return loss, tilts[jnp.argmax(jnp.where(enough, fit, -jnp.inf))]


def _frequencies(sample: Evaluations, weights: Array) -> SPO:
    """How often each pair is ranked each way, and each feature is set, in a weighted sample."""
    constraints = jnp.arange(len(sample.above), dtype=sample.above.dtype)
    pairwise = _dot(holds(sample.above[:, :, None], constraints[:, None]), weights).T
    if sample.features is None:
        return SPO(pairwise)
    return SPO(pairwise, Lexicon(_dot(jnp.stack([~sample.features, sample.features], 1), weights)))


def _dot(a: Array, b: Array) -> Array:
    return jnp.matmul(a.astype(jnp.float32), b, precision="highest")


def _either(condition: Array, first: Any, second: Any) -> Any:
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), first, second)
