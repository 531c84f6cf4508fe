"""Testing the grammars of many runs: their predictions, and the one criterion of success."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from otjax.compiled import compiled
from otjax.grammars import Grammar, NoisyHG, StochasticOT
from otjax.likelihood import is_exact, log_forms, sampled
from otjax.likelihood.harmonic import between_two
from otjax.run.blocks import map_blocks
from otjax.run.kernels import TEST_STEP, Block, each_run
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
    return data.pack(ranked=grammar.ranked, conditions=False, exact=isinstance(grammar, StochasticOT))


def probabilities(grammar: Grammar, corpus: Corpus, key: Array, samples: int) -> Array:
    """P(overt form | input): exact wherever that exists, and sampled elsewhere."""
    if is_exact(grammar, corpus):
        return jnp.exp(log_forms(grammar, corpus))
    estimate = sampled(grammar, corpus, key, samples)
    if not (type(grammar) is NoisyHG and not grammar.clipped):
        return estimate
    closed = between_two(jnp.asarray(grammar.values, jnp.float32), jnp.asarray(grammar.noise), corpus)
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


@compiled
def _estimate(how: Estimator, corpus: Corpus, block: Block, samples: int) -> Any:
    def of(grammar: Grammar, _: Array, seed: Array) -> Array:
        return how(grammar, corpus, step_key(seed, jnp.int32(TEST_STEP)), samples)

    return each_run(of, block, in_turn=True)


def predicted(
    corpus: Corpus,
    grammars: Block,
    rows: np.ndarray,
    samples: int = TEST_SAMPLES,
    how: Estimator = probabilities,
) -> np.ndarray:
    """P(overt form | input) under the grammar of each of the given runs."""
    return map_blocks(lambda b: _estimate(how, corpus, b, samples), grammars, rows, True)


def least_probability(data: Data, language: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """For each run, the probability of the observed form that its grammar likes least."""
    return np.where((data.frequencies > 0)[language], predictions, np.inf).min(axis=1)


def learned(data: Data, corpus: Corpus, grammars: Block) -> np.ndarray:
    """Which of the runs meet the criterion. The test is the one that their results will report."""
    rows = np.flatnonzero(~data.varies[grammars.language])
    error = np.sqrt(CRITERION * (1 - CRITERION))
    tests = [(sampled, n, CRITERION - 4 * error / np.sqrt(n)) for n in _SCREENS]
    for how, samples, bar in [*tests, (probabilities, TEST_SAMPLES, CRITERION)]:
        if len(rows):
            predictions = predicted(corpus, grammars, rows, samples, how)
            rows = rows[least_probability(data, grammars.language[rows], predictions) > bar]
    return rows
