"""Differentiable log-probabilities of candidates, overt forms and whole data sets."""

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from otjax.grammars import Grammar
from otjax.kernels.logspace import NOTHING, segment_logsumexp
from otjax.tableaux.corpus import Corpus

DRAWS = 4096


def is_exact(grammar: Grammar, corpus: Corpus) -> bool:
    """Whether a grammar has exact probabilities on all these tableaux.

    Args:
        grammar: Any grammar.
        corpus: From `Data.pack`.

    Returns:
        False if the `log_` functions simulate, or cannot serve this grammar.
    """
    return corpus.words is None and grammar.exact_inputs(corpus) is True


def log_candidates(grammar: Grammar, corpus: Corpus, draws: int = DRAWS) -> Array:
    """log P(candidate | input): exact where the grammar has a formula, and else simulated.

    Args:
        grammar: One with values.
        corpus: From `Data.pack`.
        draws: How many fixed draws serve where there is no formula.

    Returns:
        A number for every candidate; -inf for one that no ranking lets win.
    """
    return with_infinities(grammar.log_smooth(corpus, draws))


def log_forms(grammar: Grammar, corpus: Corpus, draws: int = DRAWS) -> Array:
    """log P(overt form | input), summed over the parses.

    Args:
        grammar: One with values.
        corpus: From `Data.pack`.
        draws: How many fixed draws serve where there is no formula.

    Returns:
        A number for every form.
    """
    logs = grammar.log_smooth(corpus, draws)
    if corpus.hidden:
        logs = segment_logsumexp(logs, corpus.candidate_form, len(corpus.form_input))
    return with_infinities(logs)


def log_form(grammar: Grammar, corpus: Corpus, form: ArrayLike, draws: int = DRAWS) -> Array:
    """One entry of `log_forms`, at the cost of one tableau: under MaxEnt its own, else the largest.

    Args:
        grammar: One with values.
        corpus: From `Data.pack`.
        form: The number of an overt form, such as `corpus.form(corpus.draw(key))`.
        draws: How many fixed draws serve where there is no formula.

    Returns:
        A number.
    """
    return with_infinities(grammar.log_form(corpus, jnp.asarray(form), draws))


def log_likelihood(
    grammar: Grammar, corpus: Corpus, frequencies: ArrayLike, draws: int = DRAWS
) -> Array:
    """The log-probability of the data.

    Args:
        grammar: One with values.
        corpus: From `Data.pack`.
        frequencies: One for each overt form, such as `data.frequencies[0]`.
        draws: How many fixed draws serve where there is no formula.

    Returns:
        A number.
    """
    logs = log_forms(grammar, corpus, draws)
    counts = jnp.asarray(frequencies, logs.dtype).reshape(logs.shape)
    return (counts * jnp.where(counts > 0, logs, 0)).sum()


def with_infinities(logs: Array) -> Array:
    return jnp.where(logs > NOTHING / 2, logs, -jnp.inf)
