"""Testing the grammars of many runs: their predictions, and the one criterion of success."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from otjax.data.data import Data
from otjax.grammars import Grammar
from otjax.learners.training import TEST_STEP
from otjax.likelihood import is_exact, sampled
from otjax.likelihood.estimates import estimates
from otjax.run.blocks import Block, Sharded, each_run, everywhere
from otjax.run.progress import progress_bar
from otjax.run.steps import key_of
from otjax.tableaux.corpus import Corpus

CRITERION = 0.9
TEST_SAMPLES = 10_000
# Quick looks that spare the full test when a run is clearly not there yet.
_SCREENS = (16, 256)

Estimator = Callable[..., Array]


def least_probability(data: Data, language: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """For each run, the probability of the observed form that its grammar likes least."""
    return _of_observed(data, language, predictions).min(axis=1)


def _of_observed(data: Data, language: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    return np.where((data.frequencies > 0)[language], predictions, np.inf)


class Test(NamedTuple):
    """A run passes if no observed form is at or below the bar. `samples` are for each input."""

    how: Estimator
    samples: int
    bar: float
    worst_only: bool = False


def _tests(grammar: Grammar, corpus: Corpus) -> list[Test]:
    """The full test, after screens that turn most runs away more cheaply.

    Weights are sampled candidate by candidate, so a run is first tried on the form that did
    worst in its last test. All sampled tests begin with the same draws.
    """
    error = np.sqrt(CRITERION * (1 - CRITERION))
    quick = [Test(sampled, n, CRITERION - 4 * error / np.sqrt(n)) for n in _SCREENS]
    full = Test(estimates, TEST_SAMPLES, CRITERION)
    one_form = Test(sampled, TEST_SAMPLES, CRITERION, True)
    if grammar.ranked:
        return [*quick, full]
    if is_exact(grammar, corpus):
        return [full]
    return [quick[-1]._replace(worst_only=True), one_form, *quick, one_form, full]


@Sharded
def estimate(block: Block, count: Array, how: Estimator, corpus: Corpus, samples: int) -> Array:
    def of(run: Block) -> Array:
        key = jax.random.fold_in(key_of(run.seed), TEST_STEP)
        if "form" not in run.settings:
            return how(run.state, corpus, key, samples)
        form = run.settings["form"]
        shares = how(run.state, corpus, key, samples, corpus.input(form)[None])
        return jnp.ones_like(shares).at[form].set(shares[form])

    return each_run(of, block, count, in_turn=True)


class Tester:
    """Tests one learner's grammars, and remembers the predictions of those that pass."""

    def __init__(self, data: Data) -> None:
        self.data = data
        self.progress: bool | None = False
        self._passed: dict[int, np.ndarray] = {}
        self._worst_forms: dict[int, int] = {}
        self._corpus: Corpus | None = None

    def corpus(self, grammars: Grammar) -> Corpus:
        if self._corpus is None:
            self._corpus = everywhere(grammars.packed(self.data))
        return self._corpus

    def learned(self, grammars: Block, numbers: np.ndarray) -> np.ndarray:
        """Marks the runs that meet the criterion, by the test that their results will report."""
        rows = np.flatnonzero(~self.data.varies[grammars.language])
        if not len(rows):
            return np.zeros(len(numbers), bool)
        corpus = self.corpus(grammars.state)
        grammars = grammars._replace(state=grammars.state.condensed())
        first = (self.data.frequencies > 0).argmax(axis=1)[grammars.language]
        worst = np.array(list(map(self._worst_forms.get, numbers.tolist(), first)), np.int32)
        for how, samples, bar, worst_only in _tests(grammars.state, corpus):
            if not len(rows):
                break
            block = grammars._replace(settings={"form": worst}) if worst_only else grammars
            predictions = estimate.over(block, rows, True, how, corpus, samples)
            shares = _of_observed(self.data, grammars.language[rows], predictions)
            worst[rows], passed = shares.argmin(axis=1), shares.min(axis=1) > bar
            rows, predictions = rows[passed], predictions[passed]
        self._worst_forms.update(zip(numbers.tolist(), worst.tolist(), strict=True))
        if len(rows):
            self._passed.update(zip(numbers[rows].tolist(), predictions, strict=True))
        return np.isin(np.arange(len(numbers)), rows)

    def predictions(self, grammars: Block) -> np.ndarray:
        """P(overt form | input) under the final grammar of every run."""
        table = np.empty((len(grammars.seed), len(self.data.tableaux.forms)), np.float32)
        if len(rest := np.setdiff1d(np.arange(len(table)), list(self._passed))):
            corpus = self.corpus(grammars.state)
            grammars = grammars._replace(state=grammars.state.condensed())
            with progress_bar("testing", len(rest), self.progress) as tick:
                table[rest] = estimate.over(
                    grammars, rest, True, estimates, corpus, TEST_SAMPLES, tick=tick
                )
        for row, predictions in self._passed.items():
            table[row] = predictions
        return table

    def forget(self) -> None:
        self._passed.clear()
