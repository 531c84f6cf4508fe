"""The compiled functions that batch a learner over a block of runs.

Outside these functions, every array of a block has the runs on its first axis.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from otjax.compiled import compiled
from otjax.learners import Clock, Learner
from otjax.streams import step_key
from otjax.tableaux.corpus import Corpus

# Steps of a run's random sequence that learning never reaches.
INIT_STEP, TEST_STEP = 2**31 - 1, 2**31 - 2


class Block(NamedTuple):
    """Each run's state, language and two seed words. Runs from `count` on are padding."""

    state: Any
    language: Any
    seed: Any
    count: Any


def each_run(function: Callable[..., Any], block: Block, in_turn: bool) -> Any:
    """`function(state, language, seed)` for every run: vmapped, or on a CPU perhaps `in_turn`."""
    runs = block[:3]
    if not in_turn or jax.default_backend() != "cpu":
        return jax.vmap(function)(*runs)
    function = jax.jit(function)  # One trace serves both the shapes and the loop.

    def one(index: Array | int) -> Any:
        return function(*jax.tree.map(lambda leaf: leaf[index], runs))

    def store(index: Array, results: Any) -> Any:
        return jax.tree.map(lambda all_, own: all_.at[index].set(own), results, one(index))

    shapes = jax.eval_shape(lambda: one(0))
    empty = jax.tree.map(lambda s: jnp.zeros((len(block.seed), *s.shape), s.dtype), shapes)
    return lax.fori_loop(0, block.count, store, empty)


@compiled
def start(learner: Learner, corpus: Corpus, block: Block) -> Any:
    def init(_: None, language: Array, seed: Array) -> Any:
        return learner.init(corpus.for_language(language), step_key(seed, jnp.int32(INIT_STEP)))

    return each_run(init, block, in_turn=False)


@compiled
def advance(learner: Learner, corpus: Corpus, block: Block, clock: Clock, stop: Array) -> Any:
    """The states after the steps from `clock.step` up to `stop`, and the sums of their counts."""

    def steps(state: Any, language: Array, seed: Array) -> Any:
        own = corpus.for_language(language)

        @jax.jit
        def step(state: Any, number: Array) -> Any:
            return learner.step(state, own, step_key(seed, number), Clock(number, clock.steps))

        def accumulate(number: Array, carry: Any) -> Any:
            state, counts = step(carry[0], number)
            return state, jax.tree.map(lambda total, n: total + jnp.uint32(n), carry[1], counts)

        shapes = jax.eval_shape(step, state, clock.step)[1]
        zeros = jax.tree.map(lambda s: jnp.zeros(s.shape, jnp.uint32), shapes)
        return lax.fori_loop(clock.step, stop, accumulate, (state, zeros))

    if learner.batching != "broadcast":
        return each_run(steps, block, in_turn=learner.batching == "loop")
    results = steps(*jax.tree.map(lambda leaf: jnp.moveaxis(leaf, 0, -1), block[:3]))
    return jax.tree.map(lambda leaf: jnp.moveaxis(leaf, -1, 0), results)


@compiled
def grammars(learner: Learner, block: Block, budget: Array) -> Any:
    """Each run's grammar and its constraints' positions, from its state and the steps taken."""

    def of(progress: tuple[Any, Array], *_: Array) -> Any:
        state, taken = progress
        grammar = learner.grammar(state, Clock(jnp.maximum(taken - 1, 0), budget))
        return grammar, grammar.positions()

    return each_run(of, block, in_turn=False)
