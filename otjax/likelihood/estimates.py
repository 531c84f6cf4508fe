"""The choice between exact and sampled probabilities."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from otjax.grammars import Grammar
from otjax.kernels.logspace import NOTHING
from otjax.likelihood.exact import is_exact, log_candidates, with_infinities
from otjax.likelihood.sampling import sampled_candidates
from otjax.tableaux.corpus import Corpus


def exact_forms(grammar: Grammar, corpus: Corpus) -> np.ndarray:
    """Marks the forms whose estimates are exact."""
    marks = np.asarray(corpus.words is None and grammar.exact_inputs(corpus))
    return np.broadcast_to(marks, corpus.n_inputs)[np.asarray(corpus.form_input)]


def log_estimates(grammar: Grammar, corpus: Corpus, key: Array, samples: int) -> Array:
    """log P(candidate | input): exact wherever the grammar has a formula, and sampled elsewhere."""
    if is_exact(grammar, corpus):
        return log_candidates(grammar, corpus)
    logs = jnp.log(sampled_candidates(grammar, corpus, key, samples))
    if corpus.words is not None or (marks := grammar.exact_inputs(corpus)) is False:
        return logs
    exact = with_infinities(jnp.maximum(grammar.log_candidates(corpus), NOTHING))
    return jnp.where(jnp.asarray(marks)[corpus.candidate_input], exact, logs)


def estimates(grammar: Grammar, corpus: Corpus, key: Array, samples: int) -> Array:
    """P(overt form | input), likewise."""
    shares = jnp.exp(log_estimates(grammar, corpus, key, samples))
    return jax.ops.segment_sum(shares, corpus.candidate_form, len(corpus.form_input))


def standard_errors(predicted: np.ndarray, exact: Any, samples: int) -> np.ndarray:
    """Binomial, with half a count added so that a sampled 0 or 1 does not pass for exact."""
    share = (np.minimum(predicted, 1) * samples + 0.5) / (samples + 1)
    return np.where(exact, 0, np.sqrt(share * (1 - share) / samples)).astype(np.float32)
