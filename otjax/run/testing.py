"""Testing the grammars of many runs: their predictions, and the one criterion of success."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from otjax.grammars import Grammar, NoisyHG, StochasticOT, ValuedGrammar
from otjax.likelihood import is_exact, log_forms, sampled
from otjax.likelihood.harmonic import between_two
from otjax.run.blocks import Block, Kernel, each_run, everywhere
from otjax.run.kernels import TEST_STEP
from otjax.streams import step_key
from otjax.tableaux.corpus import Corpus
from otjax.tableaux.data import Data

CRITERION = 0.9
TEST_SAMPLES = 10_000
# Quick looks that spare the full test when a run is clearly not there yet.
_SCREENS = (16, 256)

Estimator = Callable[[Grammar, Corpus, Array, int], Array]


def corpus_for(grammar: Grammar, data: Data) -> Corpus:
    """The data, packed with just what testing this kind of grammar needs."""
    return data.pack(
        ranked=grammar.ranked, conditions=False, exact=isinstance(grammar, StochasticOT)
    )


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
    return np.where((data.frequencies > 0)[language], predictions, np.inf).min(axis=1)


def _weakest(grammar: Grammar, corpus: Corpus, key: Array, samples: int) -> Array:
    """The full test of the two observed forms that look weakest at a glance, and 1 for the rest."""
    forms = corpus.form(jnp.arange(len(corpus.weights)))
    glance = jnp.where(corpus.weights > 0, sampled(grammar, corpus, key, _SCREENS[-1])[forms], 2)
    weakest = forms[jnp.argsort(glance)[:2]]
    tested = sampled(grammar, corpus, key, samples, corpus.input(weakest))
    return jnp.ones_like(tested).at[weakest].set(tested[weakest])


def _screens(grammar: Grammar, corpus: Corpus) -> list[tuple[Estimator, int, float]]:
    """Estimators, with their samples and the bars that they set. Exact harmonies need none."""
    if not grammar.ranked and is_exact(grammar, corpus):
        return []
    error = np.sqrt(CRITERION * (1 - CRITERION))
    screens: list[tuple[Estimator, int, float]] = [
        (sampled, n, CRITERION - 4 * error / np.sqrt(n)) for n in _SCREENS
    ]
    return screens if grammar.ranked else [*screens, (_weakest, TEST_SAMPLES, CRITERION)]


@Kernel
def estimate(block: Block, count: Array, how: Estimator, corpus: Corpus, samples: int) -> Array:
    def of(run: Block) -> Array:
        return how(
            run.state,
            corpus.for_language(run.language),
            step_key(run.seed, jnp.int32(TEST_STEP)),
            samples,
        )

    return each_run(of, block, count, in_turn=True)


class Tester:
    """Tests one learner's grammars, and remembers the predictions of those that pass."""

    def __init__(self, data: Data) -> None:
        self.data = data
        self._passed: dict[int, np.ndarray] = {}
        self._corpus: Corpus | None = None

    def corpus(self, grammars: Grammar) -> Corpus:
        if self._corpus is None:
            self._corpus = everywhere(corpus_for(grammars, self.data))
        return self._corpus

    def learned(self, grammars: Block, numbers: np.ndarray) -> np.ndarray:
        """Marks the runs that meet the criterion, by the test that their results will report."""
        rows = np.flatnonzero(~self.data.varies[grammars.language])
        corpus = self.corpus(grammars.state)
        tests = [*_screens(grammars.state, corpus), (probabilities, TEST_SAMPLES, CRITERION)]
        for how, samples, bar in tests:
            if not len(rows):
                return np.zeros(len(numbers), bool)
            predictions = estimate.over(grammars, rows, True, how, corpus, samples)
            passed = least_probability(self.data, grammars.language[rows], predictions) > bar
            rows = rows[passed]
        self._passed.update(zip(numbers[rows].tolist(), predictions[passed], strict=True))
        return np.isin(np.arange(len(numbers)), rows)

    def predictions(self, grammars: Block) -> np.ndarray:
        """P(overt form | input) under the final grammar of every run."""
        table = np.empty((len(grammars.seed), len(self.data.tableaux.forms)), np.float32)
        if len(rest := np.setdiff1d(np.arange(len(table)), list(self._passed))):
            corpus = self.corpus(grammars.state)
            table[rest] = estimate.over(grammars, rest, True, probabilities, corpus, TEST_SAMPLES)
        while self._passed:
            row, own = self._passed.popitem()
            table[row] = own
        return table
