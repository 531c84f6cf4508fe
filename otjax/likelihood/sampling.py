"""Probabilities and data, made by producing many outputs."""

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.random import fold_in

from otjax import random
from otjax.grammars import Grammar
from otjax.kernels.arrays import indices, take
from otjax.kernels.seam import once
from otjax.tableaux.corpus import Corpus

# Evaluations made at a time: enough to fill the vector units, few enough to stay in cache.
_TOGETHER = 512


def sampled(
    grammar: Grammar, corpus: Corpus, key: Array, samples: int = 10_000, inputs: Array | None = None
) -> Array:
    """An estimate of P(overt form | input).

    Args:
        grammar: Any grammar.
        corpus: From `Data.pack`.
        key: A JAX key.
        samples: Evaluations of each input. One set of draws serves them all.
        inputs: Some distinct inputs, if the others are not wanted. Theirs are then 0.

    Returns:
        A share for every form.
    """
    shares = sampled_candidates(grammar, corpus, key, samples, inputs)
    return jax.ops.segment_sum(shares, corpus.candidate_form, len(corpus.form_input))


def sampled_candidates(
    grammar: Grammar, corpus: Corpus, key: Array, samples: int = 10_000, inputs: Array | None = None
) -> Array:
    """An estimate of P(candidate | input).

    Args:
        grammar: Any grammar.
        corpus: From `Data.pack`.
        key: A JAX key.
        samples: Evaluations of each input. One set of draws serves them all.
        inputs: Some distinct inputs, if the others are not wanted. Theirs are then 0.

    Returns:
        A share for every candidate.
    """
    key, count = random.fast(key), corpus.n_inputs if inputs is None else len(inputs)
    rounds = -(-samples // _TOGETHER)
    width = -(-samples // rounds)
    height = min(count, _TOGETHER // width)

    def winner(draw: Array, key: Array, input: Array) -> Array:
        candidates = grammar.underlying(corpus, input, fold_in(key, 2 * input + 1))
        return grammar.choose(draw, candidates, fold_in(key, 2 * input + 2))

    winners = jax.vmap(jax.vmap(winner, (None, None, 0)), (-1, 0, None), -1)

    def one_round(number: Array, counts: Array) -> Array:
        sample = number * width + indices(width)
        keys = jax.vmap(fold_in, (None, 0))(key, sample)
        draws = once(jax.vmap(lambda key: grammar.draw(fold_in(key, 0)), out_axes=-1)(keys))

        def some_inputs(group: Array, counts: Array) -> Array:
            place = group * height + indices(height)
            input = jnp.minimum(place, count - 1)
            input = input if inputs is None else take(inputs, input)
            wanted = ((place[:, None] < count) & (sample < samples)).astype(jnp.int32)
            return counts.at[winners(draws, keys, input)].add(wanted, mode="promise_in_bounds")

        return lax.fori_loop(jnp.int32(0), jnp.int32(-(-count // height)), some_inputs, counts)

    counts = jnp.zeros(len(corpus.candidate_form), jnp.int32)
    return lax.fori_loop(jnp.int32(0), jnp.int32(rounds), one_round, counts) / samples


def sampled_corpus(grammar: Grammar, corpus: Corpus, key: Array, tokens: int) -> Corpus:
    """What a speaker with this grammar says: data for the next generation to learn from.

    Args:
        grammar: Any grammar.
        corpus: From `Data.pack`.
        key: A JAX key.
        tokens: How many. Their inputs are as frequent as they are in `corpus`.

    Returns:
        A corpus whose shapes do not depend on what was said, so that nothing compiles anew.
    """

    def token(key: Array) -> Array:
        for_input, for_output = jax.random.split(key)
        input = corpus.input(corpus.form(corpus.draw(for_input)))
        return corpus.overt(grammar.sample(corpus, input, for_output))

    keys = jax.random.split(random.fast(key), tokens)
    forms = lax.map(token, keys, batch_size=min(tokens, _TOGETHER))
    return corpus.with_frequencies(jnp.bincount(forms, length=len(corpus.form_input)))
