"""The compiled functions that batch a learner over a block of runs."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.extend import core

from otjax.grammars.base import require_grammar
from otjax.kernels.compilation import kept_trace, traced_once
from otjax.kernels.seam import on_cpu
from otjax.kernels.streams import Stream
from otjax.learners import Clock, Learner
from otjax.learners.training import counted_step, first_state, full_step
from otjax.parts import with_keys, without_keys
from otjax.run.blocks import Block, Sharded, each_run
from otjax.tableaux.corpus import Corpus

# A step with an array of this many numbers fills the vector units alone.
_FILLING = 2048
_init = traced_once(first_state)


def key_of(seed: Any) -> Array:
    return Stream(seed[..., 0], seed[..., 1]).key()


def _for_run(learner: Learner, corpus: Corpus, run: Block) -> tuple[Learner, Corpus, Array]:
    """The learner with the leaves in which the runs of a sweep differ; the data; and the key."""
    leaves, structure = jax.tree.flatten(learner)
    learner = jax.tree.unflatten(
        structure, [run.settings.get(at, leaf) for at, leaf in enumerate(leaves)]
    )
    return learner, corpus.for_language(run.language), key_of(run.seed)


@Sharded
def start(block: Block, count: Array, learner: Learner, corpus: Corpus) -> Any:
    """The first states, from the block's grammars if it has any."""
    return without_keys(
        jax.vmap(lambda run: _init(*_for_run(learner, corpus, run), run.state))(block)
    )


@functools.partial(Sharded, one_thread=True)
def advance(
    block: Block,
    count: Array,
    learner: Learner,
    corpus: Corpus,
    clock: Clock,
    stop: Array,
    in_turn: bool,
) -> Any:
    """The states after the steps from `clock.step` up to `stop`, and the sums of their counts."""

    def one_step(run: Block, number: Array) -> Any:
        settled, data, key = _for_run(learner, corpus, run)
        state = with_keys(run.state)
        return without_keys(counted_step(settled, state, data, key, Clock(number, clock.steps)))

    def steps(step: Any, runs: Block) -> Any:
        def accumulate(number: Array, carry: Any) -> Any:
            state, counts = step(runs._replace(state=carry[0]), number)
            return state, jax.tree.map(jnp.add, carry[1], counts)

        zeros = jax.tree.map(jnp.zeros_like, jax.eval_shape(step, runs, clock.step)[1])
        return lax.fori_loop(clock.step, stop, accumulate, (runs.state, zeros))

    if in_turn and on_cpu():
        return each_run(functools.partial(steps, one_step), block, count, in_turn)
    # Kernels want vectors with the runs last. Anything larger is left as `vmap` has it.
    axes = jax.tree.map(lambda leaf: int(leaf.ndim == 2), block)
    runs = jax.tree.map(lambda leaf, axis: jnp.moveaxis(leaf, 0, axis), block, axes)
    state, counts = steps(jax.jit(jax.vmap(one_step, (axes, None), (axes.state, 0))), runs)
    return jax.tree.map(lambda leaf, axis: jnp.moveaxis(leaf, axis, 0), state, axes.state), counts


@Sharded
def grammars(block: Block, count: Array, learner: Learner, corpus: Corpus, budget: Array) -> Any:
    """Each run's grammar, from its state and the steps taken."""

    def of(run: Block) -> Any:
        state, taken = with_keys(run.state)
        clock = Clock(jnp.maximum(taken - 1, 0), budget)
        grammar = _for_run(learner, corpus, run)[0].grammar(state, clock)
        require_grammar(grammar, f"{learner.label}'s `grammar`, by default its state, must be")
        return grammar, grammar.positions()

    return jax.vmap(of)(block)


def traced_step(learner: Learner, corpus: Corpus) -> tuple[bool, list[str]]:
    """Whether a step fills the vector units alone, so that runs go in turn; and what it reports."""
    return kept_trace(lambda: _traced_step(learner, corpus), "step", learner, corpus)


def _traced_step(learner: Learner, corpus: Corpus) -> tuple[bool, list[str]]:
    number, key = jax.ShapeDtypeStruct((), np.int32), jax.eval_shape(key_of, np.zeros(2, np.uint32))
    state = jax.tree.map(
        lambda leaf: jax.ShapeDtypeStruct(leaf.shape, leaf.dtype),
        _init.trace(learner, corpus, key, None).out_info,
    )
    traced = full_step.trace(learner, state, corpus, key, Clock(number, number))
    # The arguments end with the state, the corpus, the key and the clock.
    states, tables = (len(jax.tree.leaves(tree)) for tree in (state, corpus))
    largest = _largest(
        traced.jaxpr.jaxpr, [True] * states + [False] * tables + [True, False, False]
    )
    return largest >= max(_FILLING, 4 * corpus.n_constraints**2), list(traced.out_info[1])


def _largest(jaxpr: core.Jaxpr, varying: Sequence[bool]) -> int:
    """The size of the largest array that differs between runs, given which last inputs do."""
    differing = {v for v, flag in zip(jaxpr.invars[::-1], varying[::-1], strict=False) if flag}
    largest = 0
    for equation in jaxpr.eqns:
        flags = [isinstance(v, core.Var) and v in differing for v in equation.invars]
        if any(flags):
            differing.update(equation.outvars)
            inner = (_largest(part, flags) for part in core.jaxprs_in_params(equation.params))
            sizes = (math.prod(getattr(v.aval, "shape", ())) for v in equation.outvars)
            largest = max(largest, *sizes, *inner, 0)
    return largest
