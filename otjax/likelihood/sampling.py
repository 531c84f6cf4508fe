"""Probabilities of all overt forms, estimated by producing many outputs."""

import jax.numpy as jnp
from jax import Array, lax

from otjax.grammars import Grammar
from otjax.streams import Key, stream
from otjax.tableaux.corpus import Corpus

# Evaluations made at a time: enough to fill the vector units, few enough to stay in cache.
_LANES = 1024


def sampled(grammar: Grammar, corpus: Corpus, key: Key, samples: int = 10_000) -> Array:
    """P(overt form | input) for every form, under any grammar, from `samples` evaluations each."""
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
            index = jnp.minimum(input, inputs - 1)
            winner = grammar.choose(draw, corpus.production, index, own.child(input + 1))
            wanted = ((input < inputs) & (sample < samples)).astype(jnp.int32)
            return counts.at[corpus.overt(winner)].add(wanted, mode="promise_in_bounds")

        return lax.fori_loop(0, -(-inputs // height), some_inputs, counts)

    return lax.fori_loop(0, rounds, one_round, jnp.zeros(len(corpus.form_input), jnp.int32)) / samples
