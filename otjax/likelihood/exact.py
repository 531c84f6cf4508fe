"""Differentiable log-probabilities of candidates, overt forms and whole data sets."""

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from otjax.errors import InputError
from otjax.grammars import Grammar, MaxEnt, NoisyHG, PlackettLuce, StochasticOT, ValuedGrammar
from otjax.lanes import take
from otjax.likelihood import gaussian, harmonic
from otjax.logspace import NOTHING, logsumexp, normalised, segment_logsumexp
from otjax.tableaux.corpus import Corpus
from otjax.tableaux.flow import Flow

DRAWS = 4096


def is_exact(grammar: Grammar, corpus: Corpus) -> bool:
    """Whether the functions here are exact for this kind of grammar on these tableaux."""
    if type(grammar) is NoisyHG:
        return not grammar.clipped and corpus.production.sets.largest <= 2
    ranked = type(grammar) in (StochasticOT, PlackettLuce) and corpus.flow is not None
    return ranked or type(grammar) is MaxEnt


def log_candidates(grammar: ValuedGrammar, corpus: Corpus, draws: int = DRAWS) -> Array:
    """log P(candidate | input) for every candidate; -inf for one that no ranking lets win.

    Exact, except for noisy HG among more than two candidates, which takes `draws` fixed draws.
    """
    return _with_infinities(_log_candidates(grammar, corpus, draws))


def log_forms(grammar: ValuedGrammar, corpus: Corpus, draws: int = DRAWS) -> Array:
    """log P(overt form | input) for every form, summed over its parses."""
    logs = _log_candidates(grammar, corpus, draws)
    if corpus.hidden:
        logs = segment_logsumexp(logs, corpus.candidate_form, len(corpus.form_input))
    return _with_infinities(logs)


def log_likelihood(
    grammar: ValuedGrammar, corpus: Corpus, frequencies: ArrayLike, draws: int = DRAWS
) -> Array:
    """The log-probability of the data, given a frequency for each form."""
    logs = log_forms(grammar, corpus, draws)
    counts = jnp.asarray(frequencies, logs.dtype).reshape(logs.shape)
    return (counts * jnp.where(counts > 0, logs, 0)).sum()


def _log_candidates(grammar: ValuedGrammar, corpus: Corpus, draws: int) -> Array:
    if not isinstance(grammar, MaxEnt | NoisyHG | StochasticOT):
        raise InputError(f"{type(grammar).__name__} has no exact probabilities. Use `sampled`.")
    if corpus.words is not None:
        raise InputError("Exact probabilities need known inputs, not a lexicon.")
    values = jnp.asarray(grammar.values)
    values = values.astype(jnp.result_type(values, 1.0))
    if values.shape != (corpus.n_constraints,):
        raise InputError(f"{values.size} values are given for {corpus.n_constraints} constraints.")
    if isinstance(grammar, MaxEnt):
        return harmonic.maxent(values, corpus)
    if isinstance(grammar, NoisyHG):
        return harmonic.noisy_hg(grammar, values, corpus, draws)
    if corpus.flow is None:
        raise InputError(
            "These tableaux have too many ways to be filtered for exact OT probabilities. "
            "They can still be sampled, learned from, or fitted with a weighted model."
        )
    winning = _plackett_luce if isinstance(grammar, PlackettLuce) else gaussian.log_probabilities
    logs = winning(values, jnp.asarray(grammar.noise, values.dtype), corpus.flow)
    # Exact sums of 1 make the small difference between a sure form and certainty accurate.
    return normalised(logs, corpus.candidate_input, corpus.n_inputs)


def _plackett_luce(values: Array, noise: Array, flow: Flow) -> Array:
    """The next constraint is a softmax over the active ones."""

    def weight(edges: Array, constraint: Array) -> Array:
        lead = (values[:, None] - take(values, constraint)) / jnp.maximum(noise, 1e-7)
        return -logsumexp(jnp.where(flow.active[edges] > 0, lead, NOTHING))

    reached, _ = flow.propagate(weight, lambda inflow, _: (inflow, None), None, (), values.dtype)
    return flow.candidates(reached)


def _with_infinities(logs: Array) -> Array:
    return jnp.where(logs > NOTHING / 2, logs, -jnp.inf)
