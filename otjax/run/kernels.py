"""The compiled functions that batch a learner over a block of runs."""

import functools
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array, lax

from otjax.learners import Clock, Learner
from otjax.run.blocks import Block, Kernel, each_run
from otjax.streams import step_key
from otjax.tableaux.corpus import Corpus

# Steps of a run's random sequence that learning never reaches.
INIT_STEP, TEST_STEP = 2**31 - 1, 2**31 - 2


def _with_settings(learner: Learner, settings: dict[str, Array]) -> Learner:
    """The learner with the settings in which the runs of a sweep differ."""
    if not settings:
        return learner
    return eqx.tree_at(
        lambda own: [getattr(own, name) for name in settings], learner, [*settings.values()]
    )


@Kernel
def start(block: Block, count: Array, learner: Learner, corpus: Corpus) -> Any:
    def init(run: Block) -> Any:
        key = step_key(run.seed, jnp.int32(INIT_STEP))
        return _with_settings(learner, run.settings).init(corpus.for_language(run.language), key)

    return each_run(init, block, count, in_turn=False)


@functools.partial(Kernel, one_thread=True)
def advance(
    block: Block, count: Array, learner: Learner, corpus: Corpus, clock: Clock, stop: Array
) -> Any:
    """The states after the steps from `clock.step` up to `stop`, and the sums of their counts."""

    def steps(run: Block) -> Any:
        own, data = _with_settings(learner, run.settings), corpus.for_language(run.language)

        @jax.jit
        def step(state: Any, number: Array) -> Any:
            return own.step(state, data, step_key(run.seed, number), Clock(number, clock.steps))

        def accumulate(number: Array, carry: Any) -> Any:
            state, counts = step(carry[0], number)
            return state, jax.tree.map(lambda total, n: total + jnp.uint32(n), carry[1], counts)

        shapes = jax.eval_shape(step, run.state, clock.step)[1]
        zeros = jax.tree.map(lambda s: jnp.zeros(s.shape, jnp.uint32), shapes)
        return lax.fori_loop(clock.step, stop, accumulate, (run.state, zeros))

    if learner.batching != "broadcast":
        return each_run(steps, block, count, in_turn=learner.batching == "loop")
    results = steps(jax.tree.map(lambda leaf: jnp.moveaxis(leaf, 0, -1), block))
    return jax.tree.map(lambda leaf: jnp.moveaxis(leaf, -1, 0), results)


@Kernel
def grammars(block: Block, count: Array, learner: Learner, budget: Array) -> Any:
    """Each run's grammar and its constraints' positions, from its state and the steps taken."""

    def of(run: Block) -> Any:
        state, taken = run.state
        clock = Clock(jnp.maximum(taken - 1, 0), budget)
        grammar = _with_settings(learner, run.settings).grammar(state, clock)
        return grammar, grammar.positions()

    return each_run(of, block, count, in_turn=False)
