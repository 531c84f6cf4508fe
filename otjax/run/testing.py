"""Testing the grammars of many runs: their predictions, and the one criterion of success."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from otjax.grammars import Grammar, NoisyHG, PlackettLuce, StochasticOT, ValuedGrammar
from otjax.likelihood import is_exact, log_forms, sampled
from otjax.likelihood.harmonic import between_two
from otjax.run.blocks import Block, Kernel, each_run, everywhere
from otjax.run.kernels import TEST_STEP
from otjax.run.progress import progress_bar
from otjax.streams import step_key
from otjax.tableaux.corpus import Corpus
from otjax.tableaux.data import Data

CRITERION = 0.9
TEST_SAMPLES = 10_000
# Quick looks that spare the full test when a run is clearly not there yet.
_SCREENS = (16, 256)

Estimator = Callable[..., Array]


def corpus_for(grammar: Grammar, data: Data) -> Corpus:
    """The data, packed with just what testing this kind of grammar needs."""
    return data.pack(
        ranked=grammar.ranked, conditions=False, exact=isinstance(grammar, StochasticOT)
    )


def well_scaled(grammar: Any) -> Any:
    """The grammar, or several stacked, in a form that loses nothing in float32."""
    return grammar.condensed() if type(grammar) in (StochasticOT, PlackettLuce) else grammar


def probabilities(grammar: Grammar, corpus: Corpus, key: Array, samples: int) -> Array:
    """P(overt form | input): exact wherever that exists, and sampled elsewhere."""
    if isinstance(grammar, ValuedGrammar) and is_exact(grammar, corpus):
        return jnp.exp(log_forms(grammar, corpus))
    estimate = sampled(grammar, corpus, key, samples)
    if not (type(grammar) is NoisyHG and not grammar.clipped):
        return estimate
    closed = between_two(
        jnp.asarray(grammar.values, jnp.float32), jnp.asarray(grammar.noise), corpus
    )
    closed = jnp.zeros_like(estimate).at[corpus.candidate_form].add(jnp.exp(closed))
    return jnp.where(exact_forms(grammar, corpus), closed, estimate)


def exact_forms(grammar: Grammar, corpus: Corpus) -> Array | bool:
    """Which of the values that `probabilities` gives are exact."""
    if type(grammar) is NoisyHG and not grammar.clipped:
        return corpus.production.sets.size[corpus.form_input] <= 2
    return is_exact(grammar, corpus)


def standard_errors(predicted: np.ndarray, exact: Any, samples: int) -> np.ndarray:
    """Binomial, with half a count added so that a sampled 0 or 1 does not pass for exact."""
    share = (predicted * samples + 0.5) / (samples + 1)
    return np.where(exact, 0, np.sqrt(share * (1 - share) / samples)).astype(np.float32)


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
    suspect_only: bool = False


def _tests(grammar: Grammar, corpus: Corpus) -> list[Test]:
    """The full test, after screens that turn most runs away more cheaply.

    Weights are sampled candidate by candidate, so a run is first tried on its *suspect*: the form
    that did worst in its last test. All sampled tests begin with the same draws.
    """
    error = np.sqrt(CRITERION * (1 - CRITERION))
    quick = [Test(sampled, n, CRITERION - 4 * error / np.sqrt(n)) for n in _SCREENS]
    full = Test(probabilities, TEST_SAMPLES, CRITERION)
    suspect = Test(sampled, TEST_SAMPLES, CRITERION, True)
    if grammar.ranked:
        return [*quick, full]
    if is_exact(grammar, corpus):
        return [full]
    return [quick[-1]._replace(suspect_only=True), suspect, *quick, suspect, full]


@Kernel
def estimate(block: Block, count: Array, how: Estimator, corpus: Corpus, samples: int) -> Array:
    def of(run: Block) -> Array:
        key = step_key(run.seed, jnp.int32(TEST_STEP))
        if "suspect" not in run.settings:
            return how(run.state, corpus, key, samples)
        form = run.settings["suspect"]
        shares = how(run.state, corpus, key, samples, corpus.input(form)[None])
        return jnp.ones_like(shares).at[form].set(shares[form])

    return each_run(of, block, count, in_turn=True)


class Tester:
    """Tests one learner's grammars, and remembers the predictions of those that pass."""

    def __init__(self, data: Data) -> None:
        self.data = data
        self.progress: bool | None = False
        self._passed: dict[int, np.ndarray] = {}
        self._suspects: dict[int, int] = {}
        self._corpus: Corpus | None = None

    def corpus(self, grammars: Grammar) -> Corpus:
        if self._corpus is None:
            self._corpus = everywhere(corpus_for(grammars, self.data))
        return self._corpus

    def learned(self, grammars: Block, numbers: np.ndarray) -> np.ndarray:
        """Marks the runs that meet the criterion, by the test that their results will report."""
        rows = np.flatnonzero(~self.data.varies[grammars.language])
        if not len(rows):
            return np.zeros(len(numbers), bool)
        corpus = self.corpus(grammars.state)
        grammars = grammars._replace(state=well_scaled(grammars.state))
        first = (self.data.frequencies > 0).argmax(axis=1)[grammars.language]
        suspects = np.array(list(map(self._suspects.get, numbers.tolist(), first)), np.int32)
        for how, samples, bar, suspect_only in _tests(grammars.state, corpus):
            if not len(rows):
                break
            block = grammars._replace(settings={"suspect": suspects}) if suspect_only else grammars
            predictions = estimate.over(block, rows, True, how, corpus, samples)
            own = _of_observed(self.data, grammars.language[rows], predictions)
            suspects[rows], passed = own.argmin(axis=1), own.min(axis=1) > bar
            rows, predictions = rows[passed], predictions[passed]
        self._suspects.update(zip(numbers.tolist(), suspects.tolist(), strict=True))
        if len(rows):
            self._passed.update(zip(numbers[rows].tolist(), predictions, strict=True))
        return np.isin(np.arange(len(numbers)), rows)

    def predictions(self, grammars: Block) -> np.ndarray:
        """P(overt form | input) under the final grammar of every run."""
        table = np.empty((len(grammars.seed), len(self.data.tableaux.forms)), np.float32)
        if len(rest := np.setdiff1d(np.arange(len(table)), list(self._passed))):
            corpus = self.corpus(grammars.state)
            grammars = grammars._replace(state=well_scaled(grammars.state))
            with progress_bar("testing", len(rest), self.progress) as tick:
                table[rest] = estimate.over(
                    grammars, rest, True, probabilities, corpus, TEST_SAMPLES, tick=tick
                )
        while self._passed:
            row, own = self._passed.popitem()
            table[row] = own
        return table
