"""Probabilities of all overt forms, estimated by producing many outputs."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from otjax.grammars import Grammar
from otjax.lanes import take
from otjax.streams import Key, stream
from otjax.tableaux.corpus import Corpus

# Evaluations made at a time: enough to fill the vector units, few enough to stay in cache.
_LANES = 512


def sampled(
    grammar: Grammar, corpus: Corpus, key: Key, samples: int = 10_000, inputs: Array | None = None
) -> Array:
    """P(overt form | input) for every form, under any grammar, from `samples` evaluations each.

    Given some distinct `inputs`, the forms of the others get 0.
    """
    shares = sampled_candidates(grammar, corpus, key, samples, inputs)
    return jax.ops.segment_sum(shares, corpus.candidate_form, len(corpus.form_input))


def sampled_candidates(
    grammar: Grammar, corpus: Corpus, key: Key, samples: int = 10_000, inputs: Array | None = None
) -> Array:
    """P(candidate | input) for every candidate. One set of draws serves all the inputs."""
    random, count = stream(key), corpus.n_inputs if inputs is None else len(inputs)
    rounds = -(-samples // _LANES)
    width = -(-samples // rounds)
    height = min(count, _LANES // width)

    def one_round(number: Array, counts: Array) -> Array:
        sample = number * width + jnp.arange(width, dtype=jnp.int32)
        own = random.child(sample)
        draw = grammar.draw(own.child(0))[:, None]

        def some_inputs(group: Array, counts: Array) -> Array:
            place = group * height + jnp.arange(height, dtype=jnp.int32)[:, None]
            input = jnp.minimum(place, count - 1)
            input = input if inputs is None else take(inputs, input)
            index = grammar.underlying(corpus, input, own.child(2 * input + 1))
            winner = grammar.choose(draw, corpus.production, index, own.child(2 * input + 2))
            wanted = ((place < count) & (sample < samples)).astype(jnp.int32)
            return counts.at[winner].add(wanted, mode="promise_in_bounds")

        return lax.fori_loop(0, -(-count // height), some_inputs, counts)

    counts = jnp.zeros(len(corpus.candidate_form), jnp.int32)
    return lax.fori_loop(0, rounds, one_round, counts) / samples
