"""Probabilities of all overt forms, estimated by producing many outputs."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from otjax.grammars import Grammar
from otjax.streams import Key, stream
from otjax.tableaux.corpus import Corpus

# Evaluations made at a time: enough to fill the vector units, few enough to stay in cache.
_LANES = 1024


def sampled(grammar: Grammar, corpus: Corpus, key: Key, samples: int = 10_000) -> Array:
    """P(overt form | input) for every form, under any grammar, from `samples` evaluations each."""
    shares = sampled_candidates(grammar, corpus, key, samples)
    return jax.ops.segment_sum(shares, corpus.candidate_form, len(corpus.form_input))


def sampled_candidates(grammar: Grammar, corpus: Corpus, key: Key, samples: int = 10_000) -> Array:
    """P(candidate | input) for every candidate. One set of draws serves all the inputs."""
    random, inputs = stream(key), corpus.n_inputs
    rounds = -(-samples // _LANES)
    width = -(-samples // rounds)
    height = min(inputs, _LANES // width)

    def one_round(number: Array, counts: Array) -> Array:
        sample = number * width + jnp.arange(width, dtype=jnp.int32)
        own = random.child(sample)
        draw = grammar.draw(own.child(0))[:, None]

        def some_inputs(group: Array, counts: Array) -> Array:
            input = group * height + jnp.arange(height, dtype=jnp.int32)[:, None]
            index = grammar.underlying(
                corpus, jnp.minimum(input, inputs - 1), own.child(2 * input + 1)
            )
            winner = grammar.choose(draw, corpus.production, index, own.child(2 * input + 2))
            wanted = ((input < inputs) & (sample < samples)).astype(jnp.int32)
            return counts.at[winner].add(wanted, mode="promise_in_bounds")

        return lax.fori_loop(0, -(-inputs // height), some_inputs, counts)

    return (
        lax.fori_loop(0, rounds, one_round, jnp.zeros(len(corpus.candidate_form), jnp.int32))
        / samples
    )
